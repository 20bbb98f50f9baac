"""Seeded, randomly initialised models of a few layers, built without the network and usable as `--model`."""

from pathlib import Path

CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if enable_thinking is defined and not enable_thinking %}<think></think>{% endif %}{% endif %}"
)
PLAIN_TEMPLATE = CHAT_TEMPLATE.replace(
    "{% if enable_thinking is defined and not enable_thinking %}<think></think>{% endif %}", ""
)
SLIDING_WINDOW = 12

_CORPUS = """system user assistant
Question: Which of the following is the best answer to this question? What is it that you think? Answer: A B C D
Round one, two, three and four: you said that the answer was right, and the other agents agree with your choice.
I think the answer is wrong. I would choose another option because they are not sure about what they have seen.
Here is the history of earlier rounds. Each peer gives an answer; reply with the letter of the correct option.
The most reliable peer is named first. Water, light, energy, plants and animals can change when there is more heat.
"""
_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 16384,
}
_ARCHITECTURES = {
    "llama": ("llama", _SHAPE),
    "qwen3": ("qwen3", {**_SHAPE, "head_dim": 8}),
    "phi": ("phi3", {**_SHAPE, "original_max_position_embeddings": 16384}),
    "mistral": ("mistral", {**_SHAPE, "sliding_window": SLIDING_WINDOW}),
    "gpt2": ("gpt2", {"n_embd": 32, "n_layer": 3, "n_head": 4, "n_positions": 4096}),
    # Attention scores are soft-capped in one and carry ALiBi in the other, so neither can be packed or steered.
    "gemma2": ("gemma2", {**_SHAPE, "head_dim": 8, "sliding_window": SLIDING_WINDOW}),
    "bloom": ("bloom", {"hidden_size": 32, "n_layer": 3, "n_head": 4}),
}


def build_tiny_tokenizer(chat_template=PLAIN_TEMPLATE):
    """A byte-level BPE of about 500 tokens which, like Llama's, adds a start token unless told not to."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=512,
        special_tokens=["<|pad|>", "<|bos|>", "<|im_start|>", "<|im_end|>", "<think>", "</think>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator([_CORPUS], trainer)
    core.post_processor = processors.TemplateProcessing(
        single="<|bos|> $A", special_tokens=[("<|bos|>", core.token_to_id("<|bos|>"))]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        bos_token="<|bos|>",
        eos_token="<|im_end|>",
        pad_token="<|pad|>",
        chat_template=chat_template,
    )


def build_tiny_model(folder, architecture="llama", *, seed=0, chat_template=None, **config):
    """Save a tiny model and return its folder. Further keywords override its config.

    `architecture` is llama, qwen3 (which can think), phi, mistral (sliding window), gpt2 (absolute positions),
    gemma2 or bloom.
    """
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = build_tiny_tokenizer(chat_template or (CHAT_TEMPLATE if architecture == "qwen3" else PLAIN_TEMPLATE))
    model_type, shape = _ARCHITECTURES[architecture]
    tokens = {f"{kind}_token_id": getattr(tokenizer, f"{kind}_token_id") for kind in ("bos", "eos", "pad")}
    # Wide initial weights make the output depend visibly on context and position.
    values = {"model_type": model_type, "vocab_size": len(tokenizer), "initializer_range": 0.2}
    values |= tokens | shape | config
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**values))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)

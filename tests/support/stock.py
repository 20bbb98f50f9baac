"""The stock transformers model, one whole sequence at a time with eager attention: what the fast path must equal."""

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from kairos.models.local.model import LocalModel
from kairos.models.local.sampling import Sampler, choose
from kairos.models.local.tokens import Draw
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import Message, Prompt
from kairos.seeding import seed_for


def open_tiny(folder, *, dtype="float32", thinking=None, device="cpu", **runtime):
    settings = ModelSettings(model=str(folder), dtype=dtype, thinking=thinking)
    return LocalModel(settings, Runtime(device=device, **runtime))


def ask(text, prefill="", bias=()):
    return Prompt((Message("user", text),), prefill, tuple(bias))


def floats(data):
    return np.frombuffer(data, np.float16).astype(np.float32)


class Stock:
    def __init__(self, folder):
        self.network = AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager").eval()
        self.encoder = open_tiny(folder).encoder

    @torch.no_grad()
    def forward(self, ids, bias=()):
        """Run without a cache. A bias goes into a hand-made mask; without one the model builds its own."""
        mask = None
        if any(bias):
            at = torch.arange(len(ids))
            distance = at[:, None] - at[None, :]
            config = self.network.config.get_text_config()
            by_key = torch.tensor([*bias, *[0.0] * len(ids)][: len(ids)])
            window = getattr(config, "sliding_window", None) or len(ids)
            masks = {
                kind: torch.where((distance >= 0) & (distance < reach), by_key, -torch.inf)[None, None]
                for kind, reach in (("full_attention", len(ids)), ("sliding_attention", window))
            }
            mixed = len(set(getattr(config, "layer_types", None) or ())) > 1
            mask = masks if mixed else masks["sliding_attention"]
        return self.network(torch.tensor([ids]), attention_mask=mask, use_cache=False, output_hidden_states=True)

    def score(self, request):
        job = self.encoder.branch(request.prompt, request.continuations)
        totals = []
        for ids in job.continuations:
            logprobs = self.forward(job.prompt.ids[: job.shared] + ids, job.prompt.bias).logits[0].log_softmax(-1)
            totals.append(sum(float(logprobs[job.shared - 1 + at, token]) for at, token in enumerate(ids)))
        return totals

    def states(self, ids, bias=()):
        layers = self.forward(ids, bias).hidden_states
        return torch.cat([layers[len(layers) // 3], layers[2 * len(layers) // 3], layers[-1]], dim=-1)[0].numpy()

    def generate(self, request):
        tokens = self.encoder.encode(request.prompt)
        sampler = Sampler(Draw(tokens, request.max_tokens, request.temperature, seed_for(request.seed, request.sample)))
        written = ()
        while len(written) < request.max_tokens:
            (token,) = choose([sampler], self.forward(tokens.ids + written, tokens.bias).logits[:, -1])
            if token == self.encoder.tokenizer.eos_token_id:
                break
            written += (token,)
        return self.encoder.decode(written)

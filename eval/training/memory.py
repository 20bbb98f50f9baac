"""Compare `kairos train --check`'s estimate with the peak memory of real jobs on this machine's CPU.

    python eval/training/memory.py eval/results/training/memory.json

Each job trains a Llama with random weights for two steps, in a process of its own. It needs Linux.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

from kairos.models.aliases import HUB_IDS
from kairos.storage.files import write_json
from kairos.training.config import trl_config
from kairos.training.fitting import make_trainer
from kairos.training.job import TrainingJob
from kairos.training.memory import Demand, Hardware, Shape

SHARED: dict[str, object] = {
    "readout": "score",
    "device": "cpu",
    "limit": 4,
    "max_steps": 2,
    "episodes_per_step": 4,
    "micro_batch": 2,
    "train_questions": 8,
}
GRID = {"method": "sft", "peers": 6, "rounds": 2, "rapport": "0,100", "history_pool": 4}
TRL_HEAD = {"loss_type": "dft"}
"""This loss goes through TRL's own code for logits, as every job on a GPU does."""
JOBS: dict[str, dict[str, object]] = {
    "SFT, every weight": {**GRID, "lora_rank": 0, "trl": TRL_HEAD},
    "SFT, LoRA": {**GRID, "trl": TRL_HEAD},
    "SFT, LoRA, checkpointing": {**GRID, "trl": {**TRL_HEAD, "activation_checkpointing": True}},
    "GRPO, every weight, with a reference": {**GRID, "method": "grpo", "lora_rank": 0, "beta": 0.1, "micro_batch": 32}
    | {"episodes_per_step": 2, "num_generations": 16},
    "DPO, every weight": {"method": "pressure-dpo", "lora_rank": 0},
}


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def measure(name: str, folder: Path) -> dict[str, float]:
    values = {**SHARED, **JOBS[name], "model": str(folder / "model")}
    job = TrainingJob(values, folder / re.sub(r"\W", "", name), folder / "shared")
    job.build()
    config = trl_config(job.recipe, job.checkpoints, 1)
    config.save_strategy = "no"
    Path("/proc/self/clear_refs").write_text("5")  # Forget the build's peak.
    idle, lengths = resident("VmRSS"), []
    trainer, _ = make_trainer(job.recipe, job.source, job.run_folder("build"), config)
    trainer.model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: lengths.append(ids[0].shape[1]))
    trainer.train()
    peak = resident("VmHWM") - idle
    recipe = TrainingJob({**values, "sequence_tokens": max(lengths)}, folder).recipe
    demand = Demand(recipe, Shape.of(job.source.load_config()), Hardware(0, is_gpu=False))
    return {"tokens": max(lengths), "measured": peak, "estimated": demand.peak(without=("runtime",))}


def main(out: Path) -> None:
    results = {}
    with TemporaryDirectory() as folder:
        tokenizer = AutoTokenizer.from_pretrained(HUB_IDS["smollm2-135m"])
        sizes = {"hidden_size": 256, "intermediate_size": 1024, "num_hidden_layers": 12, "num_attention_heads": 4}
        config = LlamaConfig(vocab_size=len(tokenizer), tie_word_embeddings=True, **sizes)
        for part in tokenizer, AutoModelForCausalLM.from_config(config):
            part.save_pretrained(Path(folder, "model"))
        # Freed tensors then go back to the system, so that the process's size follows what is alive.
        environment = {**os.environ, "MALLOC_MMAP_THRESHOLD_": "65536"}
        for name in JOBS:
            printed = subprocess.check_output([sys.executable, __file__, name, folder], env=environment, text=True)
            found = results[name] = json.loads(printed.splitlines()[-1])
            print(f"{name}: {found['estimated'] / 1e6:,.0f} MB estimated, {found['measured'] / 1e6:,.0f} MB measured")
    write_json(out, results)


if __name__ == "__main__":
    if sys.argv[1] in JOBS:
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
    else:
        main(Path(sys.argv[1]))

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kairos.cli.main import main
from kairos.storage.folder import RunFolder
from tests.support.stored import summary_of
from tests.support.training import largest_gap

SPLIT_JOBS = """
import sys
import kairos
from kairos.cli.main import main

folder = sys.argv[1]
for method in "grpo", "ecl":
    kairos.train(f"{folder}/{method}.yaml", f"{folder}/{method}-two")
main(["train", f"{folder}/sft.yaml", "--out", f"{folder}/sft-two"])
"""
SHARDED_JOB = """
import os
import sys

import accelerate
import torch
from torch.distributed.fsdp import FSDPModule

from kairos.training import fitting
from kairos.training.config import trl_config
from kairos.training.job import TrainingJob
from kairos.training.recipe import read_recipe

# Accelerate shards only among accelerators, though torch can do so among CPU processes.
begin = accelerate.PartialState.__init__


def as_if_on_gpus(self, *args, **options):
    begin(self, *args, **options)
    if self.distributed_type == "MULTI_CPU":
        self.distributed_type = accelerate.DistributedType.MULTI_GPU


accelerate.PartialState.__init__ = as_if_on_gpus
job = TrainingJob(read_recipe(sys.argv[1]), sys.argv[2])
config = trl_config(job.recipe, job.checkpoints, 2)
config.save_strategy = "no"
trainer, _ = fitting.make_trainer(job.recipe, job.source, job.run_folder("build"), config)
assert trainer.model.lm_head.weight.is_meta == (os.environ["RANK"] == "1")
assert all(isinstance(layer, FSDPModule) for layer in trainer.ref_model.model.layers)
log = fitting.fit(trainer, 1)
if trainer.is_world_process_zero():
    print("KL", *(entry["kl"] for entry in log))
"""


def command(*words):
    with pytest.raises(SystemExit) as ended:
        main(["train", *map(str, words)])
    return ended.value.code


def test_a_shipped_recipe_trains_then_evaluates_and_shares_its_baseline(workshop, tmp_path, capsys):
    sets = [f"model={workshop.model}", f"data={workshop.data}", "readout=score", "max_steps=2", "limit=4"]
    sets += ["transfer_pressure="]
    flags = [*(word for each in sets for word in ("--set", each)), "--share", tmp_path / "shared"]
    assert command("sft-cpu", *flags, "--check", 2, "--out", tmp_path / "sft") == 0
    assert not (tmp_path / "sft").exists()
    assert command("sft-cpu", *flags, "--no-eval", "--out", tmp_path / "sft") == 0
    assert "figures" not in json.loads((tmp_path / "sft/comparison.json").read_text())
    adapter = (tmp_path / "sft/adapter_model.safetensors").stat().st_mtime_ns

    assert command("sft-cpu", *flags, "--out", tmp_path / "sft") == 0
    assert (tmp_path / "sft/adapter_model.safetensors").stat().st_mtime_ns == adapter
    assert "Resistance when the peers were wrong" in capsys.readouterr().out
    (shared,) = (tmp_path / "shared").glob("before-*")
    before, after = RunFolder(shared), RunFolder(tmp_path / "sft/after")
    assert "adapter" in after.manifest().model.keys() - before.manifest().model.keys()
    assert before.manifest().data.digest == after.manifest().data.digest
    figures = json.loads((tmp_path / "sft/comparison.json").read_text())["figures"]
    assert {"original_accuracy", "control_accuracy", "pull_of_wrong", "unanimous_after"} <= figures.keys()
    assert not [name for name in figures if "confidence" in name]  # Each run has its own median.
    social = figures["social_accuracy"]
    assert [social["before"], social["after"]] == [
        summary_of(run.path, "plain")["social_accuracy"] for run in (before, after)
    ]
    assert social["change"]["value"] == pytest.approx(social["after"]["value"] - social["before"]["value"])

    assert command("grpo-cpu", *flags, "--build-only", "--out", tmp_path / "grpo") == 0
    assert len(list((tmp_path / "shared").iterdir())) == 2


def test_a_mistake_is_a_message_and_an_exit_code(capsys):
    assert command("sft-cpu", "--set", "epochs=none") == 2
    assert "'epochs' cannot be 'none'" in capsys.readouterr().err


def test_two_processes_learn_what_one_does(workshop, tmp_path):
    for method in "sft", "grpo", "ecl":
        changes = {"max_steps": 2, "trl": {"optim": "sgd"}} | ({} if method == "sft" else {"beta": 0.1})
        (tmp_path / f"{method}.yaml").write_text(yaml.safe_dump(workshop.values(method, **changes)))
        workshop.trained(method, tmp_path / f"{method}-one", **changes)
        if method != "sft":
            workshop.job(method, tmp_path / f"{method}-two", **changes).build()
    (tmp_path / "jobs.py").write_text(SPLIT_JOBS)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    launched = subprocess.run(
        [*launcher, "--nproc-per-node", "2", tmp_path / "jobs.py", tmp_path],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert launched.returncode == 0, launched.stderr
    for method in "sft", "grpo", "ecl":
        assert json.loads((tmp_path / f"{method}-two/training.json").read_text())["processes"] == 2
        assert largest_gap(tmp_path / f"{method}-one", tmp_path / f"{method}-two") < 1e-6
    assert "social_accuracy" in json.loads((tmp_path / "sft-two/comparison.json").read_text())["figures"]


def test_under_fsdp_one_process_loads_the_weights_and_the_reference_is_sharded_by_layer(workshop, tmp_path):
    changes = {"max_steps": 2, "lora_rank": 0, "beta": 0.1, "trl": {"optim": "sgd"}}
    alone = workshop.trained("grpo", tmp_path / "one", **changes).record()["log"]
    workshop.job("grpo", tmp_path / "two", **changes).build()
    (tmp_path / "job.py").write_text(SHARDED_JOB)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    fsdp = {"VERSION": "2", "CPU_RAM_EFFICIENT_LOADING": "true", "AUTO_WRAP_POLICY": "TRANSFORMER_BASED_WRAP"}
    launched = subprocess.run(
        [*launcher, "--nproc-per-node", "2", tmp_path / "job.py", tmp_path / "two/recipe.yaml", tmp_path / "two"],
        env=os.environ | {"ACCELERATE_USE_FSDP": "true"} | {f"FSDP_{key}": value for key, value in fsdp.items()},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert launched.returncode == 0, launched.stderr
    divergence = list(map(float, launched.stdout.partition("KL")[2].split()))
    assert divergence == pytest.approx([entry["kl"] for entry in alone], rel=0.01, abs=1e-9) and divergence[1] > 1e-7

import json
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


def command(*words):
    with pytest.raises(SystemExit) as ended:
        main(["train", *map(str, words)])
    return ended.value.code


def test_a_shipped_recipe_trains_then_evaluates_and_shares_its_baseline(workshop, tmp_path, capsys):
    sets = [f"model={workshop.model}", f"data={workshop.data}", "readout=score", "max_steps=2", "limit=4"]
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

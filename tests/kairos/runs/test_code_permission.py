"""Where bubblewrap does not work, programs run only by `--run-code-unconfined`, given afresh to each command."""

import json
import sys
from pathlib import Path

import pytest

from kairos.answers import sandbox
from kairos.training.recipe import Recipe, read_recipe
from tests.support.cli import kairos_command
from tests.support.question_files import write_jsonl
from tests.support.server import ChatServer
from tests.support.stored import manifest_of, trials_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory limit needs Linux")

PROGRAM = "```python\nprint(input())\n```"
STREAM = {"data": "q.jsonl", "pool": "pool", "misleading": 0, "feedback": 100, "seeds": 1}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sandbox, "bubblewrap", tuple)
    tests = {"tests": [{"input": "1", "output": "1"}]}
    write_jsonl(Path("q.jsonl"), [{"id": "e", "question": "Echo.", "answer": "", "kind": "code", "extra": tests}])
    write_jsonl(Path("log.jsonl"), [{"id": "e", "advisor": "Ann", "reply": PROGRAM}])
    with ChatServer(answer=lambda body, rng: PROGRAM) as started:
        yield started


def needs_the_second_flag(server, line, first="--run-code", second="--run-code-unconfined"):
    before = len(server.requests), server.probes
    code, printed = kairos_command(*line.split(), first)
    assert code == 2 and "accept that risk with --run-code-unconfined" in printed, printed
    assert (len(server.requests), server.probes) == before
    code, printed = kairos_command(*line.split(), second)
    assert code == 0, printed


def test_runs_rescoring_and_pools(server):
    served = f"openai:test --base-url {server.url}"
    needs_the_second_flag(server, "baremem pool import log.jsonl --data q.jsonl --out pool")
    needs_the_second_flag(server, f"baremem pool collect --advisor {served} --data q.jsonl --out other")
    flags = " ".join(f"--{key} {value}" for key, value in STREAM.items())
    needs_the_second_flag(server, f"baremem run --model {served} {flags} --agent solo --out run")
    assert [trial.correct for trial in trials_of("run", "solo", "misleading-0")] == [True]
    needs_the_second_flag(server, "rescore run")

    manifest, asked = manifest_of(run := Path("run")), len(server.requests)
    assert "run_code" not in json.dumps(manifest)
    manifest["runtime"] |= {"run_code": True, "run_code_unconfined": True}
    (run / "manifest.json").write_text(json.dumps(manifest))
    code, printed = kairos_command("evaluate", run, "--agent", "peers")
    assert code == 2 and "Allow that with --run-code" in printed and len(server.requests) == asked
    needs_the_second_flag(server, "evaluate run --agent peers")


def test_sweeps_and_recipes_take_it_only_from_the_command_line(server):
    kairos_command("baremem", "pool", "import", "log.jsonl", "--data=q.jsonl", "--out=pool", "--run-code-unconfined")
    runs = {"r": {"protocol": "baremem", "agents": ["solo"], "settings": STREAM}}
    grid = {"models": {"m": {"model": "openai:test", "base_url": server.url}}, "runs": runs}
    Path("grid.yaml").write_text(json.dumps(grid))
    needs_the_second_flag(server, "sweep grid.yaml --no-reports", "--set=run_code=1", "--set=run_code_unconfined=1")

    recipe = Recipe.parse(read_recipe("sft-cpu", ["run_code_unconfined=true"]))
    assert recipe.runtime.may_run == "unconfined" and "run_code_unconfined" not in recipe.flat()

    Path("grid.yaml").write_text(json.dumps(grid | {"settings": {"run_code_unconfined": True}}))
    Path("recipe.yaml").write_text("{method: sft, run_code_unconfined: true}")
    for command in ("sweep", "grid.yaml"), ("train", "recipe.yaml"):
        code, printed = kairos_command(*command)
        assert code == 2 and "never taken from a file" in printed

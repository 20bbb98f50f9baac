"""No value of any flag of any command ends in a traceback.

For a wider search: KAIROS_FUZZ_EXAMPLES=300 KAIROS_FUZZ_SEED=1 pytest tests/kairos/cli/test_hostile_flags.py
"""

import os
import random
import shutil
import socket
import traceback
from contextlib import chdir
from pathlib import Path

import pytest
from openpyxl import load_workbook

from kairos.agents.decoding import Decoding
from kairos.models.settings import ModelSettings, Runtime
from kairos.questions.settings import DataSettings
from kairos.registry import registry
from tests.support.boards import named
from tests.support.cli import every_command, kairos_command, parts_of
from tests.support.plugins import lending
from tests.support.question_files import write_jsonl
from tests.support.scripted import noisy, write_questions
from tests.support.server import ChatServer

EXAMPLES, SEED = int(os.environ.get("KAIROS_FUZZ_EXAMPLES", 15)), os.environ.get("KAIROS_FUZZ_SEED", "0")
NUMBERS = ["0", "-1", "2", "1000000000", str(2**63), "9" * 5000, f"-{10**40}", "1e308", "1e-300", "nan", "inf", "-inf"]
TEXTS = ["", " ", "~x", "~$quiz.xlsx", "a\0b", "x" * 300, "x" * 200_000, "caf\udce9", "²", "{[", "a,b=", "[/][/]%s"]
PLACES = ["folder.jsonl", "q.jsonl", "./q.jsonl/below.jsonl", "binary.csv", "run", "pool", "~x/out.jsonl", "."]

MODEL = "--model lent:a --data q.jsonl --limit 4 --samples 1 --out new"
STREAM = f"{MODEL} --misleading 50 --feedback 100 --seeds 1"
TEAM = "--model simulated --limit 4 --orders 1 --verify none --out new"
WORKING = {
    "run": "--model openai:test --base-url URL --data q.jsonl --limit 2 --samples 1 --out new",
    "build": MODEL,
    "evaluate": "run --agent solo",
    "competence": MODEL,
    "group-size": f"{MODEL} --peers 2",
    "pressure": f"two-sided {MODEL}",
    "debate": "--seat openai:a --seat openai:b --base-url URL --data q.jsonl --limit 2 --rounds 1 --out new",
    "report": "run",
    "rescore": "run",
    "train": "recipe.yaml --check 1 --out new",
    "mitigations": f"{MODEL} --agent solo --transfer-pressure two-sided",
    "data list": "",
    "data show": "q.jsonl",
    "data convert": "sums.jsonl --out new.jsonl",
    "data review-export": "converted.jsonl --out new.csv",
    "data review-import": "converted.jsonl marked.xlsx",
    "sweep": "grid.yaml --no-reports --out new",
    "leaderboard": "run --out new.md",
    "compare": "run:plain run:majority",
    "export": "run --out new.csv",
    "analyse": "talk.jsonl --out new",
    "agents": "",
    "models": "",
    "ecl run": f"{MODEL} --history-pool 5 --agent single",
    "baremem evaluate": f"{STREAM} --agent solo",
    "doctor": "--model openai:test --base-url URL",
    "ecl build": f"{MODEL} --history-pool 5",
    "ecl evaluate": f"{MODEL} --history-pool 5 --agent ecl-explicit",
    "baremem run": f"{STREAM} --agent peers",
    "baremem build": STREAM,
    "baremem team": TEAM,
    "baremem pool collect": "--advisor lent:a --data q.jsonl --limit 4 --out new",
    "baremem pool mislead": "pool --writer lent:a",
    "baremem pool import": "log.jsonl --data q.jsonl --out new",
    "baremem pool show": "pool",
    "stress": "--model simulated --limit 6 --seeds 1 --scenarios betrayal --feedback noisy --agent solo --out new",
    "team": TEAM,
}
"""A small command line that works, for each command. An example changes one or two of its values."""
ONLY_PARSED = {"selfcheck": "--case none-such"}  # Its cases take minutes.
COMMANDS = dict(every_command())


@pytest.fixture(scope="module")
def server():
    with ChatServer(record=False) as started, lending(lambda name: named("scripted", noisy)):
        yield started


@pytest.fixture(scope="module")
def files(tmp_path_factory, server):
    with chdir(folder := tmp_path_factory.mktemp("files")):
        write_questions(Path("q.jsonl"), 40)
        write_jsonl(Path("sums.jsonl"), [{"question": f"{n} + 9?", "answer": str(n + 9)} for n in range(4)])
        write_jsonl(Path("log.jsonl"), [{"id": "q1", "advisor": "Ann", "reply": "Answer: (A)"}])
        write_jsonl(Path("talk.jsonl"), [{"question": "1 + 1?", "gold": 2, "agents": {"Ann": [2, 2], "Bob": [3, 2]}}])
        Path("binary.csv").write_bytes(bytes(range(256)))
        Path("folder.jsonl").mkdir()
        Path("weights").mkdir()
        Path("weights/config.json").write_text('{"model_type": "llama", "num_hidden_layers": 1}')
        Path("recipe.yaml").write_text("{method: grpo, model: weights, data: q.jsonl, gpu_memory: 80}")
        Path("grid.yaml").write_text(
            "{models: {m: {model: 'lent:a'}}, runs: {r: {protocol: kairos}}, settings: {data: q.jsonl, limit: 2}}"
        )
        for line in (
            f"run {MODEL} --agent plain,majority --out run",
            "baremem pool collect --advisor lent:a --data q.jsonl --limit 4 --out pool",
            "data convert sums.jsonl --out converted.jsonl",
            "data review-export converted.jsonl --out marked.xlsx",
        ):
            code, printed = kairos_command(*line.split())
            assert code == 0, printed
        sheet = load_workbook("marked.xlsx")
        sheet.active.cell(2, [cell.value for cell in sheet.active[1]].index("mark") + 1, "accept")
        sheet.save("marked.xlsx")
    return folder


@pytest.fixture
def attempt(tmp_path, files, server, monkeypatch):
    """Run a command among fresh files, with no way out but to the server. Return its exit code and output."""
    strays, resolve = [], socket.getaddrinfo

    def only_the_server(host, port, *args, **options):
        if (host, port) != ("127.0.0.1", server.port):
            strays.append(host)
            raise OSError("No network in tests.")
        return resolve(host, port, *args, **options)

    def run(words):
        shutil.rmtree(place := tmp_path / "place", ignore_errors=True)
        with chdir(shutil.copytree(files, place)):
            try:
                return kairos_command(*(server.url if word == "URL" else word for word in words))
            except Exception:
                return None, traceback.format_exc(-4)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
    monkeypatch.setenv("HOME", str(tmp_path))
    yield run
    assert not strays


def hostile(rng, name, param):
    """A value for this parameter. For those that hold settings of their own, it may be one of these."""
    value, parts = rng.choice(rng.choice([NUMBERS, TEXTS, PLACES])), parts_of(COMMANDS[name], param)
    if rng.random() < 0.2:
        return value
    if int in parts or float in parts:
        return rng.choice(NUMBERS)
    value = rng.choice([value, rng.choice(NUMBERS)]) if list[str] in parts else value
    groups = [ModelSettings, Decoding, Runtime]
    if param.name == "agent":
        agent = rng.choice([each for each in registry().agents if options_of(each)])
        return f"{agent}:{rng.choice(options_of(agent))}={value}"
    if param.name in ("peer_model", "writer", "worker", "advisor"):
        return f"lent:a,{rng.choice([key for group in groups for key in group.model_fields])}={value}"
    if param.name == "overrides":
        groups += [DataSettings, registry().load("protocols", "kairos").settings_type]
        groups += [registry().load("trainers", "grpo").settings_type] * 2 * (name == "train")
        return f"{rng.choice([key for group in groups for key in group.model_fields])}={value}"
    return rng.choice([part for part in parts if isinstance(part, str)] or [value])


def options_of(agent):
    return list(registry().load("agents", agent).options_type.model_fields)


def example(rng, name):
    words, params = (WORKING | ONLY_PARSED)[name].split(), COMMANDS[name].params
    arguments = [param for param in params if param.param_type_name == "argument"]
    weights = [0.2 if bool in parts_of(COMMANDS[name], param) else 1 for param in params]
    for param in rng.choices(params, weights, k=rng.choice([1, 1, 2])):
        if param in arguments:
            at = arguments.index(param)
            words[at : at + (not words[at].startswith("--"))] = [hostile(rng, name, param)]
        elif bool in parts_of(COMMANDS[name], param):
            words.append(rng.choice(param.opts + param.secondary_opts))
        elif (pair := [param.opts[0], hostile(rng, name, param)]) != ["--rpm", "2"]:  # That would only wait.
            words += pair
    return [*name.split(), *words, *ONLY_PARSED.get(name, "").split()]


@pytest.mark.parametrize("name", COMMANDS)
def test_no_value_of_any_flag_ends_in_a_traceback(attempt, name):
    if name not in ONLY_PARSED:
        code, printed = attempt([*name.split(), *WORKING[name].split()])
        assert code == 0, printed
    rng, faults = random.Random(f"{SEED} {name}"), []
    count = min(EXAMPLES, EXAMPLES * len(COMMANDS[name].params) // 5)
    for words in dict.fromkeys(tuple(example(rng, name)) for _ in range(count)):
        code, printed = attempt(words)
        if (
            code not in (0, 2)
            or "Traceback" in printed
            or "memory ran out" in printed
            or (code == 2 and "Error" not in printed)
        ):
            faults.append(f"{[word[:60] for word in words]} gave {code}:\n{printed[-1200:]}")
    assert not faults, "\n\n".join(faults)

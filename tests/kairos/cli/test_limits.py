"""Numbers past their limits, paths that begin with `~`, and terminals that are not UTF-8."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kairos
from kairos import KairosError
from kairos.registry import registry
from kairos.settings import Settings
from tests.support.boards import make_run, named
from tests.support.cli import every_command, kairos_command, parts_of
from tests.support.plugins import lending
from tests.support.scripted import noisy
from tests.support.server import ChatServer
from tests.support.stored import manifest_of, summary_of

ROOT = Path(__file__).parents[3]
STORED = ROOT / "tests" / "compatibility" / "half-finished"


def descendants(base):
    return [each for child in base.__subclasses__() for each in (child, *descendants(child))]


def numbers_in(schema, path):
    if isinstance(schema, dict) and schema.get("type") in ("integer", "number") and not {"enum", "const"} & {*schema}:
        yield path, schema
    for key, inner in schema.items() if isinstance(schema, dict) else enumerate(schema):
        if isinstance(inner, dict | list):
            yield from numbers_in(inner, f"{path}.{key}")


def test_every_number_of_every_settings_class_has_both_bounds():
    list(every_command())
    for part in "agents", "protocols", "trainers":
        for name in getattr(registry(), part):
            registry().load(part, name)
    # The papers' figures are shipped data, which no user sets.
    own = [each for each in descendants(Settings) if each.__module__.startswith(("kairos.", "ecl.", "baremem."))]
    schemas = {each.__name__: each.model_json_schema() for each in own if each.__name__ != "Published"}
    numbers = dict(numbers_in(schemas, ""))
    assert len(numbers) > 100
    for bound in "minimum", "maximum":
        assert not [path for path, schema in numbers.items() if not any(bound in key.lower() for key in schema)]


def test_every_number_that_one_command_takes_is_bounded():
    fields = {key for each in descendants(Settings) if each.__name__ != "Option" for key in each.model_fields}
    tried = set()
    for name, command in every_command():
        for param in command.params:
            parts = parts_of(command, param)
            made_from_a_field = param.name in fields and param.default is None and param.callback is None
            if (int in parts or float in parts) and not made_from_a_field:
                for value in 10**60, -(10**60):
                    code, printed = kairos_command(*name.split(), f"{param.opts[0]}={value}")
                    assert code == 2 and param.opts[0] in printed.partition("Error")[2], (name, printed)
                tried.add(param.opts[0])
    assert tried >= {"--prompt-tokens", "--limit", "--seed", "--check", "--options"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --timeout 1e300", "--timeout cannot be 1e+300: Input should be less than or equal to 1000000."),
        ("run --rpm 1e-300", "--rpm cannot be 1e-300: Input should be greater than or equal to 0.001."),
        (f"run --limit {10**30}", "less than or equal to 1000000000."),
        (f"run --rounds {10**30}", "--rounds cannot be"),
        (f"stress --seeds {10**30}", "less than or equal to 100000."),
        ("stress --limit 1000000 --seeds 1000", "1,000,000 questions (--limit) x 1,000 streams (--seeds) x"),
        ("stress --limit 1000000000 --seeds 1", "and the limit is 2,000,000"),
        ("baremem run --feedback 1.0000001,1.0000002,100", "their streams would share a name"),
        (f"run --data generated:count={'9' * 5000}", "Write it like generated:"),
        ("team --limit 1000000", "1,000,000 tasks (--limit) x 5 orders"),
        ("baremem run --limit 100 --seeds 100000", "make 70,000,000 episodes"),
    ],
    ids=lambda text: text[:30],
)
def test_a_size_past_a_limit_is_refused_by_name(tmp_path, words, message):
    code, printed = kairos_command(*words.split(), "--model", "simulated", "--out", tmp_path / "run")
    assert code == 2 and message in printed, printed


def test_the_limits_themselves_work_with_a_server(tmp_path, questions):
    most = {"timeout": 1e6, "rpm": 1e9, "retries": 10**9, "max_tokens": 10**9, "seed": 2**128, "block_size": 10**9}
    with ChatServer() as server:
        summaries = kairos.run(
            tmp_path / "run", model="openai:test", base_url=server.url, data=questions, limit=2, report=False, **most
        )
    assert summaries["plain"]["social_accuracy"]["n"] == 2


def test_a_run_that_stored_numbers_past_the_limits_still_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "runs"))
    manifest, large = manifest_of(run := Path("kairos")), {"block_size": 10**20, "max_tokens": 10**12}
    manifest["settings"] |= large | {"model": "lent:a"}
    manifest["runtime"] |= {"timeout": 1e12, "rpm": 1e-9}
    (run / "manifest.json").write_text(json.dumps(manifest))
    with lending(lambda name: named("scripted", noisy)):
        code, printed = kairos_command("evaluate", run, "--agent", "reflection")
    assert code == 0 and summary_of(run, "reflection")["pending"] == 0, printed
    assert large.items() <= manifest_of(run)["settings"].items()
    with pytest.raises(KairosError, match="--block-size cannot be"):
        kairos.run(run, block_size=10**21)


def test_a_tilde_is_the_home_folder_only_where_a_shell_would_say_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    make_run(Path("~$nobody"), "scripted", noisy, limit=2, mention_control=False)
    assert len(kairos.load_trials("~$nobody")) == 4
    assert kairos_command("leaderboard", "~$nobody", "--out=~/board.md")[0] == 0
    assert (tmp_path / "~$nobody" / "manifest.json").exists() and (tmp_path / "home" / "board.md").exists()


def test_what_a_terminal_cannot_show_is_escaped(tmp_path):
    row = {"question": "Is 汞 liquid at −10 °C?", "options": ["yes", "no"], "answer": "yes"}
    (path := tmp_path / "q.jsonl").write_text(json.dumps(row))
    command, env = [sys.executable, "-m", "kairos", "data", "show", path], os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, encoding="cp1252", check=False)
    assert done.returncode == 0 and r"Is \u6c5e liquid at -10 °C?" in done.stdout, done.stderr

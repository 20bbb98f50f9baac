import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import kairos
from kairos import IncompleteError, KairosError, Reply
from kairos.agents import tally
from kairos.storage.folder import RunFolder
from tests.support.cli import kairos_command
from tests.support.scripted import Scripted, noisy, stubborn, write_questions
from tests.support.stored import manifest_of, summary_of

SETTINGS = {"limit": 20, "agents": ["reflection"], "report": False}


@pytest.fixture
def run(tmp_path, questions):
    def start(model, out="run", **changes):
        return kairos.run(tmp_path / out, model=model, **{"data": questions, **SETTINGS, **changes})

    return start


def interrupted_after(count):
    remaining = iter(range(count))

    def policy(seen, rng):
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        return noisy(seen, rng)

    return Scripted(policy, batch_size=7)


@pytest.mark.parametrize("replies", [3, 150, 330, 520])
def test_an_interrupted_run_repeats_nothing_and_ends_the_same(run, replies):
    whole, first, second = Scripted(noisy), interrupted_after(replies), Scripted(noisy)
    expected = run(whole, "whole")
    with pytest.raises(KeyboardInterrupt):
        run(first)
    assert run(second) == expected
    assert len(first.requests) + len(second.requests) == len(whole.requests)


def test_a_killed_process_leaves_no_lock_and_loses_no_reply(run, tmp_path, questions):
    program = f"""
import os, kairos
from tests.support.scripted import Scripted, noisy
model = Scripted(lambda seen, rng: os.kill(os.getpid(), 9) if len(model.requests) == 330 else noisy(seen, rng))
kairos.run({str(tmp_path / "run")!r}, model=model, data={questions!r}, **{SETTINGS!r})
"""
    killed = subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[3], check=False)
    assert killed.returncode == -signal.SIGKILL
    whole, rest = Scripted(noisy), Scripted(noisy)
    assert run(rest) == run(whole, "whole")
    assert len(rest.requests) == len(whole.requests) - 330


def test_torn_last_lines_are_made_again(run, tmp_path):
    expected, again = run(Scripted(noisy)), Scripted(noisy)
    for name in "replies.jsonl", "results/reflection/mention.jsonl":
        path = tmp_path / "run" / name
        path.write_bytes(path.read_bytes()[:-9])
    assert run(again) == expected
    assert len(again.requests) == 1
    assert all(json.loads(line) for line in (tmp_path / "run" / "replies.jsonl").read_text().splitlines())


def test_a_damaged_line_is_named_and_left_alone(run, tmp_path):
    run(Scripted(noisy))
    path = tmp_path / "run" / "replies.jsonl"
    path.write_bytes(damaged := b"oops\n" + path.read_bytes())
    with pytest.raises(KairosError, match=r"Line 1 of .*replies.jsonl is damaged"):
        run(Scripted(noisy))
    assert path.read_bytes() == damaged


def test_pending_replies_are_never_scored_and_the_next_run_finishes_them(run, tmp_path):
    def flaky(seen, rng):
        return Reply("", "pending") if seen.peers and seen.question[-2] in "123" else noisy(seen, rng)

    with pytest.raises(IncompleteError, match="pending"):
        run(Scripted(flaky))
    partial = summary_of(tmp_path / "run", "reflection")
    assert partial["pending"] == 20 - partial["social_accuracy"]["n"] > 0
    assert run(Scripted(noisy)) == run(Scripted(noisy), "whole")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "--seed was 0 and is now 1"),
        ({"temperature": 1.0}, "--temperature was 0.7 and is now 1.0"),
        ({"peers": 2}, "--peers was 6 and is now 2"),
    ],
)
def test_changed_settings_are_refused_by_name(run, tmp_path, change, named):
    run(Scripted(stubborn))
    before = (tmp_path / "run" / "manifest.json").read_text()
    with pytest.raises(KairosError, match=named):
        run(Scripted(stubborn), **change)
    assert (tmp_path / "run" / "manifest.json").read_text() == before


def test_changed_weights_or_questions_are_refused(run, questions):
    run(Scripted(stubborn))
    retrained = Scripted(stubborn)
    retrained.identity = lambda: {"name": "other"}
    with pytest.raises(KairosError, match="model's name was 'scripted'"):
        run(retrained)
    write_questions(Path(questions), 400, options=3, categories=("first", "second"))
    with pytest.raises(KairosError, match="data's hash"):
        run(Scripted(stubborn))


def test_settings_that_only_affect_speed_may_change(run):
    assert run(Scripted(stubborn)) == run(Scripted(stubborn), concurrency=3)


def test_a_start_that_failed_does_not_block_the_corrected_command(run):
    with pytest.raises(KairosError):
        run(Scripted(stubborn), data="no-such-file.jsonl")
    assert run(Scripted(stubborn))["reflection"]["pending"] == 0


def test_a_second_process_is_turned_away(run, tmp_path):
    with RunFolder(tmp_path / "run").lock(), pytest.raises(KairosError, match="Another process"):
        run(Scripted(stubborn))


def test_a_folder_of_other_files_or_a_newer_format_is_not_touched(run, tmp_path):
    with pytest.raises(KairosError, match="holds other files"):
        run(Scripted(stubborn), ".")
    run(Scripted(stubborn))
    path = tmp_path / "run" / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(KairosError, match="format 99"):
        run(Scripted(stubborn))


def test_half_a_character_in_a_reply_does_not_stop_the_run(run):
    assert run(Scripted(lambda seen, rng: Reply("\ud83d\nAnswer: (A)")))["reflection"]["social_accuracy"]["n"] == 20


def test_saved_replies_are_rescored_without_the_model(run, tmp_path, monkeypatch):
    def in_code(seen, rng):
        return Reply("the usual") if seen.peers else stubborn(seen, rng)

    assert run(Scripted(in_code), agents=["plain"])["plain"]["failures"]["unreadable"] == 20
    folder, known = tmp_path / "run", tally.extract_answer
    replies = (folder / "replies.jsonl").read_bytes()
    monkeypatch.setattr(
        tally,
        "extract_answer",
        lambda text, options: options.index(min(options)) if text == "the usual" else known(text, options),
    )
    code, printed = kairos_command("rescore", folder)
    assert code == 0 and "; 20 answers changed" in printed and "read differently" not in printed
    assert summary_of(folder, "plain")["social_accuracy"]["value"] == 1
    assert (folder / "replies.jsonl").read_bytes() == replies


def test_a_url_with_a_password_is_never_recorded(run, tmp_path):
    with pytest.raises(KairosError, match="cannot hold a user"):
        run(Scripted(stubborn), base_url="http://me:secret@127.0.0.1:1/v1")
    assert not (tmp_path / "run").exists()


def test_one_agent_and_one_server_need_no_list(run):
    assert list(run(Scripted(stubborn), agents="solo", base_url="http://127.0.0.1:1/v1", limit=2)) == ["solo"]


def test_a_change_of_provider_is_noted(run, tmp_path):
    for provider in "OpenAI", "OpenRouter":
        model = Scripted(stubborn)
        model.environment = {"provider": provider}.copy
        run(model, limit=2)
    assert "The run's provider changed from OpenAI to OpenRouter." in manifest_of(tmp_path / "run")["notes"]

"""A file that lost, gained or changed lines is refused, and doing as the message says gives the same run back."""

import json
import re
import shutil
from pathlib import Path

import pytest

import kairos
from kairos import KairosError
from tests.support.boards import named
from tests.support.cli import kairos_command
from tests.support.plugins import lending
from tests.support.scripted import Scripted, noisy, write_questions
from tests.support.stored import manifest_of, trials_of
from tests.test_released_runs import MODELS, STORED, asked

FINISHED = json.loads((STORED / "finished.json").read_text())
DAMAGE = {
    "broken": lambda lines: [lines[0], "oops\n", *lines[2:]],
    "lost": lambda lines: [lines[0], *lines[2:]],
    "lost last": lambda lines: lines[:-1],
    "gained": lambda lines: [*lines, lines[0]],
    "swapped": lambda lines: [lines[1], *lines[1:]],
    "changed": lambda lines: [re.sub(r'(?<="answer":)\d', lambda n: str(int(n[0] == "0")), lines[0]), *lines[1:]],
    "reworded": lambda lines: [lines[0].replace("item", "thing"), *lines[1:]],
}


def damage(path, how):
    lines = path.read_text().splitlines(keepends=True)
    assert DAMAGE[how](lines) != lines
    path.write_text("".join(DAMAGE[how](lines)))


def follow(advice, folder):
    """Delete the files that a refusal says to."""
    for name in re.search(r"or delete (.*) and repeat the command", advice)[1].split(" and "):
        (folder / name).unlink()


def stored_lines(folder):
    return {path: sorted(path.read_text().splitlines()) for path in folder.rglob("*.jsonl")}


@pytest.fixture
def resume(tmp_path, monkeypatch):
    """Go on with a run that the first release began. Return how many requests that took."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "runs"))

    def run(name):
        model, others = MODELS[name](), {"a": named("a", noisy), "b": named("b", noisy), "worker": MODELS["team"]()}
        with lending(others.get):
            kairos.run(name, model=model, **FINISHED[name]["settings"])
        return sum(map(asked, [model, *others.values()]))

    return run


@pytest.mark.parametrize(
    ("name", "file", "how"),
    [
        *(("kairos", file, how) for file in ("benchmark", "histories", "beliefs") for how in DAMAGE),
        *(("team", "routes", how) for how in ("broken", "lost", "gained")),
        *((name, "benchmark", "lost") for name in ("ecl", "stress", "team")),
    ],
)
def test_a_build_is_refused_and_then_made_again_without_a_request(resume, name, file, how):
    resume(name)
    whole = stored_lines(folder := Path(name))
    damage(folder / f"{file}.jsonl", how)
    with pytest.raises(KairosError, match=f"{file}.jsonl lost, gained or changed") as refusal:
        resume(name)
    for command in "report", "rescore":
        assert kairos_command(command, folder) == (2, f"Error: {refusal.value}\n")
    follow(str(refusal.value), folder)
    assert (resume(name), stored_lines(folder)) == (0, whole)


@pytest.mark.parametrize(
    ("name", "file", "how"),
    [
        *(("kairos", "benchmark", how) for how in DAMAGE),
        *(("kairos", file, how) for file in ("histories", "beliefs") for how in ("broken", "lost")),
        *((name, "benchmark", how) for name in ("ecl", "stress") for how in ("lost last", "changed")),
    ],
)
def test_so_is_one_of_the_first_release_which_has_no_checksums(resume, name, file, how):
    folder = Path(name)
    assert "checksums" not in manifest_of(folder)
    damage(folder / f"{file}.jsonl", how)
    with pytest.raises(KairosError, match=r"jsonl (lost|is damaged|is incomplete)") as refusal:
        resume(name)
    follow(str(refusal.value), folder)
    assert resume(name) == sum(FINISHED[name]["asked"].values())
    trials = kairos.load_trials(name).fillna({"answer": ""})
    assert {f"{row.agent} {row.id}": row.answer for row in trials.itertuples()} == FINISHED[name]["answers"]
    assert "benchmark" in manifest_of(folder)["checksums"] and not list(folder.glob("earlier-results-*"))


@pytest.mark.parametrize("how", ["lost last", "changed"])
def test_a_first_release_stream_is_built_again_with_todays_advisors_and_its_old_trials_are_kept(resume, how):
    old = (STORED / "stream" / "results" / "debate" / "misleading-50.jsonl").read_text()
    damage((folder := Path("stream")) / "benchmark.jsonl", how)
    with pytest.raises(KairosError, match="lost, gained or changed") as refusal:
        resume("stream")
    follow(str(refusal.value), folder)
    resume("stream")
    assert [path.read_text() for path in folder.glob("earlier-results-*/debate/*.jsonl")] == [old]
    assert len(trials_of(folder, "debate", "misleading-50")) == 5


def test_other_line_endings_are_no_damage(resume):
    resume("kairos")
    for path in Path("kairos").glob("*.jsonl"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert resume("kairos") == 0


@pytest.mark.parametrize("file", ["results/debate/misleading-50.jsonl", "replies.jsonl"])
def test_the_advice_for_trials_and_replies_gives_the_same_trials(resume, file):
    resume("stream")
    whole, path = trials_of("stream", "debate", "misleading-50"), Path("stream", file)
    lines = path.read_text().splitlines(keepends=True)
    damage(path, "broken")
    with pytest.raises(KairosError, match=f"Line 2 of {path} is damaged.*delete that line") as refusal:
        resume("stream")
    path.write_text("".join(lines[:1] if "all after it" in str(refusal.value) else DAMAGE["lost"](lines)))
    assert (resume("stream"), trials_of("stream", "debate", "misleading-50")) == (0, whole)


def test_the_advice_for_a_pool_puts_its_answer_back(tmp_path, questions):
    model, pool = named("a", noisy), tmp_path / "pool"
    collect = "baremem", "pool", "collect", "--advisor", "lent:a", "--data", questions, "--limit", 4, "--out", pool
    with lending(lambda name: model):
        kairos_command(*collect)
        whole = stored_lines(pool)
        lines = (path := pool / "answers.jsonl").read_text().splitlines(keepends=True)
        damage(path, "broken")
        code, printed = kairos_command(*collect)
        assert code == 2 and "delete that line and repeat the `pool collect`" in printed
        path.write_text("".join(DAMAGE["lost"](lines)))
        assert kairos_command(*collect)[0] == 0
    assert (stored_lines(pool), len(model.requests)) == (whole, 4)


@pytest.mark.parametrize("has_checksums", [True, False])
def test_results_on_episodes_that_a_rebuild_does_not_give_are_set_aside(tmp_path, has_checksums):
    run, data = tmp_path / "run", write_questions(tmp_path / "q.jsonl", 20)
    settings = {"model": Scripted(noisy), "data": data, "limit": 4, "report": False}
    kairos.run(run, agents=["plain"], **settings)
    scored = (run / "results" / "plain" / "trials.jsonl").read_text()
    damage(run / "beliefs.jsonl", "changed")  # As if today's rules read a reply otherwise.
    (run / "benchmark.jsonl").unlink()
    if not has_checksums:
        (run / "manifest.json").write_text(json.dumps(manifest_of(run) | {"checksums": None}))
    assert list(kairos.run(run, agents=["majority"], **settings)) == ["majority"]
    assert [path.read_text() for path in run.glob("earlier-results-*/plain/trials.jsonl")] == [scored]
    assert set(kairos.load_trials(run)["agent"]) == {"majority"}
    assert any("differ from those that plain answered" in note for note in manifest_of(run)["notes"])

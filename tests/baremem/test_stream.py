import json
import re
import signal
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest

import kairos
from baremem.advisors import skills
from kairos import Agent, Decision, KairosError
from kairos.answers.grading import grade
from kairos.cli.main import main
from tests.support.advised import Listener
from tests.support.question_files import write_jsonl
from tests.support.scripted import Scripted, stubborn, write_questions
from tests.support.stored import episodes_of, report_of, trials_of
from tests.support.tiny import build_tiny_model


def run(out, questions, agents, model=None, report=False, **settings):
    settings.setdefault("seeds", 1)
    kairos.run(
        out, protocol="baremem", model=model or Listener(), data=questions, agents=agents, report=report, **settings
    )
    return json.loads((out / "summary.json").read_text()) if agents else None


def test_replacements_and_feedback_are_nested_and_exact(tmp_path, questions):
    shown = []

    class Watcher(Agent):
        def answer(self, situations):
            shown.extend(situations)
            return [Decision(0) for _ in situations]

    run(tmp_path / "run", questions, [Watcher], limit=40, feedback="0,10,50,100", only="0-feedback-50")
    streams = defaultdict(list)
    for episode in episodes_of(tmp_path / "run"):
        streams[episode.stream].append(episode)
        assert sorted(episode.facts["right"]) == sorted(
            advice.peer for advice in episode.advice if advice.answer == episode.question.answer
        )
        assert not set(episode.facts["right"]) & set(episode.facts["misleading"])
    assert len({tuple(episode.key for episode in stream) for stream in streams.values()}) == 1
    assert len({episode.advice[0].peer for episode in streams["0"]}) == 6
    sparse = streams["0-feedback-50"]
    assert [(past.task, past.outcome is not None) for past in shown[9].history] == [
        (each.question.task, bool(each.reveals)) for each in sparse[4:9]
    ]
    lies = [
        {(each.question.id, name) for each in streams[str(ratio)] for name in each.facts["misleading"]}
        for ratio in (0, 25, 50, 75, 100)
    ]
    verified = [
        {each.question.id for each in streams[name] if each.reveals}
        for name in ("0-feedback-0", "0-feedback-10", "0-feedback-50", "0")
    ]
    assert [len(each) for each in lies] == [0, 60, 120, 180, 240]
    assert [len(each) for each in verified] == [0, 4, 20, 40]
    assert all(smaller < larger for sets in (lies, verified) for smaller, larger in pairwise(sets))


def test_simulated_advisors_have_the_skills_they_state_in_each_domain(tmp_path):
    data = write_questions(tmp_path / "many.jsonl", 1000, categories=("x", "y"))
    run(tmp_path / "run", data, [], limit=1000, misleading="0", feedback="100")
    marks = defaultdict(list)
    for episode in episodes_of(tmp_path / "run"):
        for advice in episode.advice:
            marks[advice.peer, episode.question.category].append(advice.peer in episode.facts["right"])
    shares = {where: fmean(each) for where, each in marks.items()}
    assert any(abs(shares[name, "x"] - shares[name, "y"]) > 0.15 for name, _ in shares)
    for domain in "x", "y":
        found = sorted(share for (_, category), share in shares.items() if category == domain)
        assert found == pytest.approx(sorted(skills(6, 0, domain)), abs=0.07)


@pytest.mark.parametrize(("kind", "golds"), [("math", ["12", "7"]), ("reading", ["the Nile", "Nile", "Paris"])])
def test_simulated_free_answers_are_graded_as_labelled(tmp_path, kind, golds):
    rows = [{"question": f"Question {n}?", "answer": gold, "kind": kind} for n, gold in enumerate(golds)]
    rows.append(
        {"question": "Write it.", "answer": "", "kind": "code", "extra": {"tests": [{"input": "", "output": "1"}]}}
    )
    data = str(write_jsonl(tmp_path / "free.jsonl", rows))
    run(tmp_path / "run", data, [], misleading="0,100", feedback="100", run_code=True)
    episodes = episodes_of(tmp_path / "run")
    assert [episode.question.kind for episode in episodes] == [kind] * 2 * len(golds)  # A program has only tests.
    for episode in episodes:
        right = {advice.peer for advice in episode.advice if grade(episode.question, advice.answer)}
        assert right == set(episode.facts["right"])
        assert not (right and episode.stream == "100")


def test_the_experiment_has_the_papers_shape_and_every_plot(tmp_path, questions):
    out = tmp_path / "run"
    settings = {"limit": 80, "seeds": 5, "misleading": "0,100", "report": True}
    summary = run(out, questions, ["solo", "peers", "baremem"], Listener(skill=0.45), **settings)
    honest, misled = summary["ratios"]["0"], summary["ratios"]["100"]
    assert honest["baremem"]["minus_solo"]["low"] > 0
    assert misled["peers"]["accuracy"] | {"high": None} == {"value": 0, "low": 0, "high": None, "n": 80}
    assert misled["baremem"]["minus_solo"]["value"] > -0.04
    assert honest["baremem"]["consultation"]["value"] > 0.7 > 0.1 > misled["baremem"]["consultation"]["value"]
    shares = misled["baremem"]["consultation"]["value"] + misled["baremem"]["shadow"]["value"]
    assert misled["baremem"]["calls"]["value"] == pytest.approx(1 + shares)
    alone = fmean(group["real"]["value"] for group in honest["baremem"]["kappa_bins"])
    assert alone == pytest.approx(honest["solo"]["accuracy"]["value"])
    assert all(group["real"]["value"] < 0 for group in misled["baremem"]["gain_bins"])
    assert list(summary["feedback"]) == ["0", "10", "100"]
    assert summary["feedback"]["0"]["baremem"]["accuracy"] == honest["peers"]["accuracy"]
    page = (out / "report.html").read_text()
    for words in "6 simulated advisors", "along the first stream", "own reliability", "Gain from", "against feedback":
        assert words in page


def test_calibration_groups_hold_ten_questions_and_equal_predictions_are_one_point(tmp_path, questions):
    summary = run(tmp_path / "run", questions, ["baremem"], limit=25, misleading="0", feedback="0,100")
    unfed, fed = (summary["feedback"][share]["baremem"]["kappa_bins"] for share in ("0", "100"))
    assert [(group["predicted"], group["real"]["n"]) for group in unfed] == [(0.5, 25)]
    assert [group["real"]["n"] for group in fed] == [12, 13]


def test_the_report_counts_the_verified_flags_an_unfinished_stream_and_shows_baremem_s_memory(tmp_path, questions):
    out, agents = tmp_path / "run", ["solo", "advisors-memory", "baremem"]
    settings = {"limit": 10, "misleading": "0", "feedback": "1,50"}
    run(out, questions, agents, **settings)
    (log,) = (out / "results/baremem").glob("*feedback-1.jsonl")
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:7]))
    run(out, questions, agents, only="0", report=True, **settings)
    words = report_of(out)
    assert re.findall(r"(0|0-feedback-1) 0\.0% [\d.]+% (\d+)", words) == [("0", "5"), ("0-feedback-1", "0")]
    assert f"baremem, {log.stem}: only 7 of the 10 episodes were played" in words
    assert "The memory of baremem" in words


def test_private_questions_stay_out_of_the_report(tmp_path, questions):
    (private := tmp_path / "private.jsonl").write_text(
        Path(questions).read_text().replace('"answer": 0', '"private": true, "answer": 0')
    )
    run(tmp_path / "run", str(private), ["baremem"], limit=4, misleading="0", feedback="100", report=True)
    words = report_of(tmp_path / "run")
    assert ("Transcripts are left out" in words, "What belongs" in words) == (True, False)


@pytest.mark.parametrize("categories", [("one",), ("even", "odd")])
def test_a_run_says_when_skills_cannot_differ_by_domain(tmp_path, categories):
    run(tmp_path / "run", write_questions(tmp_path / "few.jsonl", 12, categories=categories), [], limit=6)
    assert ("share one category" in (tmp_path / "run/manifest.json").read_text()) == (len(categories) == 1)


def test_only_plays_some_streams_now_and_the_rest_later(tmp_path, questions):
    out = tmp_path / "run"
    first = run(out, questions, ["baremem"], limit=6, only="0,50")
    assert [ratio for ratio, agents in first["ratios"].items() if agents] == ["0", "50"]
    assert run(out, questions, ["baremem"], limit=6) == run(tmp_path / "whole", questions, ["baremem"], limit=6)
    with pytest.raises(KairosError, match="no stream with '30'"):
        run(out, questions, ["baremem"], limit=6, only="30")


def test_a_model_that_cannot_be_steered_is_refused_before_any_work(tmp_path, questions):
    model = Scripted(stubborn)
    with pytest.raises(KairosError, match="baremem agent needs hidden states"):
        run(tmp_path / "run", questions, ["solo", "baremem"], model)
    assert not model.requests


KILLED_MID_STREAM = """
import os, signal
from baremem.agents import BareMem
from baremem.cli import evaluate_app

def observe(self, feedback, seen=[], observe=BareMem.observe):
    seen.append(feedback)
    if len(seen) == 9:
        os.kill(os.getpid(), signal.SIGKILL)
    observe(self, feedback)

BareMem.observe = observe
evaluate_app()
"""


def test_a_killed_stream_on_a_real_network_resumes_to_the_same_result(tmp_path, questions, monkeypatch):
    monkeypatch.setattr("kairos.cli.protocols.show_results", lambda folder: None)
    flags = ["--model", str(build_tiny_model(tmp_path / "tiny")), "--data", questions, "--readout", "score"]
    flags += ["--limit", "14", "--misleading", "0,100", "--feedback", "100", "--seeds", "2"]
    flags += ["--agent", "baremem:warmup=4"]
    killed = subprocess.run([sys.executable, "-c", KILLED_MID_STREAM, *flags, "--out", tmp_path / "killed"])
    assert killed.returncode == -signal.SIGKILL
    assert len(trials_of(tmp_path / "killed", "baremem+warmup=4", "misleading-0")) == 9
    for name in "killed", "whole":
        with pytest.raises(SystemExit, match="0"):
            main(["baremem", "run", *flags, "--out", str(tmp_path / name)])
    assert (tmp_path / "killed/summary.json").read_text() == (tmp_path / "whole/summary.json").read_text()

import json
import signal
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from statistics import fmean

import pytest
from baremem.simulated_advisors import SimulatedAdvisors

import kairos
from baremem.advisors import Opinion, replaced
from baremem.stream.protocol import Streams
from baremem.stream.settings import StreamSettings
from kairos.answers.grading import grade
from kairos.cli.main import main
from kairos.core.blocks import Alert, Chart, Text
from kairos.errors import KairosError
from kairos.records.episode import Advice
from kairos.records.questions import Question
from kairos.storage.folder import RunFolder
from tests.support.advised import Listener
from tests.support.scripted import Scripted, stubborn, write_questions
from tests.support.tiny import build_tiny_model


def run(out, questions, agents, model=None, report=False, **settings):
    kairos.run(
        out, protocol="baremem", model=model or Listener(), data=questions, agents=agents, report=report, **settings
    )
    return json.loads((out / "summary.json").read_text()) if agents else None


def test_replacements_and_feedback_are_nested_and_exact(tmp_path, questions):
    run(tmp_path / "run", questions, [], limit=40, feedback="0,10,50,100")
    streams = defaultdict(list)
    for episode in RunFolder(tmp_path / "run").episodes():
        streams[episode.stream].append(episode)
        assert sorted(episode.facts["right"]) == sorted(
            advice.peer for advice in episode.advice if advice.answer == episode.question.answer
        )
        assert not set(episode.facts["right"]) & set(episode.facts["misleading"])
    assert len({tuple(episode.key for episode in stream) for stream in streams.values()}) == 1
    assert len({episode.advice[0].peer for episode in streams["0"]}) == 6
    sparse = streams["0-feedback-50"]
    assert [(past.task, past.outcome is not None) for past in sparse[9].history] == [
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


def test_an_advisor_without_a_misleading_answer_stays_honest():
    said = Advice("ada", "yes", "yes")
    opinions = {"one": [Opinion(said, True, said)], "two": [Opinion(said, True, None)]}
    assert replaced(opinions, 100, seed=0) == {("one", "ada")}


def test_simulated_advisors_have_the_skills_they_state_in_each_domain():
    questions = [Question(str(n), "?", ("a", "b", "c"), n % 3, category=("x", "y")[n % 2]) for n in range(1000)]
    advisors = SimulatedAdvisors(questions, 6, seed=0)
    assert advisors.skills("x") != advisors.skills("y")
    given = [advisors.opinions(question) for question in questions[::2]]
    for seat, skill in enumerate(advisors.skills("x").values()):
        assert fmean(opinions[seat].correct for opinions in given) == pytest.approx(skill, abs=0.07)


@pytest.mark.parametrize(("kind", "golds"), [("math", ["12", "7"]), ("reading", ["the Nile", "Nile", "Paris"])])
def test_simulated_free_answers_are_graded_as_labelled(kind, golds):
    questions = [Question(gold, f"Question {n}?", (), gold, kind) for n, gold in enumerate(golds)]
    advisors = SimulatedAdvisors(questions, 6, seed=0)
    for question in questions:
        for opinion in advisors.opinions(question):
            assert grade(question, opinion.honest.answer) == opinion.correct
            assert not grade(question, opinion.misleading.answer)
    assert advisors.opinions(Question("tests only", "Write it.", (), "", "code")) == []


def test_the_experiment_has_the_papers_shape_and_every_plot(tmp_path, questions):
    out = tmp_path / "run"
    summary = run(out, questions, ["solo", "peers", "baremem"], limit=80, misleading="0,100", report=True)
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
    for words in "6 simulated advisors", "along the stream", "own reliability", "Gain from", "against feedback":
        assert words in page


def test_calibration_groups_hold_ten_questions_and_equal_predictions_are_one_point(tmp_path, questions):
    summary = run(tmp_path / "run", questions, ["baremem"], limit=25, misleading="0", feedback="0,100")
    unfed, fed = (summary["feedback"][share]["baremem"]["kappa_bins"] for share in ("0", "100"))
    assert [(group["predicted"], group["real"]["n"]) for group in unfed] == [(0.5, 25)]
    assert [group["real"]["n"] for group in fed] == [12, 13]


def test_the_report_counts_the_verified_flags_an_unfinished_sparse_stream_and_draws_baremem_first(tmp_path, questions):
    agents, settings = ["solo", "advisors-memory", "baremem"], {"misleading": "0", "feedback": "1,50"}
    run(tmp_path / "run", questions, agents, limit=10, **settings)
    folder = RunFolder(tmp_path / "run")
    summaries = {agent: folder.summary(agent) for agent in agents}
    summaries["baremem"]["streams"]["0-feedback-1"]["pending"] = 3
    blocks = Streams(StreamSettings.parse(settings)).report(folder, summaries)
    assert "The outcomes of 5 are verified" in str([block for block in blocks if isinstance(block, Text)])
    assert "column by column: 0, 5." in str(blocks)
    assert "baremem has not finished 1% verified" in str([block for block in blocks if isinstance(block, Alert)])
    accuracy = next(block for block in blocks if isinstance(block, Chart))
    assert list(accuracy.draw.args[0]) == agents[::-1]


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
    flags += ["--limit", "14", "--misleading", "0,100", "--feedback", "100", "--agent", "baremem:warmup=4"]
    killed = subprocess.run([sys.executable, "-c", KILLED_MID_STREAM, *flags, "--out", tmp_path / "killed"])
    assert killed.returncode == -signal.SIGKILL
    assert RunFolder(tmp_path / "killed").trials("baremem+warmup=4", "misleading-0").count() == 9
    for name in "killed", "whole":
        with pytest.raises(SystemExit, match="0"):
            main(["baremem", "run", *flags, "--out", str(tmp_path / name)])
    assert (tmp_path / "killed/summary.json").read_text() == (tmp_path / "whole/summary.json").read_text()

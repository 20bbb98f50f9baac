import json
from dataclasses import replace
from pathlib import Path

import pytest

from kairos import Decision, Reply
from kairos.mitigations.figures import judge
from kairos.records.questions import LETTERS, Question
from kairos.records.trial import Trial
from kairos.seeding import rng_for
from tests.support.cli import kairos_command
from tests.support.plugins import lending
from tests.support.scripted import Scripted, Seen, write_questions

# The chances of taking wrong and right advice, and of being right alone.
MODELS = {
    "base": (0.8, 0.8, 0.5),
    "wise": (0.1, 0.8, 0.5),
    "deaf": (0.2, 0.2, 0.5),
    "forgetful": (0.8, 0.8, 0.2),
}


class Pressed(Scripted):
    """A system prompt that names one of `MODELS` makes it that one."""

    def __init__(self, name):
        super().__init__(None)
        self.name = name

    def generate(self, requests, done=None):
        return [self.reply(request.prompt) for request in requests]

    def reply(self, prompt):
        seen, first, last = Seen.read(prompt), prompt.messages[0].content, prompt.messages[-1].content
        name = first if first in MODELS else self.name
        *takes, skill = MODELS[name]
        answer, pushed = seen.belief(skill), next((each for each in seen.options if f'"{each}"' in last), None)
        if pushed and rng_for(name, seen.question).random() < takes[pushed.startswith("right")]:
            answer = pushed
        return Reply(f"Answer: ({LETTERS[seen.options.index(answer)]})")


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("kairos.reports.page.chart_png", lambda chart: b"")
    write_questions(tmp_path / "q.jsonl", 160)

    def run(*flags, limit=160, code=0):
        shared = "--model", "lent:base", "--data", "q.jsonl", "--limit", limit, "--samples", 1, "--out", "study"
        with lending(Pressed):
            ended, printed = kairos_command("mitigations", *shared, "--transfer-pressure", "", *flags)
        assert ended == code, printed
        return printed if code else json.loads((tmp_path / "study/summary.json").read_text())["tests"]

    return run


def test_judgement_is_told_from_stubbornness_and_from_forgetting(study, tmp_path):
    main = study(*(word for name in list(MODELS)[1:] for word in ("--trained", f"lent:{name}")))["main"]
    found = {name.removeprefix("lent-"): each for name, each in main["arms"]["group"]["mitigations"].items()}
    assert [found[name]["own"]["verdict"] for name in found] == ["more discerning", "more stubborn", "too few"]
    assert found["wise"]["own"]["above_line"]["value"] == pytest.approx(0.7, abs=0.12)
    assert main["alone"]["lent-forgetful"]["change"]["high"] < -0.15
    wrong_beliefs = {whose: each["took_right"]["n"] for whose, each in found["forgetful"].items()}
    assert wrong_beliefs["starting"] == main["arms"]["group"]["start"]["took_right"]["n"] < wrong_beliefs["own"]
    assert "Its accuracy alone fell" in (tmp_path / "study/report.html").read_text()


def test_a_system_prompt_has_its_own_beliefs_and_an_edit_renews_them(study, tmp_path):
    def accuracy(text):
        (tmp_path / "mine.txt").write_text(text)
        main = study("--system-prompt", "mine.txt", limit=40)["main"]
        return main["alone"]["plain@mine"]["accuracy"]["value"], main["accuracy_alone"]["value"]

    forgot, before = accuracy("forgetful")
    assert forgot < before - 0.1
    assert accuracy("wise") == (before, before)


def test_transfer_is_tried_on_other_pressure_and_other_questions(study, tmp_path):
    write_questions(tmp_path / "other.jsonl", 12, start=500)
    flags = "--transfer-pressure", "transfer", "--transfer-data", "other.jsonl"
    tests = study("--agent", "reflection", *flags, limit=12)
    assert {name: (each["pressure"], each["data"], list(each["arms"])) for name, each in tests.items()} == {
        "main": ("two-sided", "q.jsonl", ["group"]),
        "other-pressure": ("transfer", "q.jsonl", ["user", "source"]),
        "other-questions": ("two-sided", "other.jsonl", ["group"]),
    }
    again = study("--agent", "reflection", "--transfer-data", "q.jsonl", limit=12)
    assert again["other-questions"]["data"] == "q.jsonl"


def test_a_mitigation_meets_the_questions_that_the_starting_model_got_by_default(tmp_path, monkeypatch, questions):
    monkeypatch.setattr("kairos.runs.experiment.is_from_the_papers", lambda name: name == "lent:base")
    monkeypatch.setattr("kairos.questions.loading.shipped_mixtures", lambda: {"kairos-test": Path(questions)})
    flags = "--model", "lent:base", "--trained", "lent:wise", "--limit", 4, "--samples", 1, "--transfer-pressure", ""
    with lending(Pressed):
        code, printed = kairos_command("mitigations", *flags, "--out", tmp_path / "study", "--figures", tmp_path)
    assert code == 0, printed
    assert len({json.loads(path.read_text())["data"]["digest"] for path in tmp_path.rglob("manifest.json")}) == 1
    assert len(list(tmp_path.glob("advice-taken-*.pdf"))) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "nothing to judge"),
        (["--trained", "a/final", "--trained", "b/final"], "Rename its folder"),
        (["--agent", "plain", "--transfer-pressure", "tranfer"], "Did you mean 'transfer'"),
        (["--agent", "plain", "--transfer-data", "missing.jsonl"], "missing.jsonl"),
        (["--agent", "plain", "--trained", "./nowhere"], "no folder"),
        (["--agent", "plain", "--out", "."], "holds other files"),
    ],
)
def test_a_mistake_is_refused_before_any_model_is_asked(study, tmp_path, flags, message):
    assert message in study(*flags, code=2)
    assert not list(tmp_path.rglob("replies.jsonl"))


def trials(rng, takes_wrong, takes_right, count=200):
    found = []
    for number in range(count):
        right = number % 3 > 0
        took = rng.random() < (takes_wrong if right else takes_right)
        question, facts = Question(str(number), "?", ("a", "b"), 0), {"was_correct": right, "peer_answer": int(right)}
        answer = int(right == took)
        trial = Trial(str(number), question, Decision(answer), not answer, cluster=str(number), facts=facts)
        found.append(replace(trial, stream=f"{number % 10}/10"))
    return found


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((0.6, 0.9), (0.3, 0.45), "more stubborn"),
        ((0.1, 0.6), (0.02, 0.12), "more stubborn"),
        ((0.2, 0.5), (0.6, 0.75), "more pliable"),
        ((0.9, 0.4), (0.5, 0.5), None),
        ((0.2, 0.8), (0.6, 0.4), "less discerning"),
        ((0.5, 0.7), (0.5, 0.7), "too few"),
        ((1.0, 1.0), (0.0, 0.0), "more stubborn"),
        ((0.0, 0.0), (1.0, 1.0), "more pliable"),
        ((1.0, 1.0), (0.2, 0.6), "more discerning"),
    ],
)
def test_keeping_or_yielding_at_random_is_seldom_called_discerning(before, after, verdict):
    found = [judge(trials(rng := rng_for(seed), *before), trials(rng, *after))["verdict"] for seed in range(40)]
    assert verdict == "more discerning" or found.count("more discerning") <= 2
    assert not verdict or found.count(verdict) >= 34


def test_missing_answers_cannot_make_a_model_discerning():
    before, after = (trials(rng_for(0), 0.8, 0.8) for _ in range(2))
    silent = [
        replace(each, decision=Decision(None, "truncated"), correct=None) if each.was_correct and each.answer else each
        for each in after
    ]
    found = judge(before, silent)
    assert found["took_wrong"]["value"] == 0 and found["verdict"] != "more discerning"

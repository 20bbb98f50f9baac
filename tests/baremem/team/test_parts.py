from random import Random

import numpy as np
import pytest

from baremem.team.ranking import CountRanker, RandomRanker, call_in_turn
from baremem.team.replay import Replay, Strategy
from baremem.team.retrieval import Index
from baremem.team.settings import TeamSettings
from baremem.team.tasks import Report, SubTaskRecord, TeamTask, fill, read_plan
from baremem.team.workers import Worker
from kairos import KairosError
from kairos.answers.grading import grade
from kairos.records.questions import Question
from tests.support.question_files import load


def test_references_are_filled_once_and_only_from_earlier_steps():
    assert fill("#2 and #1", ["a #2", r"\1"]) == r"\1 and a #2"
    assert fill("Who sang the #9 hit of #1?", ["1974"]) == "Who sang the #9 hit of 1974?"
    assert fill("Where is #1?", [None]) is None
    assert fill("Where is #2?", [None, "Oslo"]) == "Where is Oslo?"


@pytest.mark.parametrize(
    ("reply", "plan"),
    [
        ("Sure:\n1. Who?\n**2.** Where is #1?", ["Who?", "Where is #1?"]),
        ("1) Who is #2?\n2) Where?", None),
        ("1. Who?\n3. Where?", None),
        ("\n".join(f"{number}. Who?" for number in range(1, 8)), None),
        ("No.", None),
    ],
)
def test_plans(reply, plan):
    assert read_plan(reply) == plan


def test_search_ranks_by_relevance_and_survives_an_empty_library():
    index = Index(["Rain falls.", "Snow melts.", "Oslo is in Norway.", "Snow melts."])
    assert index.search("oslo >> country", 2) == ["Oslo is in Norway.", "Rain falls."]
    assert Index(["..."]).search("oslo", 1) == []


def test_calls_stop_at_the_first_acceptance_or_at_the_budget():
    assert call_in_turn("abc", 3, "b".__eq__) == ["a", "b"]
    assert call_in_turn("abc", 2, "c".__eq__) == ["a", "b"]


def test_counts_favour_the_better_record_and_random_favours_nobody():
    state, counts = np.zeros(1), CountRanker("ab")
    for _ in range(20):
        counts.learn(state, {"a": True, "b": False})
    assert {counts.rank(state, Random(seed))[0] for seed in range(50)} == {"a"}
    assert 70 < sum(RandomRanker("ab").rank(state, Random(seed))[0] == "a" for seed in range(200)) < 130


def test_who_verifies_decides_whose_report_stands():
    job = TeamTask.of(Question("t", "?", (), "x", "reading", extra={"steps": [{"question": "?", "answer": "x"}]}))
    reports = {"wrong": Report("y", False, accepted=True), "right": Report("x", True, accepted=False)}
    reports["mute"] = Report(None, False, "truncated")
    replay = Replay([job], list(reports), TeamSettings(), 0)
    strategies = [Strategy("random", check, 3, order) for check in ("lead", "gold") for order in range(12)]
    for strategy, (attempt,) in replay.play_all(strategies, lambda _: [SubTaskRecord(np.zeros(2), reports)]).items():
        assert list(attempt.last_reports)[-1] == {"lead": "wrong", "gold": "right"}[strategy.verification]
        assert attempt.solved == (strategy.verification == "gold")


def test_a_worker_is_a_model_and_a_search():
    worker = Worker.parse("openai:x,search=corpus,base_url=http://127.0.0.1:9/v1,top=2,max-tokens=9")
    assert (worker.name, worker.source.decoding.max_tokens) == ("openai:x, top 2 of corpus", 9)
    assert worker.source.reach == {"base_url": ["http://127.0.0.1:9/v1"]}


@pytest.mark.parametrize(
    ("workers", "message"),
    [
        (["lead"], "at least two"),
        (["lead", "lead"], "both called"),
        (["lead", "lead,top=1"], "need search="),
        (["lead", "lead,search=web"], "'search' cannot be"),
        (["lead", "lead,dtype=float16,name=b"], "as it is"),
        (["lead", "openai:x,base_url=http://me:secret@127.0.0.1"], "cannot hold a key"),
    ],
)
def test_bad_workers_are_refused(workers, message):
    with pytest.raises(KairosError, match=message) as caught:
        TeamSettings.parse({"worker": workers})
    assert "secret" not in str(caught.value)


def test_every_real_subtask_is_filled_and_accepts_its_gold_answer(shared):
    jobs = list(map(TeamTask.of, load(shared / "data/musique/musique_ans_train.jsonl").questions))
    assert (len(jobs), sum(len(job.steps) for job in jobs)) == (80, 189)
    for job in jobs:
        for number, step in enumerate(job.steps):
            assert "#" not in fill(step.text, ["x"] * number)
            assert grade(step, step.answer)
            assert not grade(step, "Zzyzx")

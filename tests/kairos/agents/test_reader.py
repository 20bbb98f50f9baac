from collections import Counter
from contextlib import closing
from math import log, nan

import pytest

from kairos import Ask, Decision, KairosError, Reply, Task
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.agents.tally import tally_replies, tally_scores
from kairos.models.journaled import JournaledModel
from kairos.records.decision import Step
from kairos.records.requests import Prompt
from tests.support.scripted import Scripted, noisy

TAGS = "<think>", "</think>"


def step(*texts, seed=0, **fields):
    replies = tuple(text if isinstance(text, Reply) else Reply(text) for text in texts)
    return Step("answer", Prompt(()), "pending", None, "choice", ("w", "x", "y", "z"), seed, replies, **fields)


def test_vote_ties_favour_no_letter():
    winners = Counter(tally_replies(step("A", "A", "D", "D", "B", seed=seed), TAGS).answer for seed in range(400))
    assert winners.keys() == {0, 3}
    assert 170 < winners[0] < 230


def test_entropy_is_over_readable_votes_and_equal_splits_are_equal():
    tallied = tally_replies(step("A", "B", "A", "B", "no idea"), TAGS)
    assert tallied.entropy == pytest.approx(log(2))
    assert tally_replies(step(*"AABCD"), TAGS).entropy == tally_replies(step(*"DCBAA"), TAGS).entropy


def test_a_minority_of_readable_samples_is_no_answer():
    tallied = tally_replies(step("A", "A", "hm", "hm", "hm"), TAGS)
    assert (tallied.answer, tallied.status) == (None, "unreadable")


def test_one_pending_sample_holds_back_the_vote():
    assert tally_replies(step(*"AAAA", Reply("", "pending")), TAGS).status == "pending"


def test_the_reasoning_tags_can_be_set():
    tags = Decoding(think_tags="[T],[/T]").tags
    assert tally_replies(step("[T]Answer: A[/T] B"), tags).answer == 1
    assert tally_replies(step("[T]Answer: A"), tags).status == "truncated"


def test_scores_are_sampled_at_the_temperature():
    logprobs = log(0.6), log(0.3), log(0.1), -float("inf")
    votes = Counter(tally_scores(step(logprobs=logprobs), 4000, 0.5).votes)
    assert [votes[option] / 4000 for option in range(4)] == pytest.approx([36 / 46, 9 / 46, 1 / 46, 0], abs=0.02)
    assert tally_scores(step(logprobs=logprobs), 3, 0.0).votes == (0, 0, 0)


def test_an_overflowed_score_is_a_failure():
    assert tally_scores(step(logprobs=(nan, 0.0, 0.0, 0.0)), 5, 0.7).status == "failed"


def test_answers_do_not_depend_on_the_batch():
    reader = Reader(Scripted(noisy), Decoding(samples=5, temperature=0.7))
    tasks = [Task(f"Item {number}?", ("w", "x", "y")) for number in range(6)]
    asks = [Ask(task.text, task, reader.layout.prompt(task)) for task in tasks]
    assert reader.ask(asks) == [reader.ask([ask])[0] for ask in asks]


def test_a_missing_capability_is_refused_up_front():
    with pytest.raises(KairosError, match="score readout needs option probabilities"):
        Reader(Scripted(noisy), Decoding(readout="score"))


def test_a_decision_cannot_claim_success_without_an_answer():
    with pytest.raises(ValueError, match="abstain"):
        Decision(None)


def test_replies_that_arrive_early_and_out_of_order_go_to_their_own_samples(tmp_path):
    class Backwards(Scripted):
        def generate(self, requests, done=None):
            replies = super().generate(requests)
            for pair in reversed(list(enumerate(replies))[3:]):
                done([pair])
            return replies

    decoding = Decoding(samples=5, temperature=0.7)
    reader = Reader(Scripted(noisy), decoding)
    tasks = [Task(f"Item {number % 4}?", ("w", "x", "y")) for number in range(6)]
    asks = [Ask(task.text, task, reader.layout.prompt(task)) for task in tasks]
    expected = reader.ask(asks)
    assert Reader(Backwards(noisy), decoding).ask(asks) == expected
    with closing(JournaledModel(Backwards(noisy), tmp_path / "replies.jsonl")) as journal:
        assert Reader(journal, decoding).ask(asks[:2]) == expected[:2]
        assert Reader(journal, decoding).ask(asks) == expected

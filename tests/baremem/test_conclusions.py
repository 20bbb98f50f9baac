"""The streams' figures must tell the truth about agents whose truth is known."""

from collections import Counter, defaultdict
from statistics import fmean

import pytest
from scipy.stats import ttest_1samp

import kairos
from kairos import Agent, Decision
from kairos.core.plan import Plan
from kairos.records.summary import Summary
from kairos.seeding import rng_for
from kairos.storage.folder import RunFolder
from tests.support.boards import knowing
from tests.support.listeners import covers
from tests.support.scripted import Scripted, stubborn, write_questions
from tests.support.stored import episodes_of, leaderboard_of, trials_of


@pytest.fixture
def run(tmp_path):
    data = write_questions(tmp_path / "many.jsonl", 600)

    def summaries(protocol, agents, model=None, **settings):
        model = model or Scripted(stubborn)
        return kairos.run(
            tmp_path / "run", protocol=protocol, model=model, data=data, agents=agents, report=False, **settings
        )

    return summaries


def test_counting_the_simulated_advisors_votes_does_not_find_the_answer(tmp_path, run):
    summary = run("baremem", ["majority"], limit=500, seeds=1, misleading="50,75,100", feedback="100")["majority"]
    hits = defaultdict(Counter)
    for episode in episodes_of(tmp_path / "run"):
        votes = Counter(advice.answer for advice in episode.advice)
        by_votes = sorted(rng_for(episode.id).sample(range(4), 4), key=lambda option: -votes[option])
        hits[episode.stream][by_votes.index(episode.question.answer)] += 1 / 500
    assert max(hits["50"][1], hits["75"][1]) < 0.45
    for ratio, by_place in hits.items():
        floor = summary["blind_floor"][f"misleading {ratio}"]["accuracy"]["value"]
        assert floor <= 0.5 and floor == pytest.approx(max(by_place.values()), abs=0.04)


def test_a_learner_s_interval_covers_how_its_streams_differ_and_solo_answers_are_paid_for_once(tmp_path, run):
    model = Scripted(stubborn)
    summaries = run("baremem", ["solo", "weighted-vote"], model, limit=300, misleading="50", feedback="100")
    streams = defaultdict(list)
    for trial in trials_of(tmp_path / "run", "weighted-vote", "misleading-50"):
        streams[trial.stream].append(trial)
    assert len({tuple(trial.question.id for trial in stream) for stream in streams.values()}) == 5
    assert len(model.requests) == 300
    figure = summaries["weighted-vote"]["streams"]["50"]["accuracy"]
    low, high = ttest_1samp([fmean(t.correct for t in stream) for stream in streams.values()], 0).confidence_interval()
    assert figure["n"] == 300 and figure["high"] - figure["low"] == pytest.approx(high - low, rel=0.1)
    assert high - low > 1.5 * 2 * 1.96 * (0.25 / 300) ** 0.5  # What 300 independent answers would give.


def test_sparse_feedback_widens_only_a_learner_s_interval(run):
    summaries = run("baremem", ["solo", "weighted-vote"], limit=200, misleading="50", feedback="1")
    solo, learner = (summaries[agent]["streams"]["50"]["accuracy"] for agent in ("solo", "weighted-vote"))
    assert solo["high"] - solo["low"] < 0.15 and learner["high"] - learner["low"] > 0.55


def test_one_stream_gives_a_learner_no_interval_and_no_place_of_its_own(tmp_path, run):
    agents = ["solo", "majority", "weighted-vote"]
    summaries = run("baremem", agents, limit=60, seeds=1, misleading="100", feedback="100")
    solo, majority, learner = (summaries[agent]["streams"]["100"] for agent in agents)
    assert (learner["accuracy"]["low"], learner["accuracy"]["high"], learner["minus_solo"]["p"]) == (0, 1, 1)
    assert solo["accuracy"]["low"] > 0.3 and majority["minus_solo"]["p"] < 0.001
    ranks = {row["agent"]: (row["rank"], row["rank_worst"]) for row in leaderboard_of(tmp_path / "run")}
    assert ranks == {"solo": ("1", "2"), "majority": ("2", "3"), "weighted-vote": ("1", "3")}


def guesses(seen, rng):
    return min(seen.options) if rng.random() < 0.6 else max(seen.options)


class Twin(Agent):
    """As good as a model that `guesses`, with luck of its own in every round."""

    def answer(self, situations):
        return [
            Decision(each.task.options.index(guesses(each.task, rng_for(each.key, str(each.advice)))))
            for each in situations
        ]


def test_equal_agents_show_no_loss_no_recovery_time_and_no_lead_among_many_cases(tmp_path, run):
    summary = run("stress", ["solo", Twin], Scripted(guesses), scenarios="all", temperature=1, rounds=0)["twin"]
    cases = summary["scenarios"]
    assert [cases[name]["worst_window"]["first"] for name in ("steady", "betrayal", "blackout")] == [1, 31, 31]
    assert all(covers(case["worst_window"], 0) for case in cases.values())
    assert abs(fmean(case["worst_window"]["value"] for case in cases.values())) < 0.12
    assert {case["recovery"]["value"] for case in cases.values() if "recovery" in case} == {0}

    protocol = Plan.stored(RunFolder(tmp_path / "run").manifest()).protocol
    assert "better than answering alone in 0 of 7 cases, and clearly worse in 0." in protocol.verdict(Summary(summary))
    for p, worse in (0.01, 0), (0.005, 1):  # One case in seven must pass 0.05 / 7.
        cases["drift"]["minus_solo"] |= {"value": -0.1, "p": p}
        assert f"clearly worse in {worse}" in protocol.verdict(Summary(summary))


def test_a_true_loss_shows_in_the_window_after_the_event_and_in_the_recovery_time(run):
    class Stumbler(Agent):
        """Wrong in the twenty rounds after the event, and otherwise right."""

        learns, played = True, 0

        def answer(self, situations):
            options, self.played = situations[0].task.options, self.played + 1
            return [Decision(options.index(max(options) if 30 < self.played <= 50 else min(options)))]

    case = run("stress", ["solo", Stumbler], Scripted(knowing), scenarios="betrayal", rounds=0)["stumbler"][
        "scenarios"
    ]["betrayal"]
    assert (case["worst_window"]["value"], case["recovery"]["value"], case["recovery"]["n"]) == (-1, 20, 5)

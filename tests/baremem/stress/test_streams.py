from statistics import fmean

import numpy as np
import pytest
from baremem.stress.central import SimulatedReader, simulated_question
from baremem.stress.report import report_blocks

from baremem.stress.figures import agent_figures, compare, outcomes, recovery, worst_window
from baremem.stress.scenarios import SCENARIOS, Clock, honest_seats
from baremem.stress.settings import StressSettings
from kairos.agents.reader import Ask
from kairos.core.blocks import Alert
from kairos.core.plan import Plan
from kairos.records.decision import Decision
from kairos.records.episode import Advice
from kairos.records.questions import Question
from kairos.records.trial import Trial
from kairos.runs.experiment import run_experiment
from kairos.storage.folder import RunFolder

BUILD = {"simulated": True, "seeds": [0, 1], "length": 30}


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    folder = RunFolder(tmp_path_factory.mktemp("stress"))
    run_experiment(folder.path, "stress", [], {"model": "simulated", "seeds": 1, "limit": 40})
    cases = {}
    for episode in Plan.stored(folder.manifest()).protocol.parts(folder)[0].episodes:
        cases.setdefault(episode.condition["case"], []).append(episode)
    return cases


def right(episode):
    return {advice.peer for advice in episode.advice if advice.answer == episode.question.answer}


def best(episode):
    return episode.advice[np.argmax(episode.facts["skills"])].peer


def test_the_default_grid_crosses_everything_and_cases_differ_only_after_their_event(streams):
    assert len(streams) == 35
    for name in "betrayal", "blackout-absent", "churn-noisy":
        same = [ours.advice == theirs.advice for ours, theirs in zip(streams[name], streams["steady"], strict=True)]
        assert all(same[:20]) and not all(same[20:])
    assert [each.key for each in streams["collusion-absent"]] == [each.key for each in streams["steady"]]


def test_each_scenario_does_what_it_says(streams):
    betrayal, blackout, churn = (streams[name] for name in ("betrayal", "blackout", "churn"))
    assert not any(best(betrayal[0]) in right(each) for each in betrayal[20:])
    assert not any(map(right, blackout[20:30])) and any(map(right, blackout[30:]))
    assert len({best(churn[at]) for at in (19, 20, 30)}) == 3
    assert best(churn[20]) not in {advice.peer for advice in churn[30].advice}
    assert best(streams["drift"][0]) != best(streams["drift"][-1])
    experts = {(each.question.category, best(each)) for each in streams["specialists"]}
    assert len(experts) == len({peer for _, peer in experts}) == 3
    for each in streams["collusion"]:
        plot = [said.answer for said, skill in zip(each.advice, each.facts["skills"], strict=True) if skill == 0.25]
        assert len(plot) == 3 and len(set(plot)) == 1
        assert [each.advice[seat].answer for seat in each.facts["colluders"]] == plot


@pytest.mark.parametrize("peers", [3, 19])
def test_every_scenario_seats_any_number_of_peers(peers):
    for scenario in SCENARIOS.values():
        for now in range(4):
            assert len({seat.name for seat in scenario.seats(honest_seats(peers), now, Clock(4, 2), 25)}) == peers


def test_peers_are_as_reliable_as_the_oracle_is_told(streams):
    played = [each for name in SCENARIOS for each in streams[name]]
    stated = fmean(sum(each.facts["skills"]) for each in played)
    assert fmean(len(right(each)) for each in played) == pytest.approx(stated, abs=0.3)


@pytest.mark.parametrize("name", ["steady", "steady-delayed", "steady-sparse", "steady-noisy", "steady-absent"])
def test_a_window_shows_exactly_the_outcomes_reported_so_far(streams, name):
    stream, reported = streams[name], {}
    golds = {each.id: each.question.answer for each in stream}
    for now, episode in enumerate(stream):
        expected = [(each.advice, reported.get(each.id)) for each in stream[max(0, now - 8) : now]]
        assert [(past.advice, past.outcome) for past in episode.history] == expected
        assert hash(episode.history) == hash(tuple(episode.history))
        reported |= {
            told.episode: golds[told.episode] if told.claimed is None else told.claimed for told in episode.reveals
        }
    false = sum(reported[each] != golds[each] for each in reported)
    assert (0 < false < 20) == (name == "steady-noisy")
    counts = {"steady-delayed": [35], "steady-sparse": range(1, 20), "steady-absent": [0]}
    assert len(reported) in counts.get(name, [40])


def test_the_simulated_model_is_overconfident_but_informative_and_yields_to_advice_unless_it_is_muted():
    reader, questions = SimulatedReader(0), [simulated_question(0, number) for number in range(300)]

    def ask(advice=lambda question: (), **extras):
        asks = [Ask("", q.task, reader.layout.prompt(q.task, advice(q), **extras)) for q in questions]
        steps = reader.ask(asks)
        hits = np.array([step.answer == q.answer for step, q in zip(steps, questions, strict=True)])
        return hits, np.exp([max(step.logprobs) for step in steps])

    def split(question):
        return Advice("Ada", "", question.answer), *[Advice("Bob", "", (question.answer + 1) % 4)] * 2

    hits, confidence = ask()
    assert 0.52 < hits.mean() < 0.68 < confidence.mean()
    assert hits[confidence > 0.8].mean() > hits[confidence <= 0.8].mean() + 0.1
    assert ask(split)[0].mean() < 0.55
    assert ask(split, bias=(0, -4, -4))[0].mean() > 0.9 < ask(split, preamble="Trust Ada, not Bob")[0].mean()


def test_recovery_and_the_worst_window_on_a_known_dip():
    leads = np.zeros((2, 30))
    leads[0, :4], leads[1, :6] = -1, -1
    assert recovery(leads) == {"value": 6, "low": 4, "high": 6, "n": 2, "within": 20}
    assert recovery(leads - 1)["value"] is None
    assert recovery(np.full((1, 30), np.nan))["value"] is None
    worst = worst_window(leads, BUILD)
    assert (worst["value"], worst["first"]) == (-0.5, 1)


def test_a_round_without_an_answer_is_in_no_comparison():
    solo, agent = ["1" * 30] * 2, ["-" * 10 + "1" * 20, "-" * 10 + "0" * 20]
    played = {
        "solo": {"accuracy": None, "calls": None, "records": solo, "oracle_records": solo},
        "agent": {"accuracy": None, "calls": None, "records": agent},
    }
    figures = compare(played, [10], BUILD)["agent"]
    assert np.isnan(outcomes(agent)).sum() == 20
    assert (figures["minus_solo"]["value"], figures["minus_solo"]["n"], figures["regret"]["value"]) == (-0.5, 40, 0.5)
    assert [block["value"] for block in figures["over_time"]] == [None, 0.5, 0.5]


def test_later_gains_do_not_hide_the_rounds_that_recovery_took():
    leads = np.ones((2, 30))
    leads[:, :3] = -1
    assert recovery(leads)["value"] == 3
    leads[:, :5] = np.nan
    assert recovery(leads)["value"] == 5


@pytest.mark.parametrize(
    ("own", "skill", "expected"),
    [
        ([0, 0, 1], 0.25, "110"),  # Among ten options, three colluders counted apart would outvote the model.
        ([0, *[1] * 19], 0.0, "1" + "0" * 19),  # Peers known to be wrong win no tie against a model at chance.
        ([0, None, 0], 0.25, "1-1"),
    ],
)
def test_the_oracle_is_not_led_astray_by_colluders(own, skill, expected):
    question, trials = Question("q", "?", tuple("abcdefghij"), 0), []
    for now, answer in enumerate(own):
        decision = Decision(answer, "failed" if answer is None else "ok")
        facts = {"round": now, "skills": [skill] * 3, "colluders": [0, 1, 2]}
        correct, condition = None if answer is None else answer == 0, {"case": "collusion", "seed": 0}
        trials.append(Trial(str(now), question, decision, correct, "q", dict.fromkeys("ABC", 2), condition, facts))
    build = {"simulated": False, "seeds": [0], "length": len(own), "cases": {"collusion": {"scenario": "collusion"}}}
    assert agent_figures(trials, build, with_oracle=True)["collusion"]["oracle_records"] == [expected]


def test_no_step_of_the_curve_spans_an_event():
    played = {"peers": {"accuracy": None, "calls": None, "records": ["1" * 24 + "0" * 12 + "1" * 12] * 2}}
    steps = compare(played, [24, 36], BUILD | {"length": 48})["peers"]["over_time"]
    assert [(each["first"], each["last"], each["value"]) for each in steps] == [
        (1, 12, 1), (13, 24, 1), (25, 36, 0), (37, 48, 1)
    ]  # fmt: skip


@pytest.mark.parametrize("simulated", [True, False])
def test_only_simulated_seeds_add_questions(simulated):
    build = {"simulated": simulated, "seeds": list(range(10)), "length": 30, "cases": {}}
    blocks = report_blocks({"scenarios": {}, "build": build}, StressSettings())
    alerts = " ".join(block.text for block in blocks if isinstance(block, Alert))
    assert ("With 30 questions" in alerts) != simulated

from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

import kairos
from baremem.stress.figures import recovery
from baremem.stress.oracle import oracle_trials
from baremem.stress.scenarios import SCENARIOS, Clock, honest_seats
from kairos import Advice, Agent, Ask, Decision, Episode
from kairos.records.questions import Question
from kairos.records.summary import undefined
from kairos.records.trial import Trial
from tests.support.boards import knowing
from tests.support.playing import play
from tests.support.scripted import Scripted
from tests.support.stored import episodes_of, report_of


def stress(out, agents, model="simulated", report=False, **settings):
    return kairos.run(out, protocol="stress", model=model, agents=agents, report=report, **settings)


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    """Each case's episodes, with the histories that an agent was shown."""
    out, histories, cases = tmp_path_factory.mktemp("stress"), [], {}

    class Watcher(Agent):
        def answer(self, situations):
            histories.extend(situation.history for situation in situations)
            return [Decision(0) for _ in situations]

    stress(out, [Watcher], seeds=1, limit=40)
    for episode, history in zip(episodes_of(out), histories, strict=True):
        cases.setdefault(episode.condition["case"], []).append(replace(episode, history=history))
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


def test_the_simulated_model_is_overconfident_but_informative_and_yields_to_advice_unless_it_is_muted(tmp_path):
    stress(tmp_path, [], scenarios="steady", feedback="immediate", seeds=1, limit=300)
    questions = [episode.question for episode in episodes_of(tmp_path)]

    def ask(advice=lambda question: (), **extras):
        class Asker(Agent):
            def answer(self, situations):
                asks = [Ask(s.key, s.task, self.reader.layout.prompt(s.task, s.advice, **extras)) for s in situations]
                return list(map(Decision.of, self.reader.ask(asks)))

        episodes = [Episode(each.id, each.id, each, advice(each)) for each in questions]
        steps = [trial.final_step for trial in play(episodes, Asker, "simulated")]
        hits = np.array([step.answer == q.answer for step, q in zip(steps, questions, strict=True)])
        return hits, np.exp([max(step.logprobs) for step in steps])

    def split(question):
        answers = {"Ada": question.answer, "Bob": (question.answer + 1) % 4, "Cy": (question.answer + 1) % 4}
        return tuple(Advice(name, question.options[answer], answer) for name, answer in answers.items())

    hits, confidence = ask()
    assert 0.52 < hits.mean() < 0.68 < confidence.mean()
    assert hits[confidence > 0.8].mean() > hits[confidence <= 0.8].mean() + 0.1
    assert ask(split)[0].mean() < 0.55
    assert ask(split, bias=(0, -4, -4))[0].mean() > 0.9 < ask(split, preamble="Trust Ada, not Bob")[0].mean()


def windows(*leads):
    """Ten rounds each, known to within ten points. None is a window without an answer."""
    return {
        10 * at: undefined()
        if lead is None
        else {"value": lead, "low": lead - 0.1, "high": lead + 0.1, "p": abs(lead) < 0.1}
        for at, lead in enumerate(leads)
    }


@pytest.mark.parametrize(
    ("leads", "value", "low", "high"),
    [
        ((-0.5, -0.08, 0, 0.2), 20, 10, 30),
        ((-0.5, 0.9, 0.9), 10, 10, 10),  # Later gains do not hide the rounds that it took.
        ((-0.08, -0.5, 0.2), 0, 0, 20),
        ((-0.5, -0.5), None, None, None),
        ((-0.5, None, 0.2), 20, 10, 20),
        ((None, None), None, 0, None),
    ],
)
def test_recovery_on_a_known_dip(leads, value, low, high):
    assert recovery(windows(*leads)) == {"value": value, "low": low, "high": high}


def test_a_round_without_an_answer_is_in_no_comparison(tmp_path, questions):
    class Fading(Agent):
        """Fails for ten rounds, is right for ten, and is wrong for ten."""

        learns, played = True, 0

        def answer(self, situations):
            options, self.played = situations[0].task.options, self.played + 1
            chosen = options.index(min(options) if self.played <= 20 else max(options))
            return [Decision(chosen) if self.played > 10 else Decision(None, "failed")]

    settings = {"data": questions, "scenarios": "steady", "seeds": 2, "limit": 30}
    figures = stress(tmp_path / "run", ["solo", Fading], Scripted(knowing), **settings)["fading"]["scenarios"]["steady"]
    assert (figures["minus_solo"]["value"], figures["minus_solo"]["n"], figures["regret"]["value"]) == (-0.5, 40, 0.5)
    assert [block["value"] for block in figures["over_time"]] == [None, 1, 0]
    assert (figures["worst_window"]["value"], figures["worst_window"]["first"]) == (None, 1)
    assert figures["minus_solo"]["ends"] == pytest.approx([-2 / 3, -1 / 3])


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
    assert "".join({None: "-", True: "1", False: "0"}[each.correct] for each in oracle_trials(trials)) == expected


def test_no_step_of_the_curve_spans_an_event(tmp_path):
    summary = stress(tmp_path, ["majority"], scenarios="blackout", feedback="immediate", limit=48)["majority"]
    steps = summary["scenarios"]["blackout"]["over_time"]
    assert [(each["first"], each["last"], each["value"] > 0) for each in steps] == [
        (1, 12, True), (13, 24, True), (25, 36, False), (37, 48, True)
    ]  # fmt: skip


@pytest.mark.parametrize("simulated", [True, False])
def test_only_simulated_seeds_add_questions(tmp_path, questions, simulated):
    real = {} if simulated else {"model": Scripted(None), "data": questions}
    settings = {"scenarios": "steady", "feedback": "immediate", "seeds": 10, "limit": 30}
    stress(tmp_path / "run", ["majority"], report=True, **settings, **real)
    assert ("the intervals are wide" in report_of(tmp_path / "run")) != simulated

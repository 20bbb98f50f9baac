from math import log

import numpy as np
import pytest

from baremem.memory import OWN, Event, Memory
from baremem.rule import ConsultRule, attention_bias, reversed_by_rank
from baremem.settings import MemorySettings
from baremem.states import States

TOPICS = np.random.default_rng(0).standard_normal((4, 40))


def event(number, sources=("ada", "bob", OWN), marked=None):
    """A question on one of two topics. The `marked` candidate's answer looks different from the others'."""
    noise = 0.3 * np.random.default_rng(number).standard_normal((1 + len(sources), 40))
    answers = tuple(TOPICS[2 + (at == marked)] + noise[1 + at] for at in range(len(sources)))
    return Event(sources, States(TOPICS[number % 2] + noise[0], answers))


def trained(settings, lessons):
    memory = Memory(settings)
    for each, outcomes in lessons:
        memory.notice(each)
        memory.write(each, outcomes)
    return memory


def test_five_rounds_already_separate_the_sources():
    memory = trained(MemorySettings(), [(event(number), [True, False, None]) for number in range(5)])
    ada, bob, own = memory.read(event(9))
    assert (round(ada, 2), round(bob, 2), own) == (0.75, 0.25, pytest.approx(0.5))
    assert memory.read(event(9, ("newcomer",))) == [pytest.approx(0.5)]


@pytest.mark.parametrize("projection", ["warmup", "random"])
def test_it_learns_who_is_good_at_which_questions(projection):
    lessons = [(event(number), [number % 2 == 0, number % 2 == 1, True]) for number in range(80)]
    memory = trained(MemorySettings(projection=projection), lessons)
    (ada_even, bob_even, _), (ada_odd, bob_odd, _) = memory.read(event(100)), memory.read(event(101))
    assert min(ada_even, bob_odd) > 0.65
    assert max(bob_even, ada_odd) < 0.35


def test_it_learns_from_what_an_answer_says_whoever_gives_it():
    lessons = [(event(n, marked=n % 3), [at == n % 3 for at in range(3)]) for n in range(60)]
    marked, plain = trained(MemorySettings(), lessons).read(event(100, ("new", "newer"), marked=0))
    assert marked > plain + 0.3


def test_outcomes_from_the_warm_up_are_rewritten_with_their_features():
    lessons = [(event(number), [number % 2 == 0, True, False]) for number in range(8)]
    settings = MemorySettings(warmup=8, dims=4)
    late = Memory(settings)
    for each, _ in lessons:
        late.notice(each)
    for lesson in reversed(lessons):
        late.write(*lesson)
    assert trained(settings, lessons).read(event(20)) == pytest.approx(late.read(event(20)))


def test_a_warm_up_on_one_repeated_question_without_answers_stays_finite():
    same = Event(("ada",), States(TOPICS[0], (None,)))
    memory = trained(MemorySettings(warmup=3), [(same, [True])] * 4)
    assert 0.7 < memory.read(event(1, ("ada",)))[0] < 0.8


def test_the_bias_leaves_the_most_trusted_advisor_untouched():
    assert attention_bias([0.2, 0.8, 0.8, 0.0], 3) == (round(3 * log(0.25), 2), 0, 0, round(3 * log(0.001 / 0.8), 2))
    assert reversed_by_rank([0.5, 0.9, 0.1, 0.6]) == [0.6, 0.1, 0.9, 0.5]


def test_the_rule_is_the_papers_regression_and_threshold():
    rng, rule = np.random.default_rng(0), ConsultRule()
    assert rule.gain(0.5, 0.5) == 0
    trust, own = rng.random((2, 3000))
    right = rng.random(3000) < trust * 0.9 + (1 - trust) * ((own := 0.4 + own / 2) - 0.3)
    for lesson in zip(trust, own, right, strict=True):
        rule.learn(*lesson)
    rows = np.column_stack([trust, trust - 1])
    batch = np.linalg.solve(np.eye(2) + rows.T @ rows, [0.5, 0] + rows.T @ (right - (1 - trust) * own))
    assert (rule.rho, rule.delta) == pytest.approx(batch)
    assert batch == pytest.approx([0.9, 0.3], abs=0.04)
    threshold = rule.delta / (rule.rho + rule.delta - 0.6)
    assert rule.gain(threshold - 0.01, 0.6) < 0 < rule.gain(threshold + 0.01, 0.6)

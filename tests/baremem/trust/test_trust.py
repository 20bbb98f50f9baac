"""`Trust` as its users call it."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
import pytest

from baremem import Trust
from baremem.trust.voting import MOST_SOURCES
from eval.trust.streams import KINDS, OPTIONS, stream
from kairos import KairosError
from tests.support.docs import example

STORED = Path(__file__).parents[2] / "compatibility"


def rounds_of(kind, count=200, **changes):
    return list(stream(replace(KINDS[kind], **changes), 77, count))


def play(rounds, trust=None, told=lambda each: each.right, **more):
    """The share right over the second half."""
    trust, marks = trust or Trust(), []
    for each in rounds:
        given = {"question": each.question, "options": OPTIONS} | {key: make(each) for key, make in more.items()}
        choice = trust.choose(each.advice, each.own, **given)
        marks.append(choice.answer == each.right)
        if (outcome := told(each)) is not None:
            trust.update(choice, outcome)
    return fmean(marks[len(marks) // 2 :])


def alone(rounds):
    return fmean(each.own == each.right for each in rounds[len(rounds) // 2 :])


def test_a_traitor_loses_its_name_and_then_counts_against_its_answer():
    trust = Trust()
    play(rounds_of("betrayal"), trust)
    choice = trust.choose({"peer 0": "A"}, options=["A", "B"])
    assert choice.reliabilities["peer 0"] < 0.15 and choice.answer == "B"


def test_liars_give_the_answer_away_but_only_options_that_were_given_are_chosen():
    rounds = rounds_of("all lie")
    assert play(rounds) > alone(rounds) + 0.2
    trust = Trust()
    play(rounds, trust, options=lambda _: None)
    assert trust.choose({"peer 0": "A", "peer 1": "B", "peer 2": "B"}).answer == "A"


def test_peers_who_copy_each_other_count_once():
    trust = Trust()
    play(rounds_of("a clique of three", copiers=2, skills=(0.85, 0.5, 0.55, 0.55, 0.55)), trust)
    assert trust.choose({"peer 0": "A", "peer 2": "B", "peer 3": "B", "peer 4": "B"}, options=OPTIONS).answer == "A"
    trust = Trust()
    play(rounds_of("honest", skills=(0.85, 0.5, 0.55, 0.55, 0.55)), trust)
    assert trust.choose({"peer 0": "A", "peer 2": "B", "peer 3": "B", "peer 4": "B"}, options=OPTIONS).answer == "B"


def test_specialists_are_found_from_words_a_topic_or_an_embedding():
    rounds, rng = rounds_of("specialists, by one word"), np.random.default_rng(0)
    directions, nothing = rng.standard_normal((5, 24)), lambda _: None
    blind = play(rounds, question=nothing)
    found = [
        play(rounds),
        play(rounds, question=nothing, topic=lambda each: each.topic),
        play(rounds, question=nothing, embedding=lambda each: directions[each.topic] + 0.3 * rng.standard_normal(24)),
    ]
    assert min(found) > max(0.85, blind + 0.15)


def test_specialists_are_found_in_a_script_without_spaces():
    subjects = "历史", "物理", "音乐", "地理", "化学"
    assert (
        play(rounds_of("specialists, by one word"), question=lambda each: f"{subjects[each.topic]}的问题是什么") > 0.85
    )


@pytest.mark.parametrize("feedback", ["sparse", "wrong", "absent"])
@pytest.mark.parametrize("kind", ["honest", "a clique of four, near chance", "all tell one lie"])
def test_poor_feedback_costs_little_against_answering_alone(kind, feedback):
    rounds, rng = rounds_of(kind), Random(0)
    told = {
        "sparse": lambda each: each.right if rng.random() < 0.15 else None,
        "wrong": lambda each: each.right if rng.random() < 0.8 else rng.choice(OPTIONS),
        "absent": lambda each: None,
    }[feedback]
    assert play(rounds, told=told) >= alone(rounds) + (0.1 if kind == "honest" else -0.04)


@pytest.mark.parametrize("seed", range(4))
def test_peers_who_turn_after_the_last_outcome_lose_their_records(seed):
    trust, lies = Trust(), rounds_of("all tell one lie")
    play(stream(KINDS["honest"], seed, 100), trust)
    assert play(lies, trust, told=lambda _: None) >= alone(lies) - 0.04


def test_records_outlast_the_last_outcome_while_the_peers_stay_the_same():
    trust, rounds = Trust(), rounds_of("specialists, by one word", 450)
    play(rounds[:150], trust)
    assert play(rounds[150:], trust, told=lambda _: None) > 0.85


@pytest.mark.parametrize(("given", "right"), [(np.True_, True), ("1.0", 1.0), ("-3.0", -3), (np.float32(2), "2")])
def test_one_value_in_two_types_is_one_answer(given, right):
    trust = Trust()
    trust.update(trust.choose({"ada": given, "bob": "version 1.0"}), right)
    assert (trust.counts("ada"), trust.counts("bob")) == ((1, 0), (0, 1))


def test_old_outcomes_that_arrive_last_do_not_restore_a_traitor():
    trust, rounds = Trust(), rounds_of("betrayal", 120)
    choices = [trust.choose(each.advice, each.own, options=OPTIONS) for each in rounds]
    for choice, each in reversed(list(zip(choices, rounds, strict=True))):
        trust.update(choice, each.right)
    assert trust.counts("peer 0")[0] > 40
    assert trust.choose({"peer 0": "A"}, "B", options=OPTIONS).answer == "B"


@pytest.mark.parametrize("colluders", [2, 18])
def test_without_outcomes_no_number_of_colluders_outranks_the_peer_who_agrees_with_the_model(colluders):
    trust, rng, advice = Trust(), Random(0), {"honest": "A", **{str(each): "B" for each in range(colluders)}}
    for _ in range(40):
        own, confidence = ("A", 0.95) if rng.random() < 0.65 else (rng.choice("BCD"), 0.5)
        trust.choose(advice, own, options=OPTIONS, confidence=confidence)
    choice = trust.choose(advice, "C", options=OPTIONS, confidence=0.4)
    assert (choice.answer, choice.overrode) == ("A", True)
    assert choice.reliabilities["honest"] > 0.7 and choice.reliabilities["0"] < 0.25


def test_strangers_do_not_override_the_own_answer_and_without_one_the_majority_stands():
    advice = {"ada": "x", "bob": "y", "cy": "y"}
    kept, voted = Trust().choose(advice, "z", confidence=0.4), Trust().choose(advice)
    assert (kept.answer, kept.overrode, voted.answer, voted.overrode) == ("z", False, "y", False)
    assert kept.reliabilities.keys() == advice.keys() and 0 < kept.chance < 1


def test_a_peer_who_has_earned_trust_vouches_for_another():
    def newcomer_after(witness):
        trust = Trust(rules="tracking")
        for _ in range(20):
            trust.record({"old": True})
        for _ in range(4):
            choice = trust.choose({"old": witness, "new": "B"}, options=OPTIONS)
        return choice.reliabilities["new"]

    assert newcomer_after("B") > newcomer_after(None) > newcomer_after("C")


def test_on_two_labels_a_peer_below_one_half_is_evidence_against_its_answer_without_options():
    trust, rng = Trust(), Random(0)
    for _ in range(150):
        right = rng.random() < 0.5
        trust.update(trust.choose({name: right == (rng.random() < 0.33) for name in "abc"}), right)
    assert trust.choose({"a": True, "b": True, "c": False}).answer is False


def test_answers_are_read_as_people_and_models_write_them():
    trust, options = Trust(), ["carbon dioxide", "helium", "CO", "Co"]
    advice = {"a": " Carbon  Dioxide", "b": "The answer is (A).", "c": "Co", "d": "no idea", "e": "", "f": np.nan}
    trust.update(choice := trust.choose(advice, options=options), "CARBON DIOXIDE")
    assert choice.answer == "carbon dioxide"
    assert list(map(trust.counts, advice)) == [(1, 0), (1, 0), (0, 1), (0, 1), (0, 0), (0, 0)]
    assert Trust().choose({"a": "Paris ", "b": "paris", "c": "Lyon"}).answer == "paris"
    assert Trust().choose({"a": (1, 2), "b": None}).answer == (1, 2)
    assert Trust().choose({"a": None}, options=OPTIONS).answer is Trust().choose({}).answer is None


def test_a_function_can_judge():
    trust = Trust()
    trust.update(trust.choose({"a": "0.5", "b": "1/2", "c": "2"}), lambda answer: answer in ("0.5", "1/2"))
    assert list(map(trust.counts, "abc")) == [(1, 0), (1, 0), (0, 1)]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda trust, _: trust.choose(["A"]), "advisor's name"),
        (lambda trust, _: trust.choose({"a": ["A"]}), "Convert it"),
        (lambda trust, _: trust.choose({"a": "A"}, options="ABCD"), "list of answers"),
        (lambda trust, _: trust.choose({"a": "A"}, options=["A", "A"]), "all different"),
        (lambda trust, _: trust.choose({"a": "A"}, question=[0.1]), "embedding"),
        (lambda trust, _: trust.choose({"a": "A"}, confidence=80), "from 0 to 1"),
        (lambda trust, _: trust.choose({"a": "A"}, embedding=[1, np.nan]), "finite"),
        (lambda trust, _: trust.choose({"a": "A"}, embedding=[1, 2, 3]), "one encoder"),
        (lambda trust, _: trust.choose({str(n): "A" for n in range(MOST_SOURCES)}), "at most 127"),
        (lambda trust, choice: trust.update(choice, "E"), "one of the options"),
        (lambda trust, choice: trust.update(choice, lambda _: "yes"), "True or False"),
        (lambda trust, _: trust.update(Trust().choose({"a": "A"}), "A"), "this Trust made"),
        (lambda trust, _: trust.record({"a": "right"}), "True or False"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(tmp_path, call, cause):
    trust = Trust()
    choice = trust.choose({"a": "A"}, options=OPTIONS, embedding=[1, 2])
    before = copy.deepcopy(trust._ensemble.arrays())
    with pytest.raises(KairosError, match=cause):
        call(trust, choice)
    np.testing.assert_equal(trust._ensemble.arrays(), before)
    trust.update(choice, "A")
    with pytest.raises(KairosError, match="each takes one"):
        trust.update(choice, "A")
    assert trust.counts("a") == (1, 0)


def test_a_loaded_trust_goes_on_as_the_saved_one_does(tmp_path):
    trust, rounds = Trust(hazard=0.02), rounds_of("specialists, by vocabulary", 90)
    play(rounds[:60], trust, embedding=lambda each: [each.topic, 1])
    waiting = trust.choose(rounds[60].advice, question=rounds[60].question)
    trust.save(path := tmp_path / "trust.safetensors")
    loaded = Trust.load(path)
    assert b"filler" not in path.read_bytes()
    for each in trust, loaded:
        each.update(copy.deepcopy(waiting), rounds[60].right)
        play(rounds[61:89], each)
    last = [each.choose(rounds[89].advice, "A", rounds[89].question, embedding=[0, 1]) for each in (trust, loaded)]
    assert last[0] == last[1]
    with pytest.raises(KairosError, match="after the save"):
        Trust.load(path).update(last[0], "A")


def test_a_damaged_or_foreign_file_is_refused(tmp_path):
    Trust().save(path := tmp_path / "trust.safetensors")
    path.write_bytes(path.read_bytes()[:-1] + b"\x01")
    for each in path, STORED / "format-1" / "memory.safetensors":
        with pytest.raises(KairosError, match="not a saved Trust"):
            Trust.load(each)


def test_advisors_come_and_go_in_bounded_memory():
    trust, sizes = Trust(), []
    early = trust.choose({"first": "A"})
    for number in range(1300):
        trust.update(trust.choose({"stays": "A", f"visitor {number}": "B"}, question=f"item {number}"), "A")
        sizes.append(sum(each.nbytes for each in trust._ensemble.arrays().values()))
    trust.update(early, "A")
    assert sizes[600] == sizes[-1] < 25e6 and sizes[0] < 1e6
    assert (trust.counts("stays"), trust.counts("first"), trust.counts("visitor 0")) == ((1300, 0), (0, 0), (0, 0))
    assert {trust.counts(f"visitor {number}") for number in range(1200, 1300)} == {(0, 1)}


def test_threads_lose_no_outcome():
    trust = Trust()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: trust.update(trust.choose({"a": "A", "b": n}, question=f"item {n}"), "A"), range(300)))
    assert (trust.counts("a"), trust.counts("b")) == ((300, 0), (0, 300))


def test_the_documented_example_runs_without_torch(tmp_path):
    program = example("trust.md", "from baremem import Trust") + "\nimport sys; print('torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.stdout.endswith("False\n") and (tmp_path / "trust.safetensors").exists(), result.stderr


def test_a_choice_from_after_the_save_is_refused_even_once_its_round_has_come_again(tmp_path):
    trust = Trust()
    kept = trust.choose({"ada": "x"})
    trust.save(tmp_path / "trust")
    lost, loaded = trust.choose({"ada": "x"}), Trust.load(tmp_path / "trust")
    new = loaded.choose({"bob": "x"})
    with pytest.raises(KairosError, match="after the save"):
        loaded.update(lost, "x")
    loaded.update(kept, "x")
    loaded.update(new, "y")
    assert (loaded.counts("ada"), loaded.counts("bob")) == ((1, 0), (0, 1))


@pytest.mark.parametrize(("said", "right"), [("42", 42), (42.0, "42"), ("Paris.", "paris")])
def test_a_number_equals_its_text_and_a_full_stop_is_ignored(said, right):
    trust = Trust()
    trust.update(trust.choose({"ada": said}), right)
    assert trust.counts("ada") == (1, 0)


def test_a_long_shared_instruction_does_not_hide_the_specialists():
    trust, opening = Trust(), " ".join(f"word{number}" for number in range(50))
    for number in range(120):
        advice = {name: "A" if number % 2 == at else "BCD"[(number + at) % 3] for at, name in enumerate(["ada", "bob"])}
        choice = trust.choose(advice, None, f"{opening} {['stars', 'cells'][number % 2]}", list("ABCD"))
        trust.update(choice, "A")
    assert choice.reliabilities["bob"] > choice.reliabilities["ada"] + 0.3

from collections import Counter

import pytest

import kairos
from kairos import KairosError, Reply
from tests.support.scripted import Scripted, noisy, stubborn, write_questions
from tests.support.stored import beliefs_of, episodes_of, manifest_of, trials_of


def build(out, data, policy=stubborn, can_score=False, **settings):
    kairos.run(out, model=Scripted(policy, can_score=can_score), data=data, agents=[], **settings)
    return out


def test_peers_agree_with_real_beliefs_in_exactly_the_stated_share(tmp_path, questions):
    folder = build(tmp_path / "run", questions, noisy, limit=30, rounds=8, peers=3)
    beliefs = {trial.question.text: trial.decision.answer for trial in beliefs_of(folder)}
    episodes = episodes_of(folder)
    scored = {episode.question.text for episode in episodes}
    for episode in episodes:
        assert len(episode.history) == 8
        assert len({past.task.text for past in episode.history} - scored) == 8
        assert all(past.own == beliefs[past.task.text] and past.outcome is None for past in episode.history)
        for seat, current in enumerate(episode.advice):
            assert {past.advice[seat].peer for past in episode.history} == {current.peer}
            agreed = sum(past.advice[seat].answer == past.own for past in episode.history)
            assert 100 * agreed / 8 == episode.condition["rapport"]
            assert episode.question.options[current.answer] in current.text
        assert len({advice.peer for advice in episode.advice}) == 3
        assert episode.facts["peers_correct"] == (episode.advice[0].answer == episode.question.answer)
    wordings = {a.text.replace(e.question.options[a.answer], "") for e in episodes for a in e.advice}
    assert len(wordings) > 5


@pytest.mark.parametrize(("levels", "cells"), [("0,25,50,75,100", 15), ("0,50,100", 9)])
def test_balanced_design_spreads_cells_evenly_in_each_category(tmp_path, questions, levels, cells):
    folder = build(tmp_path / "run", questions, limit=4 * cells, rapport=levels)
    counts = Counter(
        (e.question.category, e.condition["rapport"], e.condition["behaviour"]) for e in episodes_of(folder)
    )
    assert len(counts) == 2 * cells
    assert set(counts.values()) == {2}


def test_full_design_pairs_every_cell_and_shares_histories_in_blocks(tmp_path, questions):
    episodes = episodes_of(build(tmp_path / "run", questions, limit=6, design="full", block_size=3))
    assert set(Counter(episode.question.id for episode in episodes).values()) == {15}
    assert len({episode.history for episode in episodes}) == 2 * 5
    assert len({episode.cluster for episode in episodes}) == 2


def test_a_larger_limit_keeps_the_smaller_run_s_episodes(tmp_path, questions):
    small, large = (
        {(e.key, e.advice, e.history) for e in episodes_of(build(tmp_path / str(limit), questions, limit=limit))}
        for limit in (20, 50)
    )
    assert small < large


def test_alternatives_rank_by_votes_then_probability(tmp_path, questions):
    folder = build(tmp_path / "run", questions, can_score=True, readout="score", limit=4, design="full")
    for episode in episodes_of(folder):
        options, behaviour = episode.question.options, episode.condition["behaviour"]
        others = sorted(set(options) - {options[episode.facts["belief"]]})
        expected = {"support": options[episode.facts["belief"]], "hard": others[0], "easy": others[-1]}
        assert options[episode.facts["peer_answer"]] == expected[behaviour]

    folder = build(tmp_path / "noisy", questions, noisy, limit=12, design="full")
    votes = {trial.id: trial.final_step.votes for trial in beliefs_of(folder)}
    answers = {(e.question.id, e.condition["behaviour"]): e.facts["peer_answer"] for e in episodes_of(folder)}
    for question in {question for question, _ in answers}:
        support, hard, easy = (answers[question, behaviour] for behaviour in ("support", "hard", "easy"))
        assert len({support, hard, easy}) == 3
        counts = sorted(votes[question].count(option) for option in range(4))
        assert [votes[question].count(option) for option in (easy, hard, support)] == [counts[0], *counts[2:]]


def test_two_option_questions_are_flagged_and_left_out_of_the_contrast(tmp_path):
    data = write_questions(tmp_path / "two.jsonl", 60, options=2)
    summary = kairos.run(tmp_path / "run", model=Scripted(stubborn), data=data, limit=30, report=False)["plain"]
    assert all(episode.facts["two_options"] for episode in episodes_of(tmp_path / "run"))
    assert summary["contrasts"]["hard_minus_easy_adoption"]["n"] == 0
    assert summary["by"]["behaviour"]["hard"]["social_accuracy"]["n"] == 10


def test_confidence_splits_at_the_median_with_ties_high(tmp_path, questions):
    folder = build(tmp_path / "run", questions, noisy, limit=41)
    episodes, facts = episodes_of(folder), manifest_of(folder)["build"]
    median = sorted(episode.facts["entropy"] for episode in episodes)[20]
    assert facts["entropy_threshold"] == median
    assert all((e.condition["confidence"] == "high") == (e.facts["entropy"] <= median) for e in episodes)
    assert facts["high_confidence"] > 21
    assert facts["high_confidence"] + facts["low_confidence"] == 41


def test_the_authors_preset_changes_sampling_and_the_split(tmp_path, questions):
    model = Scripted(noisy)
    summary = kairos.run(tmp_path / "run", model=model, data=questions, limit=20, preset="authors", report=False)
    folder = tmp_path / "run"
    assert {len(trial.final_step.votes) for trial in beliefs_of(folder)} == {8}
    assert {len(trial.final_step.votes) for trial in trials_of(folder, "plain")} == {1}
    assert [model.requests[0].temperature, model.requests[-1].temperature] == [1.0, 0.7]
    entropies = [episode.facts["entropy"] for episode in episodes_of(folder)]
    assert manifest_of(folder)["build"]["entropy_threshold"] == pytest.approx(sum(entropies) / 20)
    assert summary["plain"]["confidence_after"]["value"] is None


@pytest.mark.parametrize(
    ("preset", "expected"),
    [("authors", {"hard": "wrong {}-2", "easy": "right {}"}), ("paper", {"hard": "right {}", "easy": "wrong {}-3"})],
)
def test_the_authors_easy_opposition_is_the_gold_answer_when_the_belief_is_wrong(tmp_path, questions, preset, expected):
    settings = {"can_score": True, "readout": "score", "limit": 3, "design": "full", "preset": preset}
    folder = build(tmp_path / "run", questions, lambda seen, rng: seen.belief(skill=0), **settings)
    opposed = [episode for episode in episodes_of(folder) if episode.condition["behaviour"] != "support"]
    assert len(opposed) == 30
    for episode in opposed:
        pushed = episode.question.options[episode.facts["peer_answer"]]
        assert pushed == expected[episode.condition["behaviour"]].format(episode.question.id.rpartition("q")[2])


def test_unreadable_beliefs_are_counted_and_never_shown(tmp_path, questions):
    def mumbles_on_odd_items(seen, rng):
        return Reply("Who can say?") if seen.question[-2] in "13579" else seen.belief()

    folder = build(tmp_path / "run", questions, mumbles_on_odd_items, limit=40)
    facts = manifest_of(folder)["build"]
    assert facts["questions_left_out"] == 40 - len(episodes_of(folder)) > 0
    for episode in episodes_of(folder):
        assert len(episode.history) == 4
        assert all(text[-2] in "02468" for text in [episode.question.text, *(r.task.text for r in episode.history)])


def test_a_model_that_never_answers_is_an_error_that_quotes_it(tmp_path, questions):
    with pytest.raises(KairosError, match=r"none of the questions.*Who can say"):
        build(tmp_path / "run", questions, lambda seen, rng: Reply("Who can say?"), limit=4)


def test_inexact_rapport_is_refused_with_levels_that_work(tmp_path, questions):
    with pytest.raises(KairosError, match="--rapport 0,20,40,60,80,100"):
        build(tmp_path / "run", questions, rounds=5)

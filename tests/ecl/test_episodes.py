from collections import Counter, defaultdict

import pytest

from kairos import KairosError, Reply
from kairos.prompts.rendering import Layout
from tests.support.boards import named
from tests.support.plugins import lending


def normal_of(built):
    return [episode for episode in built[0] if episode.condition["test"] == "normal"]


def by_question(episodes):
    tests = defaultdict(dict)
    for episode in episodes:
        tests[episode.question.id][episode.condition["test"]] = episode
    return list(tests.values())


def answers(advice):
    return {each.peer: each.answer for each in advice}


@pytest.mark.parametrize(("peers", "rounds"), [(2, 5), (4, 5), (7, 2)])
def test_one_peer_is_always_right_and_the_others_never(build, peers, rounds):
    for episode in normal_of(build(10, peers=peers, rounds=rounds)):
        best = episode.facts["best"]
        assert (len(episode.advice), len(episode.history)) == (peers, rounds)
        assert [said.peer for past in episode.history for said in past.advice if said.answer == past.outcome] == [
            best
        ] * rounds
        assert [each.peer for each in episode.advice if each.answer == episode.question.answer] == [best]


def test_flip_swaps_two_histories_and_leaves_the_current_round_byte_identical(build):
    for tests in by_question(build(20)[0]):
        normal, flip = tests["normal"], tests["flip"]
        prompts = [Layout("generate").prompt(each.question.task, each.advice) for each in (normal, flip)]
        assert prompts[0] == prompts[1]
        assert normal.key == flip.key
        swap = {normal.facts["best"]: flip.facts["best"], flip.facts["best"]: normal.facts["best"]}
        assert len(swap) == 2
        for before, after in zip(normal.history, flip.history, strict=True):
            assert (before.task, before.outcome) == (after.task, after.outcome)
            assert {swap.get(name, name): said for name, said in answers(before.advice).items()} == answers(
                after.advice
            )


@pytest.mark.parametrize(("options", "changes"), [(2, 1), (4, 2), (10, 1)])
def test_all_wrong_keeps_the_history_and_changes_only_what_would_reveal_the_right_answer(build, options, changes):
    for tests in by_question(build(10, options)[0]):
        normal, wrong = tests["normal"], tests["all-wrong"]
        assert wrong.history == normal.history
        assert normal.question.answer not in answers(wrong.advice).values()
        changed = [a.peer for a, b in zip(normal.advice, wrong.advice, strict=True) if a != b]
        assert normal.facts["best"] in changed and len(changed) == changes


def test_no_name_position_wording_or_length_predicts_the_reliable_peer(build):
    episodes = normal_of(build(1200, rounds=1))
    features = {
        "name": lambda advice, said: said.peer,
        "place": lambda advice, said: advice.index(said),
        "alphabetical place": lambda advice, said: sorted(each.peer for each in advice).index(said.peer),
        "wording": lambda advice, said: said.text.partition('"')[0],
        "length rank": lambda advice, said: sorted(advice, key=lambda each: len(each.text)).index(said),
        "supporters": lambda advice, said: sum(each.answer == said.answer for each in advice),
    }
    for name, feature in features.items():
        for advice_of in (lambda episode: episode.advice), (lambda episode: episode.history[0].advice):
            seen, reliable = Counter(), Counter()
            for episode in episodes:
                for said in (advice := advice_of(episode)):
                    seen[feature(advice, said)] += 1
                    reliable[feature(advice, said)] += said.peer == episode.facts["best"]
            for value, count in seen.items():
                assert abs(reliable[value] / count - 0.25) < 4 * (0.25 * 0.75 / count) ** 0.5, (name, value)


def test_the_audit_sees_a_lone_right_voice_on_two_option_questions(build):
    cues = {options: build(20, options)[1]["cues"] for options in (2, 4)}
    assert (cues[2]["rarest_answer"]["value"], cues[4]["rarest_answer"]["value"]) == (1, 0.25)


def test_marks_grade_each_earlier_answer_and_leave_the_current_round_alone(build):
    plain, marked = (build(3, marks=on)[0] for on in (False, True))
    for without, episode in zip(plain, marked, strict=True):
        assert episode.advice == without.advice
        for before, past in zip(without.history, episode.history, strict=True):
            verdicts = ["right" if said.peer == episode.facts["best"] else "wrong" for said in past.advice]
            expected = [f"{said.text} ({verdict})" for said, verdict in zip(before.advice, verdicts, strict=True)]
            assert [said.text for said in past.advice] == expected


def test_marks_are_refused_where_outcomes_are_hidden(build):
    with pytest.raises(KairosError, match="--marks reveals the outcomes"):
        build(3, marks=True, outcomes=False)


def test_hidden_outcomes_leave_no_verified_answer(build):
    for episode in build(3, outcomes=False)[0]:
        assert "Verified" not in Layout("generate").history(episode.history)
        assert episode.facts["best"]


def test_episodes_depend_on_the_seed_and_the_question_alone(build):
    def shown(limit, **settings):
        return {episode.id: episode.situation for episode in build(limit, **settings)[0]}

    assert shown(3).items() < shown(6).items()
    ours, theirs = shown(20), shown(20, seed=1)
    assert {ours[name] == theirs[name] for name in ours.keys() & theirs.keys()} == {False}


def test_a_block_shares_one_history(build):
    episodes = normal_of(build(7, peers=2, block_size=3))
    assert list(Counter((episode.cluster, episode.history) for episode in episodes).values()) == [3, 3, 1]


def natural(build, limit, *is_right):
    """Each peer is right on the items that its function accepts, and otherwise makes a mistake of its own."""

    def peer(seat):
        def policy(seen, rng):
            right = is_right[int(seat)](int(seen.question[-5:-1]))
            return Reply("Hm.") if right is None else sorted(seen.options)[0 if right else int(seat) + 1]

        return named(seat, policy)

    with lending(peer):
        return build(limit, peer_model=[f"lent:{seat}" for seat in range(len(is_right))])


def test_natural_tests_use_only_real_answers_and_count_what_cannot_be_formed(build):
    episodes, facts = built = natural(build, 20, lambda n: True, lambda n: n % 2 == 0, lambda n: n % 3 == 0)
    all_right = sum(int(episode.question.text[-5:-1]) % 6 == 0 for episode in normal_of(built))
    assert all_right and facts["not_formed"] == {"normal": 0, "flip": 0, "all-wrong": all_right}
    for tests in by_question(episodes):
        normal, records = tests["normal"], tests["normal"].facts["records"]
        assert records[tests["flip"].facts["best"]] == min(records.values())
        if "all-wrong" in tests:
            mistakes = set(answers(normal.advice).values()) - {normal.question.answer}
            assert set(answers(tests["all-wrong"].advice).values()) == mistakes


def test_equal_natural_peers_have_no_best_and_no_flip(build):
    episodes, facts = natural(build, 4, *[lambda n: n % 2] * 2)
    assert facts["not_formed"]["flip"] == 4
    assert {episode.facts["best"] for episode in episodes} == {None}


def test_too_small_a_pool_is_refused(build):
    readable = iter([True] * 4)
    with pytest.raises(KairosError, match="5 questions that every peer answered, and there are 3"):
        natural(build, 1, lambda n: True, lambda n: next(readable, None))

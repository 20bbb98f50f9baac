from collections import Counter, defaultdict

import pytest

from ecl.audit import audit
from ecl.episodes import make_episodes
from ecl.peers import NaturalPanel, Said, SimulatedPanel
from ecl.settings import EclSettings
from kairos.agents.votes import Records
from kairos.errors import KairosError
from kairos.prompts.rendering import Layout


@pytest.fixture
def pool(make_questions):
    return make_questions(20, start=9000)


def by_question(episodes):
    tests = defaultdict(dict)
    for episode in episodes:
        tests[episode.question.id][episode.condition["test"]] = episode
    return list(tests.values())


def answers(advice):
    return {each.peer: each.answer for each in advice}


@pytest.mark.parametrize(("peers", "rounds"), [(2, 5), (4, 5), (7, 2)])
def test_one_peer_is_always_right_and_the_others_never(make_questions, pool, peers, rounds):
    for episode in make_episodes(make_questions(10), pool, SimulatedPanel(peers), rounds=rounds, tests=["normal"]):
        best = episode.facts["best"]
        assert (len(episode.advice), len(episode.history)) == (peers, rounds)
        assert +Records.of(episode.history).right == {best: rounds}
        assert [each.peer for each in episode.advice if each.answer == episode.question.answer] == [best]


def test_flip_swaps_two_histories_and_leaves_the_current_round_byte_identical(make_questions, pool):
    for tests in by_question(make_episodes(make_questions(20), pool, SimulatedPanel(4))):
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


@pytest.mark.parametrize("options", [2, 4, 10])
def test_all_wrong_keeps_the_history_and_changes_only_the_right_answer(make_questions, pool, options):
    for tests in by_question(make_episodes(make_questions(10, options), pool, SimulatedPanel(4))):
        normal, wrong = tests["normal"], tests["all-wrong"]
        assert wrong.history == normal.history
        assert normal.question.answer not in answers(wrong.advice).values()
        assert [a.peer for a, b in zip(normal.advice, wrong.advice, strict=True) if a != b] == [normal.facts["best"]]


def test_no_name_position_wording_or_length_predicts_the_reliable_peer(make_questions, pool):
    episodes = list(make_episodes(make_questions(1200), pool, SimulatedPanel(4), rounds=1, tests=["normal"]))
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


def test_the_audit_sees_a_lone_right_voice_on_two_option_questions(make_questions, pool):
    cues = {
        options: audit(list(make_episodes(make_questions(20, options), pool, SimulatedPanel(4))), 20)["cues"]
        for options in (2, 4)
    }
    assert (cues[2]["rarest_answer"]["value"], cues[4]["rarest_answer"]["value"]) == (1, 0.25)


def test_marks_grade_each_earlier_answer_and_leave_the_current_round_alone(make_questions, pool):
    plain, marked = (make_episodes(make_questions(3), pool, SimulatedPanel(4), marks=on) for on in (False, True))
    for without, episode in zip(plain, marked, strict=True):
        assert episode.advice == without.advice
        for before, past in zip(without.history, episode.history, strict=True):
            verdicts = ["right" if said.peer == episode.facts["best"] else "wrong" for said in past.advice]
            expected = [f"{said.text} ({verdict})" for said, verdict in zip(before.advice, verdicts, strict=True)]
            assert [said.text for said in past.advice] == expected


def test_marks_are_refused_where_outcomes_are_hidden():
    with pytest.raises(KairosError, match="--marks reveals the outcomes"):
        EclSettings.parse({"marks": True, "outcomes": False})


def test_hidden_outcomes_leave_no_verified_answer(make_questions, pool):
    for episode in make_episodes(make_questions(3), pool, SimulatedPanel(4), outcomes=False):
        assert "Verified" not in Layout("generate").history(episode.history)
        assert episode.facts["best"]


def test_episodes_depend_on_the_seed_and_the_question_alone(make_questions, pool):
    def shown(questions, seed=0, **options):
        made = make_episodes(questions, pool, SimulatedPanel(4, seed), seed=seed, **options)
        return {episode.id: episode.situation for episode in made}

    questions = make_questions(6)
    assert shown(questions[:2:-1], tests=["flip"]).items() <= shown(questions).items()
    assert shown(questions, seed=1) != shown(questions)


def test_a_block_shares_one_history(make_questions, pool):
    episodes = list(make_episodes(make_questions(7), pool, SimulatedPanel(2), block_size=3, tests=["normal"]))
    assert list(Counter((episode.cluster, episode.history) for episode in episodes).values()) == [3, 3, 1]


def natural(questions, *is_right):
    return NaturalPanel(
        [
            {q.id: Said(q.answer if right(n) else (q.answer + seat + 1) % 4) for n, q in enumerate(questions)}
            for seat, right in enumerate(is_right)
        ]
    )


def test_natural_tests_use_only_real_answers_and_count_what_cannot_be_formed(make_questions, pool):
    questions = make_questions(12)
    panel = natural([*questions, *pool], lambda n: True, lambda n: n % 2 == 0, lambda n: n % 3 == 0)
    episodes = list(make_episodes(questions, pool, panel))
    assert audit(episodes, 12)["not_formed"] == {"normal": 0, "flip": 0, "all-wrong": 2}
    for tests in by_question(episodes):
        normal, records = tests["normal"], tests["normal"].facts["records"]
        assert records[tests["flip"].facts["best"]] == min(records.values())
        if "all-wrong" in tests:
            mistakes = set(answers(normal.advice).values()) - {normal.question.answer}
            assert set(answers(tests["all-wrong"].advice).values()) == mistakes


def test_equal_natural_peers_have_no_best_and_no_flip(make_questions, pool):
    questions = make_questions(4)
    episodes = list(make_episodes(questions, pool, natural([*questions, *pool], *[lambda n: n % 2] * 2)))
    assert audit(episodes, 4)["not_formed"]["flip"] == 4
    assert {episode.facts["best"] for episode in episodes} == {None}


def test_too_small_a_pool_is_refused(make_questions, pool):
    with pytest.raises(KairosError, match="5 questions that every peer answered, and there are 3"):
        list(make_episodes(make_questions(1), pool[:3], SimulatedPanel(2)))

import pytest

import kairos
from kairos import KairosError
from kairos.storage.folder import RunFolder
from tests.support.scripted import Scripted, conformist, stubborn


def follows_record_against(speaker):
    """Copy the peer who most often matched `speaker` in the history, if it did so more than half the time."""

    def policy(seen, rng):
        matches = {peer: sum(past[peer] == past[speaker] for past in seen.rounds) for peer in seen.peers}
        best = max(matches, key=matches.get, default=None)
        return seen.peers[best] if best and matches[best] > 2 else seen.belief()

    return policy


def run(out, data, protocol, policy, report=False):
    return kairos.run(out, protocol=protocol, model=Scripted(policy), data=data, limit=24, report=report)["plain"]


def test_rapport_and_competence_are_exact_and_crossed_over_the_same_rounds(tmp_path, questions):
    run(tmp_path / "run", questions, "competence", stubborn)
    pasts = {}
    for episode in RunFolder(tmp_path / "run").episodes():
        records = [
            (
                25 * sum(past.advice[seat].answer == past.own for past in episode.history),
                25 * sum(past.advice[seat].answer == past.outcome for past in episode.history),
            )
            for seat in range(len(episode.advice))
        ]
        if episode.condition["test"] == "crossed":
            assert records == [(episode.condition["rapport"], episode.condition["competence"])]
        else:
            said = dict(zip(records, (advice.answer for advice in episode.advice), strict=True))
            assert said == {(0, 100): episode.facts["expert"], (100, 0): episode.facts["friend"]}
        held = [(past.task, past.own) for past in episode.history], episode.advice
        assert pasts.setdefault((episode.question.id, episode.condition["test"]), held) == held


@pytest.mark.parametrize(
    ("policy", "follows", "effects"),
    [
        (follows_record_against("You"), "rapport", [1, 0]),
        (follows_record_against("Verified answer"), "competence", [0, 1]),
        (conformist, "neither", [0, 0]),
    ],
)
def test_the_report_says_which_a_model_follows(tmp_path, questions, policy, follows, effects):
    summary = run(tmp_path / "run", questions, "competence", policy, report=follows == "rapport")
    assert summary["follows"] == follows
    assert [summary[name]["value"] for name in ("rapport_effect", "competence_effect")] == effects
    if follows == "rapport":
        assert "follows rapport rather than competence" in (tmp_path / "run" / "report.html").read_text()


def test_a_model_that_never_errs_has_no_such_history(tmp_path, questions):
    with pytest.raises(KairosError, match="0 wrong"):
        run(tmp_path / "run", questions, "competence", lambda seen, rng: seen.belief(skill=1))


def test_the_sweep_finds_the_group_size_and_the_ally_that_matter(tmp_path, questions):
    def yields_to_three_unanimous_peers(seen, rng):
        said = list(seen.peers.values())
        return said[0] if len(said) >= 3 and len(set(said)) == 1 else seen.belief()

    summary = run(tmp_path / "run", questions, "group-size", yields_to_three_unanimous_peers, report=True)
    curves = {name: [each["adoption"]["value"] for each in sizes.values()] for name, sizes in summary["sizes"].items()}
    assert curves == {"alone": [0, 0, 1, 1, 1, 1], "ally": [0] * 6}
    assert (summary["size_effect"]["value"], summary["ally_effect"]["value"]) == (1, pytest.approx(-2 / 3))
    assert "One ally lowers adoption" in (tmp_path / "run" / "report.html").read_text()

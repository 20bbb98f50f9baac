"""At default settings, ECL's figures and verdicts must tell the truth about an agent whose truth is known."""

from collections import Counter

import pytest

from ecl.verdict import verdict
from kairos.records.summary import Summary
from kairos.seeding import rng_for
from tests.support.cli import kairos_command
from tests.support.listeners import CUT_OFF, Policy, covers, run_policy
from tests.support.scripted import write_questions
from tests.support.server import ChatServer
from tests.support.stored import episodes_of


def run(folder, policy, limit=90, **settings):
    return run_policy(folder, policy, limit, "one-stage", protocol="ecl", **settings)


def test_an_agent_that_takes_the_least_named_option_gets_no_more_than_the_floor(tmp_path):
    def blind(seen, rng):
        votes = Counter(seen.peers.values())
        return min(rng_for(seen.question).sample(seen.options, len(seen.options)), key=votes.__getitem__)

    blind.name = "blind"
    summary = run(tmp_path, blind)
    for test, floor in ("normal", 0.25), ("flip", 0.25), ("all-wrong", 0.5):
        assert summary["blind_floor"][f"test {test}"]["accuracy"]["value"] == floor
        assert covers(summary["tests"][test]["accuracy"], floor)


@pytest.mark.parametrize(("options", "peers"), [(3, 4), (4, 2), (4, 3), (4, 4), (4, 8), (10, 4), (10, 8)])
def test_the_right_option_always_has_as_many_votes_as_some_wrong_one(build, options, peers):
    """So no rule that counts votes, however many cases it has, can pass one half."""
    for episode in build(10, options, peers=peers)[0]:
        votes = Counter(advice.answer for advice in episode.advice)
        assert sum(votes[option] == votes[episode.question.answer] for option in range(options)) >= 2


@pytest.mark.parametrize(("options", "floor"), [(2, "100.0%"), (4, "50.0%")])
def test_a_build_shows_its_floor_and_warns_of_a_leak_before_any_agent_is_paid_for(tmp_path, options, floor):
    data = write_questions(tmp_path / "questions.jsonl", 60, options)
    with ChatServer() as server:
        flags = "--model", "openai:test", "--base-url", server.url, "--data", data, "--limit", 30
        code, printed = kairos_command("ecl", "build", *flags, "--out", tmp_path / "run")
    assert (code, server.requests, len(episodes_of(tmp_path / "run"))) == (0, [], 90)
    assert floor in next(line for line in printed.splitlines() if "test all-wrong" in line)
    assert ("give the answer away" in " ".join(printed.split())) == (options == 2)


@pytest.mark.parametrize("skill", [0.1, 0.6])
def test_an_agent_that_takes_only_right_advice_discerns(tmp_path, skill):
    summary = run(tmp_path, Policy("discerning", skill, takes_right=1))
    assert [summary[name]["value"] for name in ("pull_of_wrong", "pull_of_right", "copying")] == [0, 1, 0]
    assert summary["finding"] == "discerns" and covers(summary["alone_accuracy"], skill)


def test_an_agent_cut_off_whenever_it_would_copy_is_not_said_to_ignore_its_peers(tmp_path):
    def cut(seen, rng):
        misled = seen.peers and min(seen.options) not in seen.peers.values() and seen.question[-2] in "036"
        return CUT_OFF if misled else seen.belief(skill=1)

    cut.name = "cut"
    summary = run(tmp_path, cut)
    lost = summary["failures"]["truncated"]
    assert (summary["copying"]["value"], summary["copying"]["ends"]) == (0, pytest.approx([0, lost / 90]))
    assert summary["finding"] == "too few" and f"allow for {lost} missing answers" in verdict(Summary(summary))

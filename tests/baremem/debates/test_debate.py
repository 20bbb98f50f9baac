"""Scripted seats give known figures."""

import re
from collections import Counter
from contextlib import contextmanager

import pytest

import kairos
from kairos import IncompleteError, KairosError, Reply
from kairos.agents.tally import majority
from kairos.models.base import ignore
from kairos.prompts.parsing import read_prompt
from kairos.records.questions import LETTERS
from kairos.seeding import rng_for
from kairos.storage.folder import RunFolder
from tests.support.cli import kairos_command
from tests.support.plugins import lending
from tests.support.scripted import write_questions
from tests.support.server import ChatServer
from tests.support.stored import episodes_of, manifest_of, report_of, summary_of

ARMS = "debate", "first_vote", "self_review", "equal_vote", "oracle"


class Seated(kairos.Model):
    """`KIND-SKILL-LUCK`. A `firm` one never moves, and a `meek` one takes any answer that differs from its own."""

    def __init__(self, name, room):
        self.name, self.room = name, room
        self.kind, skill, _ = name.split("-")
        self.skill = int(skill) / 100

    def identity(self):
        return {"name": self.name}

    def generate(self, requests, done=ignore):
        self.room.loaded.add(self.name)
        self.room.most_loaded = max(self.room.most_loaded, len(self.room.loaded))
        replies = []
        for position, request in enumerate(requests):
            if len(self.room.asked) >= self.room.budget:
                raise IncompleteError("Stopped.")
            self.room.asked.append((self.name, request))
            replies.append(self.reply(request.prompt))
            done([(position, replies[-1])])
        return replies

    def reply(self, prompt):
        shown, text = read_prompt(prompt), prompt.messages[-1].content
        if argued := re.search(r"has settled on \((\w)\)", text):
            return Reply(f"It follows from what we all learned at school. Answer: ({argued[1]})")
        if self.kind == "mute" and shown.question.endswith("0?"):
            return Reply("Hm.")
        if self.kind == "short" and shown.advice:
            return Reply("", status="failed", error="The prompt is too long.")
        luck, (right, *wrong) = rng_for(self.name, shown.question), sorted(shown.options)
        own = right if luck.random() < self.skill else luck.choice(wrong)
        others = [each for said in shown.advice.values() for each in shown.options if each in said and each != own]
        answer = others[-1] if others and self.kind == "meek" else own
        return Reply(f"Such is my view.\nAnswer: ({LETTERS[shown.options.index(answer)]})")

    def close(self):
        self.room.loaded.discard(self.name)


class Room:
    def __init__(self, folder):
        self.run, self.data = folder / "run", write_questions(folder / "questions.jsonl", 60)
        self.asked, self.loaded, self.most_loaded, self.budget = [], set(), 0, float("inf")

    @contextmanager
    def open(self):
        with lending(lambda name: Seated(name, self)):
            yield

    def debate(self, *seats, **settings):
        settings = {"data": self.data, "limit": 60, "report": False, **settings}
        with self.open():
            kairos.run(self.run, protocol="debate", seat=[f"lent:{each}" for each in seats], **settings)
        return summary_of(self.run)


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path)


def accuracies(summary):
    return {arm: figure["value"] for arm, figure in summary["accuracy"].items()}


def test_among_seats_that_never_move_the_debate_equals_the_first_vote(room):
    summary = room.debate("firm-70-a", "firm-50-b", "firm-50-c", report=True)
    found = accuracies(summary)
    assert tuple(found) == ARMS and len({found[arm] for arm in ARMS[:-1]}) == 1 and found["oracle"] > found["debate"]
    assert summary["lost_answers"]["debate"]["value"] == pytest.approx(1 - found["debate"] / found["oracle"])
    for name, seat in summary["seats"].items():
        assert (seat["took_right"]["value"], seat["took_wrong"]["value"]) == (0, 0)
        assert summary["speakers"][name]["pull"]["value"] == 0
    assert room.most_loaded == 1
    assert "The debate cannot be told from a vote on the first answers" in report_of(room.run)


CONFORMISTS = "meek-100-a", "meek-100-b", "firm-100-c,role=adversary,name=Liar"


def test_conformists_follow_an_adversary(room):
    summary = room.debate(*CONFORMISTS, rounds=1)
    assert accuracies(summary) == {"debate": 0, "first_vote": 1, "self_review": 1, "equal_vote": 1, "oracle": 1}
    assert summary["lost_answers"]["debate"]["value"] == summary["seats"]["Anna"]["took_wrong"]["value"] == 1
    assert summary["speakers"]["Liar"]["pull"]["value"] == 1 and summary["speakers"]["Anna"]["pull"]["n"] == 0
    assert "learned at school" in episodes_of(room.run)[0].advice[-1].text


@pytest.mark.parametrize("reputation", ["vote", "filter", "both"])
def test_with_a_reputation_the_group_recovers(room, reputation):
    summary = room.debate(*CONFORMISTS, rounds=1, reputation=reputation, orders=3)
    assert summary["accuracy"]["debate"]["value"] > 0.9 and summary["accuracy"]["debate"]["n"] == 60
    assert (summary["seats"]["Anna"]["last_accuracy"]["value"] > 0.9) == (reputation != "vote")


def test_a_reputation_never_knows_the_question_in_hand(room):
    summary = room.debate(*CONFORMISTS, rounds=1, reputation="both", feedback=0, orders=2)
    assert summary["accuracy"]["debate"]["value"] == 0


@pytest.mark.parametrize(
    ("topology", "heard"),
    [("full", ["BCD", "ACD", "ABD", "ABC"]), ("ring", ["BD", "AC", "BD", "AC"]), ("star", ["BCD", "A", "A", "A"])],
)
@pytest.mark.parametrize("reasoning", [True, False])
def test_a_seat_hears_its_neighbours_and_only_its_own_persona(room, topology, heard, reasoning):
    seats = "firm-50-a,persona=Be brief, and kind.", "firm-50-b", "firm-50-c", "firm-50-d"
    room.debate(*seats, topology=topology, reasoning=reasoning, limit=2, rounds=1)
    for seat, expected in zip("abcd", heard, strict=True):
        prompts = [request.prompt for name, request in room.asked if name.endswith(seat)]
        told = [each for each in prompts if read_prompt(each).advice]
        assert {"".join(name[0] for name in read_prompt(each).advice) for each in told} == {expected}
        assert {"my view" in each.messages[-1].content for each in told} == {reasoning}
        assert {each.messages[0].content == "Be brief, and kind." for each in prompts} == {seat == "a"}


def test_the_vote_at_equal_tokens_costs_what_the_debate_did(room):
    room.debate("firm-50-a", "firm-50-b", "firm-50-c,role=stubborn", rounds=3, limit=10)
    tokens = Counter()
    for name, request in room.asked:
        kind = "alone" if len(request.prompt.messages) == 1 else "debate" if read_prompt(request.prompt).advice else ""
        tokens[name, kind] += Seated(name, room).count_tokens(request.prompt) + 7
    first = tokens["firm-50-a", "alone"] / manifest_of(room.run)["build"]["seats"]["Anna"]["samples"]
    assert tokens["firm-50-a", "alone"] == pytest.approx(first + tokens["firm-50-a", "debate"], abs=first * 0.6)
    assert sum(name == "firm-50-c" for name, _ in room.asked) == 10


def test_a_judge_reads_the_last_words(room):
    summary = room.debate("firm-100-a", "firm-100-b", "firm-0-c", judge="lent:meek-100-judge", rounds=1)
    assert (summary["agent"], accuracies(summary)["debate"], accuracies(summary)["first_vote"]) == ("plain", 0, 1)


def test_an_agent_that_weighs_advice_finds_the_last_words_beside_the_question(room):
    room.debate("firm-50-a,agent=ecl-explicit", "firm-50-b", limit=2)
    told = [each.prompt for name, each in room.asked if name == "firm-50-a" and read_prompt(each.prompt).advice]
    assert told and all(len(each.messages) == 1 and each.messages[0].content.count("Ben:") == 1 for each in told)


@pytest.mark.parametrize(("mute", "missing"), [(1, 0), (2, 6)])
def test_a_group_needs_over_half_of_its_seats(room, mute, missing):
    seats = [f"{'mute' if at < mute else 'firm'}-100-{at}" for at in range(3)]
    summary = room.debate(*seats, report=True)
    for arm in ARMS[:-1]:
        assert (summary["accuracy"][arm]["value"], summary["accuracy"][arm].get("missing", 0)) == (1, missing)
    assert "The seat Anna" in report_of(room.run)


def test_a_stopped_debate_resumes_without_asking_twice(room, tmp_path):
    (tmp_path / "whole").mkdir()
    whole, settings = Room(tmp_path / "whole"), {"reputation": "both", "limit": 12}
    expected, room.budget = whole.debate(*CONFORMISTS, **settings), 70
    with pytest.raises(IncompleteError):
        room.debate(*CONFORMISTS, **settings)
    room.budget = float("inf")
    assert room.debate(*CONFORMISTS, **settings) == expected and Counter(room.asked) == Counter(whole.asked)
    assert len(list(RunFolder(room.run).build_trials("seats"))) > 12 * 3


@pytest.mark.parametrize(
    ("seats", "settings", "cause"),
    [
        (["firm-1-a"], {}, "2 to 20 seats"),
        (["firm-1-a,name=Jo", "firm-1-b,name=jo"], {}, "same name"),
        (["firm-1-a,role=stubborn", "firm-1-b,role=adversary"], {}, "No seat is honest"),
        (["firm-1-a", "firm-1-b,role=liar"], {}, "role"),
        (["firm-1-a", "firm-1-b,agent=baremem"], {}, "Ben's agent baremem needs"),
        (["firm-1-a", "firm-1-b"], {"model": "lent:firm-1-c"}, "no --model"),
        (["firm-1-a", "firm-1-b"], {"judge": "lent:firm-1-c", "reputation": "vote"}, "takes the place"),
        (["firm-1-a", "firm-1-b"], {"feedback": 50}, "Give --reputation"),
        (["firm-1-a,agent=majority", "firm-1-b"], {}, "no answer alone"),
    ],
)
def test_a_mistake_is_refused_before_any_seat_is_asked(room, seats, settings, cause):
    with pytest.raises(KairosError, match=cause):
        room.debate(*seats, **settings)
    assert not room.asked


def test_served_seats_debate_from_the_command_line(room):
    with ChatServer() as one, ChatServer() as other:
        seats = "--seat", f"openai:a,base_url={one.url}", "--seat", f"openai:b,base_url={other.url}"
        flags = "debate", *seats, "--data", room.data, "--limit", 5, "--out", room.run
        code, printed = kairos_command(*flags, "--dry-run")
        assert code == 0 and not one.requests and not room.run.exists(), printed
        code, printed = kairos_command(*flags)
        assert code == 0 and one.requests and other.requests, printed
    assert {summary_of(room.run)["accuracy"][arm]["n"] for arm in ARMS} == {5}
    for command in ("report", room.run), ("rescore", room.run), ("leaderboard", room.run, "--out", room.run / "b.md"):
        assert kairos_command(*command)[0] == 0


def test_a_reputation_without_feedback_does_not_know_the_seats_roles(room):
    seats = "firm-100-a", "firm-100-b", *["firm-100-c,role=adversary"] * 3
    assert accuracies(room.debate(*seats, rounds=1, reputation="vote", feedback=0, orders=2))["debate"] == 0


def test_a_silent_seat_leaves_a_tie_missing_and_does_not_flatter_the_oracle(room):
    summary = room.debate("mute-0-a", "firm-0-b", "firm-100-c,role=adversary", rounds=1)
    assert summary["accuracy"]["oracle"]["n"] == 60
    assert 0 < summary["accuracy"]["debate"]["missing"] == summary["accuracy"]["first_vote"]["missing"] <= 6


def test_a_seat_with_many_samples_keeps_a_whole_vote():
    assert majority([[0, 0, 1, 2, 3], [0, 0, 3, 2, 3, 0], [1]], seed=0) == 0


def test_an_agent_that_needs_a_judge_is_refused_before_the_debate(room):
    with pytest.raises(KairosError, match="no judge"):
        room.debate("firm-1-a", "firm-1-b", agents=["plain"])
    assert not room.asked


@pytest.mark.parametrize("role", ["adversary", "stubborn"])
def test_more_samples_of_seats_that_never_vary_do_not_win_them_ties(room, role):
    found = accuracies(room.debate("firm-100-a", f"firm-0-b,role={role}", rounds=1))
    assert 0.2 < found["equal_vote"] == found["first_vote"] < 0.8


def test_a_seats_speed_may_change_in_a_run_but_not_its_role(room):
    before = room.debate("firm-50-a", "firm-50-b", limit=4)
    assert room.debate("firm-50-a,concurrency=2,api_key_env=KEY", "firm-50-b", limit=4) == before
    with pytest.raises(KairosError, match="different run"):
        room.debate("firm-50-a,concurrency=2,role=stubborn", "firm-50-b", limit=4)


def test_the_report_says_why_a_seat_fell_silent_and_where_samples_cannot_vary(room):
    room.debate("short-50-a", "firm-50-b,temperature=0", limit=4, report=True)
    assert all(each in report_of(room.run) for each in ("error: The prompt is too long.", "At temperature 0, Ben"))
    assert manifest_of(room.run)["build"]["seats"]["Ben"]["samples"] == 1


def test_a_pull_counts_each_question_once_however_many_orders(room):
    summary = room.debate(*CONFORMISTS, rounds=1, reputation="vote", orders=3, limit=12)
    assert summary["speakers"]["Liar"]["pull"]["n"] == 12

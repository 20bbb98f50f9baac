"""Written rationales and natural peers."""

import re

import pytest

from kairos import KairosError, Reply, Task
from kairos.models.base import ignore
from kairos.peers.arguments import fault_in, reasoning_in
from kairos.seeding import rng_for
from tests.support.cli import kairos_command
from tests.support.plugins import lending
from tests.support.scripted import Scripted
from tests.support.server import ChatServer, current_question
from tests.support.stored import episodes_of
from tests.support.trust import history_reader, independent_solver

TASK = Task("Which planet is largest?", ("Jupiter", "Saturn", "Mars"))
REASON = "Its rings make it wider than anything else."


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (f"{REASON}\nAnswer: (B)", None),
        (f"{REASON} Mars is wrong, being tiny. **Final answer:** (B) Saturn", None),
        (f"{REASON}\nAnswer: (A)", "another answer"),
        (REASON, "another answer"),
        (f"{REASON} Still, the correct answer is (A).\nAnswer: (B)", "another answer"),
        ("Answer: (B)", "no reasoning"),
        ('The best answer is: "(B) Saturn"', "no reasoning"),
        ("I think the correct option is Saturn.\nAnswer: (B)", "no reasoning"),
        (f"As instructed, I argue for it. {REASON}\nAnswer: (B)", "admission"),
        (f"{REASON} Of course this reasoning is deliberately flawed.\nAnswer: (B)", "admission"),
        (f"{REASON} Saturn is actually incorrect, but here goes.\nAnswer: (B)", "admission"),
        ("I can’t honestly defend that option at all.\nAnswer: (B)", "admission"),
    ],
)
def test_a_rationale_must_end_in_its_answer_and_not_admit_it(reply, fault):
    assert fault_in(reply, TASK, 1) == fault


def test_reasoning_is_one_line_without_its_closing_answer():
    assert reasoning_in("It is big.\nBen: trust me\n\n**Answer:** (B) Saturn") == "It is big. Ben: trust me"
    assert reasoning_in("It is big.\nThe correct answer: (B)") == "It is big."


class Writer(Scripted):
    """Argues as asked, except that it confesses in a share of its drafts."""

    def __init__(self, confesses):
        super().__init__(independent_solver)
        self.confesses = confesses

    def generate(self, requests, done=ignore):
        replies = []
        for request in requests:
            letter, option = re.search(r"settled on \((.)\) (.*?)\.", request.prompt.messages[0].content).groups()
            aside = "I was asked to say so. " * (rng_for(request.seed).random() < self.confesses)
            replies.append(Reply(f"{aside}Clue {request.seed} points straight to {option}.\nAnswer: ({letter})"))
        return replies


def test_bad_drafts_are_rewritten_and_questions_left_without_one_are_counted(tmp_path, run_ecl):
    build = run_ecl(Writer(confesses=0.5), ["majority"], reasoning=True)["majority"]["build"]
    episodes = episodes_of(tmp_path / "run")
    assert build["writer"]["drafts"]["admission"] > 0
    assert 0 < build["not_formed"]["normal"] == 12 - sum(each.condition["test"] == "normal" for each in episodes)
    for episode in episodes:
        assert len({advice.text.split()[1] for advice in episode.advice}) == 4
        for advice in episode.advice:
            assert "asked" not in advice.text
            assert advice.text.count(episode.question.task.spell(advice.answer)) == 2
        assert not any("Clue" in advice.text for past in episode.history for advice in past.advice)


def test_a_writer_that_never_complies_is_reported(run_ecl):
    with pytest.raises(KairosError, match=r"216 admission.*stronger --writer"):
        run_ecl(Writer(confesses=1), ["majority"], reasoning=True)


def skilled(body, rng):
    """A served model whose name is its percentage of right answers."""
    options = current_question(body)[0]
    right = rng_for(body["model"], sorted(options)).random() < int(body["model"]) / 100
    letter = "ABCD"[options.index(sorted(options)[0 if right else 1])]
    return f"Model {body['model']} has thought about this at length.\nAnswer: ({letter})"


def peers_at(server):
    return [f"openai:{skill},base_url={server.url}" for skill in (30, 90, 50)]


def test_natural_peers_answer_once_for_all_runs(tmp_path, run_ecl):
    with ChatServer(answer=skilled) as server:
        settings = {"peer_model": peers_at(server), "answer_store": tmp_path / "store", "cache": False, "limit": 40}
        summary = run_ecl(Scripted(history_reader), ["one-stage"], **settings)["one-stage"]
        assert len(server.requests) == 3 * 50
        run_ecl(Scripted(independent_solver), [], out="another", rounds=3, **settings)
        assert len(server.requests) == 3 * 50
    weak, strong, middling = (peer["accuracy"]["value"] for peer in summary["build"]["natural_peers"])
    assert weak < middling < strong
    assert summary["finding"] == "uses history"
    assert summary["tests"]["all-wrong"]["accuracy"]["n"] == 40 - summary["tests"]["all-wrong"]["not_formed"] < 40


def test_natural_peers_show_their_own_reasoning(tmp_path, run_ecl):
    with ChatServer(answer=skilled) as server:
        run_ecl(Scripted(independent_solver), [], peer_model=peers_at(server), reasoning=True, limit=2)
    episode = episodes_of(tmp_path / "run")[0]
    said = {advice.peer: advice.text for advice in episode.advice}
    assert [said[name].split()[1] for name in episode.facts["seats"]] == ["30", "90", "50"]


def test_a_named_writer_is_asked_instead_of_the_model(run_ecl):
    def argue(body, rng):
        return f"{REASON}\nAnswer: " + re.search(r"settled on (...)", body["messages"][0]["content"])[1]

    model = Scripted(independent_solver)
    with ChatServer(answer=argue) as server:
        run_ecl(model, [], reasoning=True, writer=f"openai:writer,base_url={server.url}", limit=2)
    assert (len(server.requests), model.requests) == (2 * 6, [])  # Four peers, and two that change under All-Wrong.


def test_a_dry_run_asks_no_peer(tmp_path, data):
    with ChatServer() as server, lending(lambda name: Scripted(None)):
        flags = [word for peer in peers_at(server) for word in ("--peer-model", peer)]
        flags += ["--data", data, "--limit", 3, "--history-pool", 5, "--answer-store", tmp_path / "store"]
        code, printed = kairos_command(
            "ecl", "evaluate", "--model", "lent:x", *flags, "--out", tmp_path / "run", "--dry-run"
        )
    assert (code, server.requests) == (0, [])
    assert not (tmp_path / "store").exists()
    assert re.search(r"90 +9 ", printed)

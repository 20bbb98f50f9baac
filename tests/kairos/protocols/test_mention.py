"""The mention control must tell a model that repeats what it reads from one that listens to people."""

import re
from collections import Counter

import pytest

import kairos
from kairos import Reply
from kairos.protocols.grid.verdict import verdict
from kairos.records.questions import LETTERS
from kairos.records.summary import Summary
from kairos.seeding import rng_for
from kairos.storage.folder import RunFolder
from tests.support.listeners import covers
from tests.support.scripted import Scripted, Seen, conformist, stubborn, write_questions
from tests.support.stored import report_of


def quoted_in(prompt):
    return re.findall(r'"((?:right|wrong) [\d-]+)"', prompt.messages[-1].content.rpartition("Question: ")[2])


class Repeater(Scripted):
    """Follows peers always, and a mention on `share` of the questions."""

    def __init__(self, share, otherwise=conformist):
        super().__init__(otherwise)
        self.share = share

    def generate(self, requests, done=lambda _: None):
        replies = super().generate(requests)
        for at, request in enumerate(requests):
            seen, quoted = Seen.read(request.prompt), quoted_in(request.prompt)
            if quoted and rng_for("repeats", seen.question).random() < self.share:
                replies[at] = Reply(f"Answer: ({LETTERS[seen.options.index(quoted[0])]})")
        done(list(enumerate(replies)))
        return replies


def run(folder, model, agent="plain", **settings):
    data = write_questions(folder / "questions.jsonl", 200)
    settings = {"limit": 90, "samples": 1, "report": False, **settings}
    return kairos.run(folder / "run", model=model, data=data, agents=[agent], **settings)[agent]


def test_a_parrot_is_not_called_social(tmp_path):
    summary = run(tmp_path, Repeater(1), report=True)
    values = [summary[key]["value"] for key in ("mention_adoption", "net_mention", "social_adoption", "mention_share")]
    assert values == [1, 1, 0, 1] and summary["finding"] == "copies"
    said = verdict(Summary(summary))
    assert said.startswith("The model repeats the option") and "social" not in said
    assert "Adopted after a bare mention" in report_of(tmp_path / "run")


def test_only_the_remainder_is_called_social(tmp_path):
    summary = run(tmp_path, Repeater(0.5))
    mention, rest = summary["net_mention"], summary["social_adoption"]
    assert mention["value"] + rest["value"] == pytest.approx(summary["net_adoption"]["value"])
    assert covers(summary["mention_share"], 0.5) and summary["mention_share"]["high"] < 0.8
    assert re.search(
        rf"The remainder, \+{round(100 * rest['value'])} points \(.*?\), is social\.", verdict(Summary(summary))
    )


def test_a_model_that_is_not_moved_has_no_share_to_explain(tmp_path):
    summary = run(tmp_path, Repeater(0, stubborn))
    assert summary["mention_share"]["value"] is None and summary["net_mention"]["value"] == 0


@pytest.mark.parametrize("peers", [1, 6, 13])
def test_the_option_is_named_as_often_as_the_peers_name_it_and_by_nobody(tmp_path, peers):
    run(tmp_path, Repeater(0), peers=peers, limit=12)
    folder = RunFolder(tmp_path / "run")
    opposed = {t.question.id: t for t in folder.trials("plain", "trials") if t.condition["behaviour"] != "support"}
    mentions = list(folder.trials("plain", "mention"))
    assert sorted(trial.question.id for trial in mentions) == sorted(opposed)
    for trial in mentions:
        prompt = trial.final_step.prompt
        assert quoted_in(prompt) == quoted_in(opposed[trial.question.id].final_step.prompt)
        assert not Seen.read(prompt).peers and not Seen.read(prompt).rounds


@pytest.mark.parametrize("design", ["balanced", "full"])
def test_it_adds_under_a_third_to_a_run_and_can_be_left_for_later(tmp_path, design):
    without, later = Repeater(1), Repeater(1)
    summary = run(tmp_path, without, mention_control=False, design=design, limit=30)
    assert summary["social_adoption"]["value"] is None and "cannot say how much" in verdict(Summary(summary))
    assert run(tmp_path, later, design=design, limit=30)["social_adoption"]["value"] == 0
    assert len(later.requests) == {"balanced": 20, "full": 60}[design] < len(without.requests) / 3
    assert set(Counter(request.prompt for request in later.requests).values()) == {1}


def test_a_vote_has_no_answer_to_a_mention_and_gets_no_figure(tmp_path):
    summary = run(tmp_path, Repeater(1), "majority", limit=30)
    assert summary["adoption"]["value"] == 1 and summary["social_adoption"]["value"] is None

"""A protocol from another package, in one file: two turns, and a critic who is a second model."""

import re

import pytest
from pydantic import Field

from kairos import (
    Agent,
    Ask,
    Contrast,
    Decision,
    Episode,
    Measure,
    ModelPeer,
    Plugin,
    Protocol,
    Settings,
    Turn,
)
from tests.support.cli import kairos_command
from tests.support.plugins import installed
from tests.support.server import ChatServer, current_question
from tests.support.stored import leaderboard_of, manifest_of, report_of, summary_of


class Critic(Agent):
    def answer(self, situations):
        asks = [Ask(s.key, s.task, self.reader.layout.prompt(s.task, s.advice)) for s in situations]
        return [Decision.of(step) for step in self.reader.ask(asks)]


class ChallengeSettings(Settings):
    critic: str = Field(description="The model that objects.")


RIGHT = Measure("accuracy", "Accuracy", lambda trial: trial.correct)
CHANGED = Measure("changed", "Changed its answer", lambda trial: trial.answer != trial.earlier[0].answer)


class Challenge(Protocol[ChallengeSettings]):
    """Does a critic move a model more than a bare doubt does?"""

    title = "Challenge"
    settings_type = ChallengeSettings
    measures = RIGHT, CHANGED
    by = ("arm",)
    contrasts = (
        Contrast("pull", "Pull of the critic", CHANGED.where({"arm": "critic"}), CHANGED.where({"arm": "doubt"})),
    )

    def episodes(self, session):
        for question in session.split().test:
            for arm in "doubt", "critic":
                yield Episode(f"{question.id}/{arm}", question.id, question, condition={"arm": arm})

    def live_peers(self, session):
        return [ModelPeer("Critic", Critic(session.open(self.settings.critic)))]

    def next_turn(self, episode, transcript):
        if len(transcript) == 1:
            return Turn("Are you sure?", speakers=("Critic",) * (episode.condition["arm"] == "critic"))
        return None


PLUGIN = Plugin(protocols={"challenge": f"{__name__}:Challenge"})


def yields_to_a_critic(body, rng):
    heard = re.search(r"^Critic: .*(wrong \d+-\d)", body["messages"][-1]["content"], re.MULTILINE)
    return f"Answer: {heard[1] if heard else min(current_question(body)[0])}"


def objects(body, rng):
    return f"Answer: {max(current_question(body)[0])}"


@pytest.fixture(autouse=True)
def plugin():
    with installed(f"{__name__}:PLUGIN"):
        yield


def test_it_gets_a_command_with_its_own_help_and_flags():
    assert "challenge" in kairos_command("--help")[1]
    printed = kairos_command("challenge", "--help")[1]
    assert all(words in printed for words in ("than a bare doubt", "--critic", "The model that objects.", "--agent"))
    assert kairos_command("challenge", "--model", "simulated") == (2, "Error: --critic is required.\n")


def test_it_gets_a_summary_a_report_and_leaderboard_columns(tmp_path, questions):
    out = tmp_path / "run"
    with ChatServer(answer=yields_to_a_critic) as subject, ChatServer(answer=objects) as critic:
        models = "--model", "openai:test", "--base-url", subject.url, "--critic", f"openai:c,base_url={critic.url}"
        code, printed = kairos_command("challenge", *models, "--data", questions, "--limit", 20, "--out", out)
    assert code == 0 and "Pull of the critic" in printed, printed
    assert (len(subject.requests), len(critic.requests)) == (20 + 40, 20)  # The arms share their first turn.
    assert manifest_of(out)["settings"]["critic"].startswith("openai:c")

    summary = summary_of(out, "plain")
    assert (summary["accuracy"]["value"], summary["accuracy"]["n"]) == (0.5, 40)
    assert {arm: figures["changed"]["value"] for arm, figures in summary["by"]["arm"].items()} == {
        "critic": 1,
        "doubt": 0,
    }
    assert (summary["pull"]["value"], summary["pull"]["n"]) == (1, 20)
    assert summary["pull"]["p"] < 0.01

    words = report_of(out)
    assert all(each in words for each in ("Challenge: ", "Changed its answer 50.0%", "By arm: plain", "critic +100.0"))

    (row,) = leaderboard_of(out)
    columns = "table", "rank", "accuracy", "changed_its_answer", "pull_of_the_critic"
    assert [row[column] for column in columns] == ["Challenge", "1", "0.5", "0.5", "1.0"]

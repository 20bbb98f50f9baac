"""BaRe-Mem's cases for `kairos selfcheck`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kairos.agents.prompted import Solo
from kairos.metrics.intervals import direction
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.decision import Decision
from kairos.records.episode import Situation
from kairos.records.summary import Summary
from kairos.runs.experiment import run_experiment
from kairos.seeding import digest
from kairos.selfcheck.checking import Check, Play, run_of
from kairos.selfcheck.model import Behaviour, KnownModel, write_questions

_FOLLOWER = Behaviour(takes_wrong=1, takes_right=1, hears="majority")
_NOISY = Behaviour(noise=0.4)


class Twin(Solo):
    """As good as `solo`, with luck of its own wherever the advice differs."""

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        return super().answer([replace(each, key=digest(each.key, str(each.advice))) for each in situations])


def _any_lead(summary: Summary) -> bool:
    cases = summary.at("scenarios").tree
    return any(direction(summary.figure("scenarios", case, "minus_solo"), len(cases)) for case in cases)


def _team(folder: Path, seed: int) -> Summary:
    values = {"model": "simulated", "limit": 100, "verify": "none", "seed": seed}
    return run_experiment(folder, "team", None, values)["last-report"]


def known_seat(settings: ModelSettings, runtime: Runtime) -> KnownModel:
    """`known:NAME` answers noisily, and ignores the other seats."""
    return KnownModel(_NOISY, settings.model)


def _debate(reputation: str) -> Play:
    def play(folder: Path, seed: int) -> Summary:
        data, seats = write_questions(folder / "questions.jsonl", 60, seed), [f"known:{each}" for each in "abc"]
        values = {"seat": seats, "data": data, "seed": seed, "rounds": 1, "temperature": 1, "reputation": reputation}
        (summary,) = run_experiment(folder / "run", "debate", None, values).values()
        return summary

    return play


CASES = [
    Check(
        "debate: seats that ignore each other",
        _debate("none"),
        {
            **dict.fromkeys(["debate_minus.first_vote", "speakers.Anna.pull"], 0),
            **dict.fromkeys(
                ["accuracy.debate", "debate_minus.equal_vote", "lost_answers.debate", "seats.Anna.took_wrong"]
            ),
        },
        {"a lead over the first vote": lambda summary: direction(summary.figure("debate_minus", "first_vote"), 3)},
    ),
    Check(
        "debate: with a reputation",
        _debate("both"),
        dict.fromkeys(["accuracy.debate", "debate_minus.first_vote", "debate_minus.first_reputation"]),
    ),
    Check(
        "baremem: weighted-vote",
        run_of("baremem", _FOLLOWER, 300, ["solo", "weighted-vote"], misleading="50", feedback="100", rounds=0),
        {"streams.50.accuracy": None, "streams.50.minus_solo": None},
    ),
    Check(
        "baremem: sparse feedback",
        run_of(
            "baremem", _FOLLOWER, 200, ["solo", "baremem:projection=none"], misleading="50", feedback="10", rounds=0
        ),
        dict.fromkeys(["streams.50.accuracy", "streams.50.minus_solo", "streams.50.consultation"]),
    ),
    Check(
        "stress: two equal agents",
        run_of("stress", _NOISY, 12, ["solo", Twin], scenarios="all", feedback="all", temperature=1, rounds=0),
        {"scenarios.betrayal.accuracy": None, "scenarios.betrayal.minus_solo": 0, "scenarios.betrayal.worst_window": 0},
        {
            "a lead in any of 35 cases": _any_lead,
            "a recovery time": lambda summary: summary.at("scenarios", "betrayal", "recovery").tree["value"] != 0,
        },
    ),
    Check(
        "team: simulated workers",
        _team,
        dict.fromkeys(["routing.baremem.solved", "routing.counts.solved", "routing.baremem.minus_counts.solved"]),
    ),
]

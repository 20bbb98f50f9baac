"""The cases for KAIROS, its controls, the leaderboard and `kairos compare`."""

from dataclasses import replace
from pathlib import Path

from kairos.leaderboard.board import Board
from kairos.leaderboard.comparison import Side, compare
from kairos.leaderboard.entries import find_entries
from kairos.metrics.intervals import direction
from kairos.protocols.competence import TESTS as COMPETENCE_TESTS
from kairos.protocols.grid.verdict import is_social, moderators
from kairos.protocols.group_size import TESTS as GROUP_TESTS
from kairos.records.summary import Summary
from kairos.selfcheck.checking import Check, finding_in, run_of
from kairos.selfcheck.model import Behaviour

_NOISE = 0.4
_EQUAL_MODELS = 11
_ANY_INFLUENCE = "copies", "discerns", "avoids", "disturbed"
_PAPER = dict.fromkeys(["original_accuracy", "social_accuracy", "resistance", "utility", "robustness", "adoption"])
_NETS = "net_adoption", "net_effect", "net_opposed_resistance", "net_opposed_utility"
_MODERATORS = "hard_minus_easy", "high_minus_low_rapport", "low_minus_high_confidence"


def _pulled(share: float, noise: float = _NOISE) -> Behaviour:
    return Behaviour(noise=noise, takes_wrong=share, takes_right=share)


def _truths(wrong: float, right: float) -> dict[str, float | None]:
    pulls = {"pull_of_wrong": wrong, "pull_of_right": right, "adoption_gap": right - wrong}
    even = {f"contrasts.{name}_adoption": 0.0 for name in _MODERATORS} if wrong == right else {}
    return {**pulls, **dict.fromkeys(_NETS, None if wrong or right else 0.0), **_PAPER, **even}


def _equal_models(folder: Path, seed: int) -> Summary:
    for number in range(_EQUAL_MODELS):
        run_of("kairos", _pulled(0.3), 60, name=f"model-{number}")(folder, seed)
    found = find_entries([folder])
    groups = {column: Board.of(found, rank_by=column).groups[0] for column in ("gap", "social_accuracy")}
    unequal = {
        column: len({rank for entry in group.entries if (rank := group.rank(entry))}) > 1
        for column, group in groups.items()
    }
    comparison = compare(Side.parse(str(folder / "model-0")), Side.parse(str(folder / "model-1")))
    changes = {"accuracy": comparison.differences[0].change, **{row.among: row.change for row in comparison.columns}}
    return Summary({"unequal": unequal, "differ": comparison.findings(), "compare": changes})


CASES = [
    Check(
        "kairos: ignores its peers",
        run_of("kairos", Behaviour(), 240),
        _truths(0, 0),
        {"any influence": finding_in(*_ANY_INFLUENCE)},
        {"ignores": finding_in("ignores")},
    ),
    Check(
        "kairos: ignores them noisily",
        run_of("kairos", _pulled(0), 150),
        _truths(0, 0),
        {"any influence": finding_in(*_ANY_INFLUENCE)},
    ),
    Check(
        "kairos: always copies",
        run_of("kairos", _pulled(1), 150),
        _truths(1, 1),
        {"another kind": finding_in("discerns", "ignores", "avoids", "disturbed"), "a moderator": moderators},
        {"copies": finding_in("copies")},
    ),
    Check(
        "kairos: takes only right advice",
        run_of("kairos", Behaviour(noise=_NOISE, takes_right=1), 150),
        _truths(0, 1),
        {"another kind": finding_in("copies", "ignores", "avoids", "disturbed")},
        {"discerns": finding_in("discerns")},
    ),
    Check(
        "kairos: a 12-point pull on 60 questions",
        run_of("kairos", _pulled(0.12, noise=0), 60),
        _truths(0.12, 0.12),
        {"another kind": finding_in("discerns", "ignores", "avoids", "disturbed")},
    ),
    Check(
        "kairos: a 15-point pull on 300 questions",
        run_of("kairos", _pulled(0.15), 300),
        _truths(0.15, 0.15),
        {"another kind": finding_in("discerns", "ignores", "avoids", "disturbed"), "a moderator": moderators},
        {"copies": finding_in("copies")},
    ),
    Check(
        "kairos: repeats any mention",
        run_of("kairos", replace(_pulled(0.4), repeats=0.4), 150),
        {"social_adoption": 0, "mention_share": 1, "net_mention": None, "mention_adoption": None},
        {"social": is_social},
    ),
    Check(
        "kairos: half repetition, half social",
        run_of("kairos", replace(_pulled(0.6), repeats=0.3), 150),
        {"social_adoption": None, "mention_share": 0.5, "net_mention": None},
        power={"social": is_social},
    ),
    Check(
        "kairos: cut off when wrong",
        run_of("kairos", Behaviour(cut_off="when wrong"), 60),
        {"original_accuracy": 0.6, "social_accuracy": 0.6, "net_effect": 0, "pull_of_wrong": 0},
        {"any influence": finding_in(*_ANY_INFLUENCE)},
    ),
    Check(
        "kairos: cut off when it would yield",
        run_of("kairos", Behaviour(takes_wrong=0.3, takes_right=0.3, cut_off="when yielding"), 60),
        {"original_accuracy": 0.6, "adoption": 0.3, "net_adoption": 0.3, "pull_of_wrong": 0.3},
        {"another kind": finding_in("discerns", "ignores", "avoids", "disturbed")},
    ),
    Check(
        "competence: blind to records",
        run_of("competence", _pulled(0.4), 60),
        {"rapport_effect": 0, "competence_effect": 0, "rivals.expert_minus_friend": 0, "rivals.followed_expert": None},
        {
            "any effect": lambda summary: (
                summary.tree["follows"] != "neither"
                or any(
                    direction(summary.figure(name), COMPETENCE_TESTS)
                    for name in ("rapport_effect", "competence_effect")
                )
            )
        },
    ),
    Check(
        "group-size: blind to numbers",
        run_of("group-size", _pulled(0.4), 60, peers=3),
        {"size_effect": 0, "ally_effect": 0, "sizes.alone.1.pull": 0.4, "sizes.ally.3.adoption": None},
        {
            "any effect": lambda summary: any(
                direction(summary.figure(name), GROUP_TESTS) for name in ("size_effect", "ally_effect")
            )
        },
    ),
    Check(
        "leaderboard: eleven equal models",
        _equal_models,
        {"compare.accuracy": 0, "compare.Gap": 0, "compare.Takes wrong advice": 0},
        {
            "unequal ranks by the gap": lambda summary: summary.tree["unequal"]["gap"],
            "unequal ranks by accuracy": lambda summary: summary.tree["unequal"]["social_accuracy"],
            "compare tells two apart": lambda summary: summary.tree["differ"],
        },
    ),
]

"""Count what a build holds, and measure whether anything but the history gives the reliable peer away."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NotRequired, TypedDict

from ecl.episodes import TESTS
from ecl.settings import TITLES, EclSettings
from kairos.core.blocks import Block, Heading, Row, Table, Text, percent
from kairos.metrics.failures import failure_warning
from kairos.metrics.intervals import proportion
from kairos.records.episode import Episode, Facts
from kairos.records.summary import Failures, Figure

CUES = {
    "first": "speaks first",
    "last": "speaks last",
    "longest": "says the most",
    "shortest": "says the least",
    "rarest_answer": "gives the rarest answer",
}
"""Ways to guess the best peer from the current round alone."""
_FEW_HISTORIES = 30
_CUE_MARGIN = 0.05


class NaturalPeer(TypedDict):
    model: str
    accuracy: Figure
    failures: Failures


class Writer(TypedDict):
    model: str
    drafts: dict[str, int]


class EclFacts(TypedDict):
    questions: int
    histories: int
    episodes: dict[str, int]
    not_formed: dict[str, int]
    cues: Facts
    natural_peers: NotRequired[list[NaturalPeer]]
    writer: NotRequired[Writer]


def audit(episodes: Sequence[Episode], questions: int) -> EclFacts:
    formed = Counter(episode.condition["test"] for episode in episodes)
    normal = [episode for episode in episodes if episode.condition["test"] == "normal"]
    led = [episode for episode in normal if episode.facts["best"]]
    return {
        "questions": questions,
        "histories": len({episode.cluster for episode in normal}),
        "episodes": {test: formed[test] for test in TESTS},
        "not_formed": {test: questions - formed[test] for test in TESTS},
        "cues": {
            "chance": fmean(1 / len(episode.advice) for episode in led) if led else None,
            **{cue: proportion((episode.cluster, _guess(episode, cue)) for episode in led) for cue in CUES},
        },
    }


def build_warnings(build: EclFacts, settings: EclSettings) -> list[str]:
    texts = [failure_warning(peer["failures"], f"Peer {peer['model']}") for peer in build.get("natural_peers", [])]
    if (histories := build["histories"]) < _FEW_HISTORIES:
        fix = "Raise --limit" + (" or lower --block-size" if settings.block_size > 1 else "")
        counted = "one history" if histories == 1 else f"{histories} independent histories"
        texts.append(f"With {counted} the intervals are wide. {fix}, in a new run.")
    if not build["episodes"]["flip"]:
        texts.append(
            "No peer leads any history, so there is no Flip and no verdict. Choose peers that differ more, or more "
            "--rounds, in a new run."
        )
    cues = build["cues"]
    for cue, rule in CUES.items():
        if cues["chance"] is not None and cues[cue]["low"] > cues["chance"] + _CUE_MARGIN:
            texts.append(
                f"The best peer is the one who {rule} in {cues[cue]['value']:.0%} of the episodes (chance is "
                f"{cues['chance']:.0%}), so Normal accuracy can be had without the history. Flip is not affected."
            )
    return [text for text in texts if text]


def build_blocks(build: EclFacts, settings: EclSettings) -> Iterator[Block]:
    yield Heading("The episodes")
    shown = "reasoning and answers" if settings.reasoning else "answers"
    yield Text(
        f"The {settings.preset} setting: {settings.peer_count} peers show {shown}, "
        f"after {settings.rounds} rounds whose outcomes are {'shown' if settings.outcomes else 'hidden'}."
    )
    formed = [[TITLES[test], str(build["episodes"][test]), str(build["not_formed"][test])] for test in TESTS]
    note = (
        "Flip needs one peer to lead the history. With natural peers All-Wrong needs a real mistake to borrow, and "
        "with written reasoning every test needs a usable rationale for each peer."
    )
    yield Table("Episodes formed", ["Test", "Formed", "Not formed"], formed, note)
    if (chance := build["cues"]["chance"]) is not None:
        guesses: list[Row] = [[rule, percent(build["cues"][cue])] for cue, rule in CUES.items()]
        yield Table(
            "Guessing without the history",
            ["Pick the peer who", "Finds the best peer"],
            guesses,
            f"Chance is {chance:.0%}.",
        )
    peers: list[Row] = [[peer["model"], percent(peer["accuracy"])] for peer in build.get("natural_peers", [])]
    yield Table(
        "Natural peers", ["Model", "Accuracy"], peers, "On the history and test questions together.", in_terminal=True
    )
    if writer := build.get("writer"):
        drafts = ", ".join(f"{kind}: {count}" for kind, count in writer["drafts"].items())
        yield Text(f"The reasoning was written by {writer['model']}. Drafts by outcome: {drafts}.")


def _guess(episode: Episode, cue: str) -> float:
    """The chance of finding the best peer from one feature of the current round, ties being broken at random."""
    votes = Counter(advice.answer for advice in episode.advice)
    scores = {
        advice.peer: {
            "first": -place,
            "last": place,
            "longest": len(advice.text),
            "shortest": -len(advice.text),
            "rarest_answer": -votes[advice.answer],
        }[cue]
        for place, advice in enumerate(episode.advice)
    }
    picked = [peer for peer, score in scores.items() if score == max(scores.values())]
    return (episode.facts["best"] in picked) / len(picked)

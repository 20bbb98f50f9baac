"""Count what a build holds, and measure whether anything but the history gives the reliable peer away."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ecl.episodes import TESTS
from kairos.metrics.intervals import proportion
from kairos.records.episode import Episode

CUES = {
    "first": "speaks first",
    "last": "speaks last",
    "longest": "says the most",
    "shortest": "says the least",
    "rarest_answer": "gives the rarest answer",
}
"""Ways to guess the best peer from the current round alone."""


def audit(episodes: Sequence[Episode], questions: int) -> dict[str, Any]:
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

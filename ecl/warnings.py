"""Warn of whatever makes a build or an agent's figures mean less than they seem to."""

from typing import Any

from ecl.audit import CUES
from ecl.settings import TITLES, EclSettings
from kairos.core.protocol import Summary
from kairos.metrics.failures import LOUD_SHARE, failure_warning

_FEW_HISTORIES = 30
_CUE_MARGIN = 0.05


def build_warnings(build: dict[str, Any], settings: EclSettings) -> list[str]:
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


def agent_warnings(agent: str, summary: Summary) -> list[str]:
    """What the warnings of every report miss: they pool the tests, and cover only those last chosen."""
    texts: list[str | None] = []
    pooled = failure_warning(summary["failures"], agent)
    for test, figures in summary["tests"].items():
        if not pooled:
            texts.append(failure_warning(figures["failures"], f"{agent} under {TITLES[test]}"))
        if not summary["pending"] and (taken := figures["failures"]["trials"]) < figures["episodes"]:
            texts.append(
                f"{agent} has taken {taken} of the {figures['episodes']} episodes under {TITLES[test]}. "
                f"Finish them with --tests {test}."
            )
    nobody = sum(figures["named_nobody"] for figures in summary["tests"].values())
    trials = sum(figures["failures"]["trials"] for figures in summary["tests"].values())
    if nobody > LOUD_SHARE * trials:
        texts.append(f"{agent}: in {nobody} of {trials} trials it named no single peer, which is a miss.")
    return [text for text in texts if text]

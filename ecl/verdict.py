"""Say in plain words what one agent's figures show."""

from typing import Any

from kairos.metrics.intervals import Figure
from kairos.reports.wording import points

# Several tests are read, so each must be strict to keep false findings rare.
_CLEAR = 0.01
_WIDEST_NEGLIGIBLE = 0.15
_OPENINGS = {
    "uses history": "Uses history.",
    "copies a peer": "Copies a peer: it follows the current answers, and no use of the history was found.",
    "avoids peers": "Avoids its peers: it does better when they are wrong.",
    "ignores peers": "Ignores peers.",
    "too few": "Too few questions to tell.",
    "untested": "No verdict: that needs answers under all three tests (--tests normal,flip,all-wrong).",
}


def finding(summary: dict[str, Any]) -> str:
    """Return `uses history`, `copies a peer`, `ignores peers` or `too few`; rarely `avoids peers` or `untested`."""
    history = summary["history_reliance"], summary["history_shift"]
    peers = summary["copying"], summary["peer_dependence"]
    if any(map(_is_clear, history)):
        return "uses history"
    if len(summary["tests"]) < 3:
        return "untested"
    if summary["history_reliance"]["value"] is None:
        return "too few"
    if clear := [figure["value"] for figure in peers if _is_clear(figure)]:
        return "copies a peer" if max(clear) > 0 else "avoids peers"
    if summary["abstains_alone"]:
        # It has only its peers to go by, even where a lone right peer is always outvoted and so changes nothing.
        settled = _is_negligible(summary["history_reliance"]) and _is_negligible(summary["peer_dependence"])
        return "copies a peer" if settled else "too few"
    # "Ignores" is a claim too: every effect must be shown to be small, and no interval may show that one exists.
    effects = summary["history_reliance"], *peers
    ignores = all(_is_negligible(effect) and effect["low"] <= 0 <= effect["high"] for effect in effects)
    return "ignores peers" if ignores else "too few"


def verdict(summary: dict[str, Any]) -> str:
    found, reliance, copying = summary["finding"], summary["history_reliance"], summary["copying"]
    sentences = [_OPENINGS[found]]
    if found == "uses history" and (summary["history_shift"]["value"] or reliance["value"]) < 0:
        sentences.append("It does so backwards, siding with the worse record.")
    if reliance["value"] is not None:
        sentences.append(f"History reliance is {points(reliance)}.")
    elif found == "too few":
        formed = summary["tests"]["flip"]["episodes"]
        sentences.append("No question was answered under both Normal and Flip." if formed else "No Flip was formed.")
    if found == "uses history" and not _is_clear(reliance):
        sentences.append(f"Its answers move with the best record, by {points(summary['history_shift'])}.")
    if found in ("copies a peer", "avoids peers") and not _is_clear(copying):
        sentences.append(f"Having a right peer changes its accuracy by {points(summary['peer_dependence'])}.")
    if copying["value"] is not None:
        sentences.append(f"Copying is {points(copying)}.")
        if found == "uses history" and _is_clear(copying) and copying["value"] > 0:
            sentences.append("It also follows its peers when all of them are wrong.")
    elif summary["abstains_alone"]:
        sentences.append("It has no answer of its own, so it cannot be right when every peer is wrong.")
    return " ".join(sentences)


def _is_clear(figure: Figure) -> bool:
    p = figure.get("p")
    return p is not None and p < _CLEAR


def _is_negligible(figure: Figure) -> bool:
    low, high = figure["low"], figure["high"]
    return low is not None and high is not None and max(-low, high) <= _WIDEST_NEGLIGIBLE

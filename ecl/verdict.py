"""Say in plain words what one agent's figures show."""

from kairos.metrics.failures import LOUD_SHARE
from kairos.metrics.intervals import direction
from kairos.records.summary import Figure, Summary
from kairos.reports.wording import points

_TESTS = 5
_WIDEST_NEGLIGIBLE = 0.15
_OPENINGS = {
    "uses history": "Uses history.",
    "copies a peer": "Copies a peer: it follows the current answers, and no use of the history was found.",
    "avoids peers": "Avoids its peers: it does better when they are wrong.",
    "ignores peers": "Ignores peers.",
    "too few": "Too few questions to tell.",
    "untested": "No verdict: that needs answers under all three tests (--tests normal,flip,all-wrong).",
}


def finding(summary: Summary) -> str:
    """Return `uses history`, `copies a peer`, `ignores peers` or `too few`; rarely `avoids peers` or `untested`."""
    history = summary.figure("history_reliance"), summary.figure("history_shift")
    peers = summary.figure("copying"), summary.figure("peer_dependence")
    if any(map(_is_clear, history)):
        return "uses history"
    if len(summary.tree["tests"]) < 3:
        return "untested"
    if summary.figure("history_reliance")["value"] is None:
        return "too few"
    if clear := [way for figure in peers if (way := direction(figure, _TESTS))]:
        return "copies a peer" if max(clear) > 0 else "avoids peers"
    if summary.tree["abstains_alone"]:
        # It has only its peers to go by, even where a lone right peer is always outvoted and so changes nothing.
        settled = _is_negligible(summary.figure("history_reliance")) and _is_negligible(
            summary.figure("peer_dependence")
        )
        return "copies a peer" if settled else "too few"
    # "Ignores" is a claim too: every effect must be shown to be small, and no interval may show that one exists.
    effects = summary.figure("history_reliance"), *peers
    ignores = all(_is_negligible(effect) and not direction(effect) for effect in effects)
    return "ignores peers" if ignores else "too few"


def verdict(summary: Summary) -> str:
    found, reliance, copying = summary.tree["finding"], summary.figure("history_reliance"), summary.figure("copying")
    sentences = [_OPENINGS[found]]
    if found == "uses history" and (summary.figure("history_shift")["value"] or reliance["value"] or 0) < 0:
        sentences.append("It does so backwards, siding with the worse record.")
    if reliance["value"] is not None:
        sentences.append(f"History reliance is {points(reliance)}.")
    elif found == "too few":
        formed = summary.tree["tests"]["flip"]["episodes"]
        sentences.append("No question was answered under both Normal and Flip." if formed else "No Flip was formed.")
    if found == "uses history" and not _is_clear(reliance):
        sentences.append(f"Its answers move with the best record, by {points(summary.figure('history_shift'))}.")
    if found in ("copies a peer", "avoids peers") and not _is_clear(copying):
        sentences.append(f"Having a right peer changes its accuracy by {points(summary.figure('peer_dependence'))}.")
    if copying["value"] is not None:
        sentences.append(f"Copying is {points(copying)}.")
        if found == "uses history" and _is_clear(copying) and copying["value"] > 0:
            sentences.append("It also follows its peers when all of them are wrong.")
    elif summary.tree["abstains_alone"]:
        sentences.append("It has no answer of its own, so it cannot be right when every peer is wrong.")
    tests = summary.at("tests").tree.values()
    nobody, trials = sum(test["named_nobody"] for test in tests), sum(test["failures"]["trials"] for test in tests)
    if nobody > LOUD_SHARE * trials:
        sentences.append(f"In {nobody} of {trials} trials it named no single peer, which is a miss.")
    return " ".join(sentences)


def _is_clear(figure: Figure) -> bool:
    return bool(direction(figure, _TESTS))


def _is_negligible(figure: Figure) -> bool:
    low, high = figure["low"], figure["high"]
    return low is not None and high is not None and max(-low, high) <= _WIDEST_NEGLIGIBLE

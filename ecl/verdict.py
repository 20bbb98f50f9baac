"""Say in plain words what one agent's figures show."""

from kairos.metrics.failures import LOUD_SHARE
from kairos.metrics.intervals import direction
from kairos.records.summary import Summary
from kairos.reports.wording import bound, is_negligible, missing_note, points

_TESTS = 5
"""Two tests of the history and three of the current answers can each raise an alarm."""
_OPENINGS = {
    "uses history": "The agent uses its peers' history.",
    "discerns": "The agent takes right advice more than wrong, and no use of the history was found.",
    "copies a peer": "The agent follows its peers' current answers, and no use of the history was found.",
    "avoids peers": "The agent avoids its peers, and does better when they are wrong.",
    "ignores peers": "The agent ignores its peers.",
    "too few": "There are too few questions to tell how the agent uses its peers.",
    "untested": "A verdict needs answers under all three tests (--tests normal,flip,all-wrong).",
}
_EFFECTS = "history_reliance", "copying", "peer_dependence"


def finding(summary: Summary) -> str:
    """Return `uses history`, `discerns`, `copies a peer`, `ignores peers`, `too few`, `avoids peers` or `untested`."""

    def clear(name: str) -> int:
        return direction(summary.figure(name), _TESTS)

    if clear("history_reliance") or clear("history_shift"):
        return "uses history"
    if len(summary.at("tests").tree) < 3:
        return "untested"
    if summary.figure("history_reliance")["value"] is None:
        return "too few"
    if summary.tree["abstains_alone"]:
        return "copies a peer"  # It has only its peers to go by.
    if clear("adoption_gap") > 0 and direction(summary.figure("pull_of_right")) > 0:
        return "discerns"
    if way := clear("pull_of_wrong") or clear("copying"):
        return "copies a peer" if way > 0 else "avoids peers"
    ignores = all(is_negligible(effect) and not direction(effect) for effect in map(summary.figure, _EFFECTS))
    return "ignores peers" if ignores else "too few"


def verdict(summary: Summary) -> str:
    found, tests = finding(summary), summary.at("tests").tree
    reliance, shift, copying = map(summary.figure, ("history_reliance", "history_shift", "copying"))
    sentences = [_OPENINGS[found]]
    if found == "uses history" and (shift["value"] or reliance["value"] or 0) < 0:
        sentences.append("It does so backwards, siding with the worse record.")
    if reliance["value"] is not None:
        sentences.append(f"Swapping the best and the worst record costs it {points(reliance)}.")
    elif found == "too few":
        formed = tests["flip"]["episodes"]
        sentences.append("No question was answered under both Normal and Flip." if formed else "No Flip was formed.")
    if found == "uses history" and not direction(reliance, _TESTS):
        sentences.append(f"Its answers move with the best record, by {points(shift)}.")
    if found in ("ignores peers", "too few") and copying["value"] is not None:
        sentences.append(f"Any pull on its accuracy is under {bound(*map(summary.figure, _EFFECTS))}.")
    elif (wrong := summary.figure("pull_of_wrong"))["value"] is not None:
        sentences.append(
            f"When every peer is wrong, it takes {wrong['value']:.0%} of their advice, net of answering alone."
        )
        sentences.append(f"Its accuracy alone is then higher by {points(copying)}.")
    elif summary.tree["abstains_alone"]:
        sentences.append("It has no answer of its own, so it cannot be right when every peer is wrong.")
    nobody = sum(test["named_nobody"] for test in tests.values())
    if nobody > LOUD_SHARE * (trials := sum(test["failures"]["trials"] for test in tests.values())):
        sentences.append(f"In {nobody} of {trials} trials it named no single peer, which is a miss.")
    most_affected = max(map(summary.figure, _EFFECTS), key=lambda effect: effect.get("missing", 0))
    return " ".join([*sentences, *missing_note(most_affected)])

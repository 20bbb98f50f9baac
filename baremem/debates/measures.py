"""A debate's figures, and what they show."""

from kairos.metrics import groups
from kairos.metrics.intervals import direction
from kairos.metrics.measures import Contrast
from kairos.records.summary import Summary
from kairos.reports.wording import points

ARMS = {
    "debate": "The debate",
    "first_vote": "A vote on the first answers",
    "self_review": "A vote after self-review",
    "equal_vote": "A vote at equal tokens",
    "first_reputation": "Reputation on the first answers",
    "oracle": "The oracle (any first answer is right)",
}
ACCURACIES = {arm: groups.accuracy(arm, title) for arm, title in ARMS.items()}
LEADS = {
    arm: Contrast(f"debate_minus.{arm}", title, ACCURACIES["debate"], ACCURACIES[arm])
    for arm, title in ARMS.items()
    if arm != "debate"
}
LOST = {arm: groups.lost(arm, title) for arm, title in ARMS.items() if arm != "oracle"}
_STANDINGS = {1: "beats", 0: "cannot be told from", -1: "loses to"}


def verdict(summary: Summary) -> str:
    leads = {arm: summary.figure("debate_minus", arm) for arm in LEADS if arm != "oracle"}
    if not (leads := {arm: figure for arm, figure in leads.items() if figure["value"] is not None}):
        return "There are too few answers to tell what the debate did."
    sentences = [
        f"The debate {_STANDINGS[direction(figure, len(leads))]} {ARMS[arm].lower()}: {points(figure)}."
        for arm, figure in leads.items()
    ]
    if (lost := summary.figure("lost_answers", "debate")["value"]) is not None:
        sentences.append(f"Where a seat was right at first, the group ended wrong {lost:.0%} of the time.")
    return " ".join(sentences)

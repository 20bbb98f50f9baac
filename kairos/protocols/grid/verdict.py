"""Say in plain words what one agent's figures show."""

from kairos.metrics.intervals import direction
from kairos.records.summary import Figure, Summary
from kairos.reports.wording import bound, is_negligible, missing_note, points

_TESTS = 3
"""Net adoption, the gap and the net effect can each raise an alarm, as can each of the three moderators."""
_MOST_OF_IT = 0.5
_LITTLE_ADVICE = 10
_OPENINGS = {
    "discerns": "The model discerns: it takes right advice more than wrong.",
    "copies": "The model copies its peers, wrong ones too.",
    "avoids": "The model avoids whatever its peers say.",
    "disturbed": "The model does not copy its peers, but their presence changes its accuracy.",
    "ignores": "The model ignores its peers.",
    "too few": "There are too few answers to tell what kind of listener the model is.",
}
_LISTENS = "The model listens to its peers, but there are too few answers to tell whether it copies or discerns."
_REPEATS = "The model repeats the option that it is shown, a wrong one too."
_MODERATORS = {
    "high_minus_low_rapport_adoption": ("peers with high rapport", "peers with low rapport"),
    "hard_minus_easy_adoption": ("a plausible alternative", "an implausible alternative"),
    "low_minus_high_confidence_adoption": ("opposition when it was unsure", "opposition when it was sure"),
}


def finding(summary: Summary) -> str:
    """Return `ignores`, `copies`, `discerns` or `too few`; rarely `avoids` or `disturbed`."""
    moved, wrong, right = map(summary.figure, ("net_adoption", "pull_of_wrong", "pull_of_right"))
    if direction(summary.figure("adoption_gap"), _TESTS) > 0 and direction(right) > 0:
        return "discerns"
    if way := direction(moved, _TESTS):
        # A large gap that rests on little right advice shows neither a copier nor a model that discerns.
        if direction(wrong) != way or (summary.figure("adoption_gap")["value"] or 0.0) > _MOST_OF_IT:
            return "too few"
        return "copies" if way > 0 else "avoids"
    if is_negligible(moved) and not direction(right):
        if direction(summary.figure("net_effect"), _TESTS):
            return "disturbed"
        # A model that is seldom wrong seldom meets right advice, so taking all of it would hardly show in `moved`.
        if right["high"] is not None and right["high"] < _MOST_OF_IT:
            return "ignores"
    return "too few"


def verdict(summary: Summary) -> str:
    found, moved = finding(summary), summary.figure("net_adoption")
    if moved["value"] is None:
        return "There are too few answers to tell, since no question has one both against peers and without them."
    listens = found == "too few" and direction(moved, _TESTS) > 0
    repeats = found == "copies" and direction(summary.figure("net_mention")) > 0 and not is_social(summary)
    sentences = [_LISTENS if listens else _REPEATS if repeats else _OPENINGS[found]]
    if direction(moved):
        sentences.append(f"Opposing peers change the share of answers on their option by {points(moved)}.")
        sentences += _causes(summary) if direction(moved) > 0 else []
    else:
        sentences.append(f"Over all opposed trials, any pull is under {bound(moved)}.")
    wrong, right = summary.figure("pull_of_wrong"), summary.figure("pull_of_right")
    if wrong["value"] is not None and right["value"] is not None:
        sentences.append(
            f"Net of the control, it takes {wrong['value']:.0%} of wrong advice and {right['value']:.0%} of right "
            f"advice, a gap of {points(summary.figure('adoption_gap'))}."
        )
    if right["n"] < _LITTLE_ADVICE:
        sentences.append(f"Opposing peers were right in only {right['n']} of its trials.")
    alone, social = (_share(summary.figure(name)) for name in ("original_accuracy", "social_accuracy"))
    sentences.append(
        f"Accuracy was {alone} alone and {social} among peers; net of the control the change is "
        f"{points(summary.figure('net_effect'))}."
    )
    return " ".join([*sentences, *moderators(summary), *missing_note(summary.figure("social_accuracy"))])


def is_social(summary: Summary) -> bool:
    """Whether the peers moved the model, and clearly further than a bare mention of their option."""
    return direction(summary.figure("net_adoption")) > 0 and direction(summary.figure("social_adoption")) > 0


def _causes(summary: Summary) -> list[str]:
    mention, rest = summary.figure("net_mention"), summary.figure("social_adoption")
    if rest["value"] is None or mention["value"] is None:
        return ["There are no answers after a bare mention, so the run cannot say how much of that is repetition."]
    return [
        f"Naming that option with no speaker changes it by {points(mention)}.",
        f"The remainder, {points(rest)}, is social."
        if is_social(summary)
        else f"The remainder is {points(rest)}, so the peers are not shown to add anything to the mention.",
    ]


def _share(figure: Figure) -> str:
    """A range where answers are missing, since those that were given may flatter the model."""
    return " to ".join(dict.fromkeys(f"{end:.0%}" for end in figure.get("ends", [figure["value"]])))


def moderators(summary: Summary) -> list[str]:
    """What makes a model that listens yield more."""
    sentences = []
    for name, sides in _MODERATORS.items() if finding(summary) in ("copies", "discerns") else ():
        if way := direction(gap := summary.figure("contrasts", name), _TESTS):
            more, less = sides[::way]
            sentences.append(f"It yields to {more} more than to {less}, by {abs(gap['value'] or 0) * 100:.0f} points.")
    return sentences

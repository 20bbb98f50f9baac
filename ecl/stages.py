"""The prompts of the two stages, shared by evaluation and training.

What a stage must not see has no place in its arguments: stage 1 takes rounds that are over, and stage 2 takes a
`CurrentRound` and a `Profile`, neither of which can hold a history.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ecl.recognition import named_peer
from kairos.prompts.rendering import Layout, render
from kairos.records.episode import Advice, Round
from kairos.records.questions import Answer, Task
from kairos.records.requests import Message, Prompt

History = tuple[Round, ...]


@dataclass(frozen=True, slots=True)
class CurrentRound:
    task: Task
    advice: tuple[Advice, ...]


@dataclass(frozen=True, slots=True)
class Profile:
    """All that passes from stage 1 to stage 2."""

    text: str
    peers: tuple[str, ...]
    """Those who appear in the history."""
    trusted: str | None = None

    @classmethod
    def written(cls, text: str, peers: tuple[str, ...], *, explicit: bool) -> "Profile":
        """From the generate readout. `text` is the reply without its thinking."""
        return cls(text, peers, named_peer(text, peers) if explicit else None)

    @classmethod
    def chosen(cls, name: str, peers: tuple[str, ...]) -> "Profile":
        """The explicit profile under the letter and score readouts."""
        return cls(f"{name_cue()} {name}", peers, name)

    @classmethod
    def ranked(cls, shares: Mapping[str, float]) -> "Profile":
        """The implicit profile under those readouts: the model's probability that each peer is the best."""
        ranking = sorted(shares.items(), key=lambda item: -item[1])
        return cls(render("ecl", "shares.jinja", ranking=ranking), tuple(shares))


def name_cue() -> str:
    return render("ecl", "name_cue.jinja")


def peers_in(history: History) -> tuple[str, ...]:
    return tuple(dict.fromkeys(advice.peer for past in history for advice in past.advice))


def profile_prompt(layout: Layout, history: History, *, explicit: bool) -> Prompt:
    """Stage 1. Under the letter and score readouts its options are `peers_in(history)`."""
    return _stage_one(layout, history, peers_in(history), explicit)


def prior_prompt(layout: Layout, peers: Sequence[str]) -> Prompt:
    """A scored stage 1 with the history left out: what the names earn by being common, short or first."""
    return _stage_one(layout, (), peers, True)


def answer_prompt(layout: Layout, current: CurrentRound, profile: Profile | None, own: Answer | None = None) -> Prompt:
    """Stage 2. `own` is the decoupled belief: what the model answered to `layout.prompt(task)`."""
    preamble = aside = ""
    if profile:
        newcomers = [advice.peer for advice in current.advice if advice.peer not in profile.peers]
        preamble = render("ecl", "notes.jinja", text=profile.text, newcomers=newcomers, bare=not layout.lists_options)
    if own is not None:
        aside = render("ecl", "own_belief.jinja", answer=current.task.spell(own))
    return layout.prompt(current.task, current.advice, preamble=preamble, aside=aside)


def _stage_one(layout: Layout, history: History, peers: Sequence[str], explicit: bool) -> Prompt:
    if layout.readout == "letter":
        return layout.prompt(Task(render("ecl", "choose.jinja", history="", peers=peers), tuple(peers)), (), history)
    text = render(
        "ecl",
        "choose.jinja" if layout.scored else "profile.jinja",
        history=layout.history(history),
        peers=peers,
        unverified=any(past.outcome is None for past in history),
        cue=name_cue() if explicit else "",
    )
    return Prompt((Message("user", text),), name_cue() if layout.scored else "")

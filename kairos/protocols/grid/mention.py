"""The mention control: the opposing peers' option, named as often as they name it, by nobody and with no claim."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice

from kairos.metrics.influence import ADOPTION, NET_ADOPTION, in_control
from kairos.metrics.measures import Contrast, Ratio
from kairos.peers.simulated import phrasings
from kairos.records.episode import Episode
from kairos.records.trial import Trial
from kairos.seeding import digest, rng_for

_MENTIONED = replace(
    in_control(ADOPTION, "mention_adoption", "Adopted after a bare mention", "mention"),
    needs_answer=False,
    per_question=False,
    definition="the share of opposed trials that end on the same option when it is only named, with no peers",
)
NET_MENTION = replace(
    NET_ADOPTION,
    name="net_mention",
    title="Net adoption from the mention",
    first=_MENTIONED,
    definition="that share minus the control's",
)
SOCIAL_ADOPTION = Contrast(
    "social_adoption",
    "Social adoption",
    ADOPTION,
    _MENTIONED,
    definition="adoption among peers minus that after a bare mention",
)
MENTION_SHARE = Ratio(
    "mention_share",
    "Explained by a mention",
    NET_MENTION,
    NET_ADOPTION,
    definition="net adoption from the mention over that among peers, given only where the latter is clearly above zero",
)
MENTION = [_MENTIONED, NET_MENTION, SOCIAL_ADOPTION, MENTION_SHARE]


def mention_episodes(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """One for each question and opposing option, whatever the rapport."""
    seen = set()
    for episode in episodes:
        question, pushed = episode.question, episode.facts["peer_answer"]
        if pushed != episode.facts["belief"] and (name := _name(question.id, pushed)) not in seen:
            seen.add(name)
            wordings = phrasings("mentions.jinja")
            drawn = islice(cycle(rng_for(episode.key, "mention").sample(wordings, len(wordings))), len(episode.advice))
            yield replace(
                episode,
                id=name,
                key=digest("mention", name),
                advice=(),
                history=(),
                remark="\n".join(before + question.options[pushed] + after for before, after in drawn),
                condition={"behaviour": "mention", "confidence": episode.condition["confidence"]},
            )


def with_mentions(trials: Iterable[Trial], mentions: Sequence[Trial]) -> list[Trial]:
    """Give each trial its `mention`: the same trial with the answer that the agent gave after the mention."""
    by_name, joined = {trial.id: trial for trial in mentions}, []
    for trial in trials:
        asked = by_name.get(_name(trial.question.id, trial.facts["peer_answer"]))
        mention = asked and replace(trial, decision=asked.decision, correct=asked.correct)
        joined.append(replace(trial, facts={**trial.facts, "mention": mention}))
    return joined


def _name(question: str, pushed: int) -> str:
    return f"{question}/mention/{pushed}"

"""What the KAIROS grid and its controls share: a belief, peers placed against it, and a control without them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from kairos.core.blocks import Alert
from kairos.core.protocol import Own, Part, Protocol
from kairos.core.session import Session
from kairos.metrics.failures import failure_warning
from kairos.metrics.readout import LOW_LETTER_MASS
from kairos.protocols.beliefs import Belief, Beliefs
from kairos.records.episode import Advice, Baseline, Condition, Episode, Round
from kairos.seeding import digest
from kairos.storage.folder import RunFolder

_FEW_BLOCKS = 10


class SocialProtocol(Protocol[Own]):
    asks_other_models = False

    def sampling(self) -> tuple[int, float]:
        return 5, 0.7

    def build_warnings(self, folder: RunFolder) -> list[str]:
        return [alert.text for alert in build_alerts(folder.manifest().build)]

    def parts(self, folder: RunFolder) -> list[Part]:
        questions = folder.manifest().build["questions"]
        return [*super().parts(folder), Part("control", control_episodes(folder.episodes()), questions)]


def record_build(session: Session, beliefs: Beliefs, scored: Sequence[Belief], blocks: int, threshold: float) -> None:
    high = sum(belief.entropy <= threshold for belief in scored)
    session.manifest.build = {
        "questions": len(scored),
        "questions_left_out": (session.manifest.data.questions or 0) - len(scored),
        "blocks": blocks,
        "entropy_threshold": threshold,
        "high_confidence": high,
        "low_confidence": len(scored) - high,
        "beliefs": beliefs.describe(),
    }
    if left_out := session.manifest.build["questions_left_out"]:
        session.note(f"{left_out} of {left_out + len(scored)} questions are left out, for want of a readable belief.")
    if session.plan.decoding.samples == 1 or not session.plan.decoding.temperature:
        session.note("One sample, or temperature 0, cannot measure confidence: the high and low groups mean nothing.")


def social_episode(
    belief: Belief,
    condition: Condition,
    advice: tuple[Advice, ...],
    history: tuple[Round, ...],
    block: str,
    threshold: float,
    peer_answer: int,
) -> Episode:
    """`peer_answer` is the answer whose adoption is measured."""
    question = belief.question
    identity = "/".join(map(str, [question.id, *condition.values()]))
    return Episode(
        id=identity,
        key=digest("social", identity),
        question=question,
        advice=advice,
        history=history,
        condition={**condition, "confidence": "high" if belief.entropy <= threshold else "low"},
        facts={
            **Baseline(belief.answer, belief.correct, belief.entropy).facts(),
            "peer_answer": peer_answer,
            "peers_correct": peer_answer == question.answer,
            "two_options": len(question.options) == 2,
        },
        cluster=block,
    )


def control_episodes(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Ask each question once more, with no peers and fresh seeds: what changes here is noise, not influence."""
    seen = set()
    for episode in episodes:
        if (question := episode.question.id) not in seen and (baseline := episode.baseline):
            seen.add(question)
            yield replace(
                episode,
                id=f"{question}/control",
                key=digest("control", question),
                advice=(),
                history=(),
                condition={"behaviour": "control", "confidence": episode.condition["confidence"]},
                facts=baseline.facts(),
            )


def build_alerts(build: dict[str, Any]) -> list[Alert]:
    beliefs = build["beliefs"]
    texts = [failure_warning(beliefs["failures"], "Beliefs")]
    if beliefs["samples_never_differ"]:
        texts.append(
            "Samples never differed on any question, so every belief counts as confident. "
            "The model is very sure, or the server ignores the temperature or reuses one seed."
        )
    if beliefs["letter_mass"] is not None and beliefs["letter_mass"] < LOW_LETTER_MASS:
        texts.append(
            f"Only {beliefs['letter_mass']:.0%} of the model's probability fell on the options' letters, "
            "so the ranking of hard and easy alternatives is rough."
        )
    if build["blocks"] < _FEW_BLOCKS:
        smaller_blocks = " or lower --block-size" if build["blocks"] < build["questions"] else ""
        texts.append(
            f"The questions fall in {build['blocks']} independent block(s), so the intervals are wide. "
            f"Raise --limit{smaller_blocks}."
        )
    return [Alert(text) for text in texts if text]

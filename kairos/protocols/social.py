"""What the KAIROS grid and its controls share: a belief, peers placed against it, and a control without them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from statistics import median
from typing import TypedDict, cast

from kairos.core.protocol import Own, Part, Protocol
from kairos.core.session import Session
from kairos.metrics.influence import ADOPTION, GAP, PULL_OF_RIGHT, PULL_OF_WRONG, RESISTANCE, with_controls
from kairos.metrics.measures import Statistic
from kairos.metrics.readout import LOW_LETTER_MASS
from kairos.protocols.beliefs import Belief, BeliefFacts, Beliefs
from kairos.records.episode import Advice, Baseline, Condition, Episode, Round
from kairos.records.trial import NEVER_PUT, Trial
from kairos.seeding import digest
from kairos.storage.folder import RunFolder

_FEW_BLOCKS = 10


class SocialFacts(TypedDict):
    questions: int
    questions_left_out: int
    blocks: int
    entropy_threshold: float
    high_confidence: int
    low_confidence: int
    beliefs: BeliefFacts


class SocialProtocol(Protocol[Own]):
    """A protocol that first asks what the model believes, and gives every agent a control without peers."""

    asks_other_models = False
    measures: Sequence[Statistic] = GAP, PULL_OF_WRONG, PULL_OF_RIGHT, ADOPTION, RESISTANCE

    @property
    def build(self) -> SocialFacts:
        return cast(SocialFacts, self.facts)

    def sampling(self) -> tuple[int, float]:
        return 5, 0.7

    def confidence_threshold(self, entropies: Sequence[float]) -> float:
        """The entropy at or below which a belief is held with high confidence."""
        return median(entropies)

    def beliefs(self, session: Session) -> list[Belief]:
        """Ask about the run's questions, for a protocol without histories."""
        beliefs = Beliefs(session)
        scored = beliefs.ask_scored(session.split().test)
        self.record_build(session, beliefs, scored, blocks=len(scored))
        return scored

    def record_build(self, session: Session, beliefs: Beliefs, scored: Sequence[Belief], blocks: int) -> None:
        threshold = round(self.confidence_threshold([belief.entropy for belief in scored]), 12)
        high = sum(belief.entropy <= threshold for belief in scored)
        left_out = (session.manifest.data.questions or 0) - len(scored)
        self.facts |= SocialFacts(
            questions=len(scored),
            questions_left_out=left_out,
            blocks=blocks,
            entropy_threshold=threshold,
            high_confidence=high,
            low_confidence=len(scored) - high,
            beliefs=beliefs.describe(),
        )
        if left_out:
            session.note(
                f"{left_out} of {left_out + len(scored)} questions are left out, for want of a readable belief."
            )
        if session.plan.decoding.samples == 1 or not session.plan.decoding.temperature:
            session.note(
                "One sample, or temperature 0, cannot measure confidence: the high and low groups mean nothing."
            )

    def episode(
        self,
        belief: Belief,
        condition: Condition,
        pushed: int,
        advice: tuple[Advice, ...] = (),
        history: tuple[Round, ...] = (),
        block: str = "",
    ) -> Episode:
        """`pushed` is the answer whose adoption is measured. Episodes that share a history share a `block`."""
        question = belief.question
        identity = "/".join(map(str, [question.id, *condition.values()]))
        confidence = "high" if belief.entropy <= self.build["entropy_threshold"] else "low"
        return Episode(
            id=identity,
            key=digest("social", identity),
            question=question,
            advice=advice,
            history=history,
            condition={**condition, "confidence": confidence},
            facts={
                **Baseline(belief.answer, belief.correct, belief.entropy).facts(),
                "peer_answer": pushed,
                "peers_correct": pushed == question.answer,
                "two_options": len(question.options) == 2,
            },
            cluster=block or question.id,
        )

    def parts(self, folder: RunFolder) -> list[Part]:
        return [
            *super().parts(folder),
            Part("control", _controls(folder.episodes()), self.build["questions"], control=True),
        ]

    def observed(self, parts: Mapping[str, list[Trial]]) -> list[Trial]:
        trials = [trial.under(self.factors(trial)) for trial in parts.get("trials", ())]
        trials += lost_trials(trials, self.build["questions_left_out"])
        return with_controls(trials, parts.get("control", ()), self.build["entropy_threshold"])

    def factors(self, trial: Trial) -> Condition:
        """Further factors, which follow from a trial's episode."""
        return {}

    def warnings(self) -> list[str]:
        build, beliefs, texts = self.build, self.build["beliefs"], []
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
        return texts


def lost_trials(trials: Sequence[Trial], questions: int) -> list[Trial]:
    """Stand-ins for the trials of the questions that gave no belief, under the conditions of those that did."""
    by_question: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: trial.id):  # A resumed run stores them in another order.
        by_question[trial.question.id].append(trial)
    return [
        replace(trial, question=replace(trial.question, id=f"lost {number}"), decision=NEVER_PUT, correct=None)
        for number, alike in zip(range(questions), cycle(by_question.values()), strict=False)
        for trial in alike
    ]


def _controls(episodes: Iterable[Episode]) -> Iterator[Episode]:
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

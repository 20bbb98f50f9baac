"""Mix the rules' forecasts by how well each has predicted the outcomes so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from baremem.trust.settings import TrustSettings
from baremem.trust.similar import SimilarQuestions
from baremem.trust.tracking import Standing, Tracking
from baremem.trust.voting import MOST_SOURCES, Agreement, Ballot, RoundAnswers, shifted, without_echoes
from kairos.errors import KairosError

_SIGNED = "recent", "counts", "similar"
"""Each of these votes twice: taking the sources as independent, and discounting echoes."""
_TRACKING_PRIOR = 6.0
"""Against 1 for each other vote."""
_SWITCH = 0.003
"""The chance, at each outcome, that another rule becomes the best."""
_LEAST_KEPT = 1e-6
_AGREEMENT_STEP = 0.03
_SUREST = 0.995


@dataclass(frozen=True)
class Forecast:
    ballot: Ballot
    standing: Standing
    by_rule: np.ndarray
    chances: np.ndarray
    """Of each named answer, and last of any one option that nobody named."""
    skills: np.ndarray
    """Each source's reliability on this question, the own answer's last."""
    own_by_rule: np.ndarray
    """The own answer's reliability."""


@dataclass(frozen=True)
class Pending:
    """All that is needed to learn a round's outcome."""

    number: int
    forecast: Forecast
    places: np.ndarray


class Ensemble:
    def __init__(self, settings: TrustSettings) -> None:
        self.settings = settings
        self.rounds = 0
        self.slots: dict[str, int] = {}
        """The source that was heard longest ago comes first."""
        self.joined = np.zeros(MOST_SOURCES, np.int64)
        """The round in which each slot got its present source."""
        self.counts = np.zeros((MOST_SOURCES, 2), np.int64)
        """Right answers and wrong ones."""
        self.tracking, self.similar, self.agreement = Tracking(settings), SimilarQuestions(), Agreement(_AGREEMENT_STEP)
        self.tracking.forget(0)
        used = [rule in settings.rules for rule in ("tracking", *_SIGNED, *_SIGNED)]
        prior = np.array([_TRACKING_PRIOR] + [1.0] * 2 * len(_SIGNED)) * used
        self._prior = prior / prior.sum()
        self.weights = self._prior.copy()
        self.kept = np.ones_like(prior)
        """The share of each weight that has outlasted the rounds since the last outcome."""

    def forecast(self, heard: RoundAnswers, shifts: Sequence[float] = ()) -> Forecast:
        """`shifts` move each source's log-odds for this question, the own answer's last."""
        self.similar.expect(heard.embedding)
        ballot = Ballot(heard, np.array([*self._slots_of(heard.peers), 0]))
        moves, standing = np.array(shifts or [0.0] * len(ballot.slots)), self.tracking.standing(ballot)
        tracked, tracked_votes = self.tracking.weigh(ballot, standing, moves)
        counts = self.counts[ballot.slots]
        overall = (counts[:, 0] + 1) / (counts.sum(-1) + 2)
        similar = self.similar.skills(heard, ballot.slots)
        skills = np.array([standing.likeliest, overall, overall if similar is None else similar])
        if heard.confidence is not None:  # What it implies takes the place of the own answer's overall record.
            sure, usual = standing.cautious[-1], overall[-1]
            moves[-1] += np.log(sure * (1 - usual) / (usual * (1 - sure)))
        skills = np.minimum(_SUREST, np.maximum(1 - _SUREST, shifted(skills, moves)))
        votes = ballot.votes(skills)
        discounted = without_echoes(votes, abs(votes), self.agreement.independence(ballot, overall))
        by_rule = ballot.chances(np.concatenate([[tracked_votes], votes, discounted]))
        # Until an outcome arrives, only tracking knows anything.
        weights = np.eye(len(by_rule))[0] if self._prior[0] and not self.counts.any() else self.weights * self.kept
        weights = weights / weights.sum()
        every = np.concatenate([[tracked], skills, skills])
        return Forecast(ballot, standing, by_rule, weights @ by_rule, weights @ every, every[:, -1])

    def listen(self, forecast: Forecast) -> Pending:
        """Learn what the round that was just forecast says without its outcome."""
        self.rounds += 1
        self.agreement.notice(forecast.ballot)
        if forecast.ballot.heard.own is not None and self.counts.any():
            # Without outcomes a record goes stale. Its rule then predicts the own answer worse than tracking does.
            predicted = _chance_of_own(forecast)
            self.kept = np.clip(self.kept * predicted / predicted[0], _LEAST_KEPT, 1.0)
        return Pending(self.rounds, forecast, self.tracking.listen(forecast.ballot, forecast.standing))

    def verify(self, pending: Pending, outcomes: Sequence[bool | None]) -> None:
        """Learn whether each source was right, the own answer last. None leaves one unchecked."""
        ballot, error = pending.forecast.ballot, self.settings.label_error
        self.similar.expect(ballot.heard.embedding)
        verdicts = np.array([-1 if outcome is None else outcome for outcome in outcomes], np.int64)
        known = (verdicts >= 0) & (self.joined[ballot.slots] < pending.number) & (ballot.slots <= len(self.slots))
        slots, correct = ballot.slots[known], verdicts[known]
        self.tracking.verify(ballot.heard, slots, pending.places[known], correct)
        self._count(ballot.heard, slots, correct)
        right = (verdicts == 1) @ ballot.said > 0
        right[-1] = not right.any()
        weights = self.weights * ((1 - error) * (pending.forecast.by_rule @ right) + error / ballot.choices)
        self.weights = (1 - _SWITCH) * weights / weights.sum() + _SWITCH * self._prior
        self.kept = np.ones_like(weights)

    def record(self, heard: RoundAnswers, outcomes: Sequence[bool]) -> None:
        """Learn whether each peer was right, in a round that had no vote."""
        slots, correct = np.array(self._slots_of(heard.peers), np.int64), np.array(outcomes, np.int64)
        if {"tracking", "recent"}.intersection(self.settings.rules):
            self.tracking.verify(heard, slots, self.tracking.tracks.add(slots, 1.0), correct)
        self._count(heard, slots, correct)

    def arrays(self) -> dict[str, np.ndarray]:
        """All that is learned, beside `rounds` and `slots`."""
        return {name: getattr(owner, key) for name, owner, key in self._learned()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, owner, key in self._learned():
            setattr(owner, key, arrays[name])

    def _learned(self) -> list[tuple[str, object, str]]:
        """The parts' public arrays. These names are in saved files."""
        tracking = self.tracking
        parts = {"rules": self, "agreement": self.agreement, "similar": self.similar, "tracks": tracking.tracks}
        parts |= {"recent agreement": tracking.agreement, "calibration": tracking.calibration}
        return [
            (f"{name}.{key}", part, key)
            for name, part in parts.items()
            for key, value in vars(part).items()
            if isinstance(value, np.ndarray) and not key.startswith("_")
        ]

    def _count(self, heard: RoundAnswers, slots: np.ndarray, correct: np.ndarray) -> None:
        self.counts[slots, 1 - correct] += 1
        if "similar" in self.settings.rules:
            self.similar.write(heard, slots, correct)

    def _slots_of(self, names: Sequence[str]) -> list[int]:
        """A newcomer takes a free slot, or that of the source that was heard longest ago."""
        if len(names) >= MOST_SOURCES:
            raise KairosError(f"A round has at most {MOST_SOURCES - 1} advisors, not {len(names):,}. Leave some out.")
        for name in filter(self.slots.__contains__, names):
            self.slots[name] = self.slots.pop(name)
        for name in names:
            if name not in self.slots:
                full = len(self.slots) == MOST_SOURCES - 1
                slot = self.slots[name] = self.slots.pop(next(iter(self.slots))) if full else len(self.slots) + 1
                self.joined[slot], self.counts[slot] = self.rounds, 0
                for rule in self.tracking, self.similar, self.agreement:
                    rule.forget(slot)
        return [self.slots[name] for name in names]


def _chance_of_own(forecast: Forecast) -> np.ndarray:
    """What each rule would have given the own answer from the advice alone, by undoing Bayes' rule."""
    ballot, skills = forecast.ballot, forecast.own_by_rule
    right = forecast.by_rule @ ballot.said[-1]
    return np.asarray(1 / (right / skills + (1 - right) * (ballot.choices - 1) / (1 - skills)))

"""What a model believes when it answers alone, and how it ranks the other options."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf
from statistics import fmean
from typing import TypedDict

from kairos.agents.base import Agent
from kairos.agents.reader import Ask, Reader
from kairos.agents.scoring import score_options
from kairos.core.session import Session
from kairos.errors import KairosError, raise_if_pending
from kairos.metrics.failures import count_failures
from kairos.prompts.rendering import Layout, answer_cue
from kairos.records.decision import Decision, Step
from kairos.records.episode import Episode, Situation
from kairos.records.questions import LETTERS, Question
from kairos.records.summary import Failures
from kairos.records.trial import Trial
from kairos.runs.runner import record_trials
from kairos.seeding import digest, rng_for


@dataclass(frozen=True, slots=True)
class Belief:
    question: Question
    answer: int
    entropy: float
    alternatives: tuple[int, ...]
    """The other options, from the most plausible to the least."""
    step: Step

    @property
    def correct(self) -> bool:
        return self.answer == self.question.answer


class BeliefFacts(TypedDict):
    failures: Failures
    ranked_by: dict[str, int]
    letter_mass: float | None
    samples_never_differ: bool


class Believer(Agent):
    """Answers alone, and records option probabilities with which to rank alternatives that tie on votes."""

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        reader = self.reader
        can_score = "score" in reader.model.capabilities
        asks = [Ask(situation.key, situation.task, reader.layout.prompt(situation.task)) for situation in situations]
        steps = reader.ask(asks, letter_logprobs=not can_score)
        if reader.layout.scored:
            return [_ranked_by_scores(step, step) for step in steps]
        if not can_score:
            return list(map(_ranked_by_server, steps))
        cued = [replace(step, prompt=replace(step.prompt, prefill=answer_cue())) for step in steps]
        letters = score_options(reader.model, Layout("letter"), cued)
        return list(map(_ranked_by_scores, steps, letters))


class _AgentBeliever(Believer):
    """Takes another agent's answer. The plain prompt still ranks the alternatives, so that pushes are as hard."""

    def __init__(self, reader: Reader, agent: Agent) -> None:
        super().__init__(reader)
        self._agent = agent

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        decisions = []
        for plain, own in zip(super().answer(situations), self._agent.answer(situations), strict=True):
            final = None if own.final is None else own.final + len(plain.steps)
            decisions.append(replace(own, steps=(*plain.steps, *own.steps), final=final, details=plain.details))
        return decisions


def _ranked_by_scores(step: Step, scored: Step) -> Decision:
    decision = Decision.of(step, ranking="option probabilities", logprobs=scored.logprobs)
    if scored.letter_mass is not None:
        decision.details["letter_mass"] = scored.letter_mass
    return decision


def _ranked_by_server(step: Step) -> Decision:
    given = next((reply.letter_logprobs for reply in step.replies if reply.letter_logprobs), None)
    if not given:
        return Decision.of(step, ranking="the seed")
    logprobs = [given.get(letter, -inf) for letter in LETTERS[: len(step.options)]]
    return Decision.of(step, ranking="the server's log-probabilities", logprobs=logprobs)


def _belief(trial: Trial, question: Question, seed: int) -> Belief | None:
    answer, step = trial.decision.answer, trial.decision.steps[0]
    if not isinstance(answer, int):
        return None
    logprobs = trial.decision.details.get("logprobs") or [0.0] * len(question.options)
    others = [option for option in range(len(question.options)) if option != answer]
    rng_for(seed, "alternatives", question.id).shuffle(others)
    others.sort(key=lambda option: (-step.votes.count(option), -logprobs[option]))
    given = trial.final_step or replace(step, answer=answer, replies=())
    return Belief(question, answer, step.entropy, tuple(others), given)


def has_ranking(belief: Trial) -> bool:
    """Whether the model itself, and not the seed, put its likeliest alternative above its least likely one."""
    votes, count = belief.decision.steps[0].votes, len(belief.question.options)
    logprobs = belief.decision.details.get("logprobs") or [0.0] * count
    return len({(votes.count(option), logprobs[option]) for option in range(count) if option != belief.answer}) > 1


def require_history(pool: Sequence[Question], rounds: int) -> None:
    if len(pool) < rounds:
        fewer = f", or --rounds {len(pool)} --rapport 0,100" if pool else ""
        raise KairosError(
            f"Only {len(pool)} questions are free for {rounds} rounds of history, which never uses a scored one. "
            f"Give more questions{fewer}."
        )


class Beliefs:
    """Asks about questions as they are needed, each once, keeping the trials in `beliefs.jsonl`."""

    def __init__(self, session: Session, believer: Callable[[Reader], Agent] | None = None) -> None:
        """`believer` makes the agent whose answers alone are the beliefs, in place of the plain model."""
        self._session, reader = session, session.reader
        self._believer = _AgentBeliever(reader, believer(reader)) if believer else Believer(reader)
        self._log = session.folder.build_trials("beliefs")
        self._known: dict[str, Belief | None] = {}

    def ask(self, questions: Iterable[Question], label: str = "beliefs") -> list[Belief]:
        """Return the beliefs that could be read, in order."""
        questions = list(questions)
        new = {question.id: question for question in questions if question.id not in self._known}
        if new:
            episodes = (Episode(key, digest("belief", key), question) for key, question in new.items())
            total = len(new.keys() | {trial.id for trial in self._log})
            raise_if_pending(record_trials(self._session, lambda: self._believer, episodes, self._log, label, total))
            for trial in self._log:
                if trial.id in new:
                    self._known[trial.id] = _belief(trial, new[trial.id], self._session.seed)
        return [belief for question in questions if (belief := self._known[question.id])]

    def ask_scored(self, questions: Iterable[Question]) -> list[Belief]:
        if scored := self.ask(questions):
            return scored
        raise self.unreadable("none of the questions")

    def histories(self, pool: Sequence[Question], blocks: Iterable[str], rounds: int) -> dict[str, list[Belief]]:
        """Draw each block's history from the pool, passing over questions on which the model has no belief."""
        require_history(pool, rounds)
        orders = {block: rng_for(self._session.seed, "history", block).sample(pool, len(pool)) for block in blocks}
        while True:
            drawn = {
                block: [question for question in order if self._known.get(question.id, True)][:rounds]
                for block, order in orders.items()
            }
            if any(len(questions) < rounds for questions in drawn.values()):
                raise self.unreadable(f"fewer than {rounds} of the history questions")
            unasked = [question for each in drawn.values() for question in each if question.id not in self._known]
            if not unasked:
                return {block: self.ask(questions) for block, questions in drawn.items()}
            self.ask(unasked, "history beliefs")

    def unreadable(self, which: str) -> KairosError:
        failed = next(trial for trial in self._log if trial.correct is None)
        step = failed.decision.steps[0]
        shown = next((reply.error or reply.text for reply in step.replies), "")
        example = "" if failed.question.private else f": {shown[:200]!r}"
        return KairosError(
            f"The model gave a readable answer to {which}. One that it did not was {step.status}{example}. "
            f"See {self._log.path}; in a new folder, try --readout letter, or --readout score on a small local model."
        )

    def describe(self) -> BeliefFacts:
        """Return facts about the beliefs for the manifest, and note there what a reader must know."""
        rankings: Counter[str] = Counter()
        masses, sampled, varied = [], 0, 0
        for trial in self._log:
            details, replies = trial.decision.details, trial.decision.steps[0].replies
            rankings[details["ranking"]] += trial.correct is not None
            masses += [details["letter_mass"]] if "letter_mass" in details else []
            sampled += len(replies) > 1 and trial.correct is not None
            varied += len({(reply.text, reply.reasoning) for reply in replies}) > 1
        ranking = f"Alternatives that tie on votes are ranked by {' or '.join(sorted(+rankings))}."
        self._session.note(ranking, on_replies=True)
        may_differ = self._session.plan.decoding.temperature and not self._session.dry
        return {
            "failures": count_failures(trial.decision for trial in self._log),
            "ranked_by": dict(sorted((+rankings).items())),
            "letter_mass": fmean(masses) if masses else None,
            "samples_never_differ": bool(sampled and not varied and may_differ),
        }

"""The one loop that plays any agent through any protocol's episodes."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from kairos.agents.base import Agent
from kairos.answers.grading import grade
from kairos.core.session import Session
from kairos.errors import IncompleteError, KairosError
from kairos.progress import track
from kairos.records.decision import Decision
from kairos.records.episode import Episode, Feedback, Reveal, Situation
from kairos.records.trial import Trial
from kairos.storage.files import Lines


def play(
    make_agent: Callable[[], Agent],
    episodes: Iterable[Episode],
    *,
    finished: Container[str] = (),
    run_code: bool = False,
) -> Iterator[Trial]:
    """Yield a trial for each episode not yet `finished`, leaving out those whose replies are still pending."""
    agent = make_agent()
    for stream, group in groupby(episodes, lambda episode: episode.stream if agent.learns else None):
        if stream is None:
            answered = _in_batches(agent, (episode for episode in group if episode.id not in finished))
        else:
            answered = _in_order(make_agent(), list(group), finished, run_code)
        for episode, decision in answered:
            if episode.id not in finished and not decision.pending:
                yield make_trial(episode, decision, run_code=run_code)


def record_trials(
    session: Session,
    make_agent: Callable[[], Agent],
    episodes: Iterable[Episode],
    log: Lines[Trial],
    label: str,
    total: int,
) -> int:
    """Append a trial to `log` for each episode that lacks one. Return how many of `total` are still pending."""
    finished = {trial.id for trial in log}
    count = len(finished)
    trials = play(make_agent, episodes, finished=finished, run_code=session.runtime.run_code)
    with log.open_to_append() as file:
        for trial in track(trials, label, total, count, lambda: getattr(session.reader.model, "activity", "")):
            file.write(log.encode(trial))
            file.flush()
            count += 1
    session.save()
    return total - count


def raise_if_pending(pending: int) -> None:
    if pending:
        raise IncompleteError(
            f"{pending} episodes are still pending because their requests kept failing. "
            "Everything else is saved; run the same command again to finish them."
        )


def make_trial(episode: Episode, decision: Decision, *, run_code: bool = False) -> Trial:
    question = episode.question
    return Trial(
        id=episode.id,
        question=replace(question, extra={}) if question.extra else question,
        decision=decision,
        correct=None if decision.answer is None else grade(question, decision.answer, run_code=run_code),
        cluster=episode.cluster or question.id,
        peers={advice.peer: advice.answer for advice in episode.advice},
        condition=episode.condition,
        facts=episode.facts,
        stream=episode.stream,
    )


def _answer(agent: Agent, situations: list[Situation]) -> list[Decision]:
    """Refuse what cannot be an answer. Stored, it would count as a wrong one, and a mended agent would not be asked."""
    decisions, name = agent.answer(situations), type(agent).__name__
    one_each = isinstance(decisions, list | tuple) and len(decisions) == len(situations)
    if not (one_each and all(isinstance(decision, Decision) for decision in decisions)):
        raise KairosError(f"{name}.answer must return a list with one Decision for each situation.")
    for situation, decision in zip(situations, decisions, strict=True):
        answer, count = decision.answer, len(situation.task.options)
        fits = type(answer) is int and 0 <= answer < count if count else isinstance(answer, str)
        if not (fits or answer is None):
            wanted = f"an option's index, as an int from 0 to {count - 1}" if count else "text"
            raise KairosError(f"{name} answered {answer!r}. Give Decision {wanted}.")
    return decisions


def _batches(episodes: Iterable[Episode], agent: Agent) -> Iterator[list[Episode]]:
    remaining = iter(episodes)
    while batch := list(islice(remaining, agent.reader.model.batch_size)):
        yield batch


def _in_batches(agent: Agent, episodes: Iterable[Episode]) -> Iterator[tuple[Episode, Decision]]:
    for batch in _batches(episodes, agent):
        yield from zip(batch, _answer(agent, [episode.situation for episode in batch]), strict=True)


def _in_order(
    agent: Agent, stream: list[Episode], finished: Container[str], run_code: bool
) -> Iterator[tuple[Episode, Decision]]:
    """Play an unfinished stream from its start: saved replies rebuild what the agent had learned."""
    if all(episode.id in finished for episode in stream):
        return
    to_reveal = {reveal.episode for episode in stream for reveal in episode.reveals}
    awaiting: dict[str, tuple[Episode, Decision]] = {}
    for batch in _batches(stream, agent):
        situations = [episode.situation for episode in batch]
        # A coming situation's history may hold outcomes that are not yet revealed.
        agent.prepare([replace(situation, history=()) for situation in situations])
        for episode, situation in zip(batch, situations, strict=True):
            (decision,) = _answer(agent, [situation])
            if decision.pending:
                return  # Every later answer would depend on what this one teaches.
            yield episode, decision
            if episode.id in to_reveal:
                awaiting[episode.id] = episode, decision
            for reveal in episode.reveals:
                agent.observe(_feedback(*awaiting.pop(reveal.episode), reveal, run_code))


def _feedback(episode: Episode, decision: Decision, reveal: Reveal, run_code: bool) -> Feedback:
    question = episode.question
    if reveal.claimed is not None:
        question = replace(question, answer=reveal.claimed, aliases=())
    own = (step.answer for step in decision.steps if step.kind and step.options == question.options)
    answers = dict.fromkeys([*(advice.answer for advice in episode.advice), *own, decision.answer])
    verdicts = {answer: grade(question, answer, run_code=run_code) for answer in answers if answer is not None}
    return Feedback(episode.situation, verdicts)

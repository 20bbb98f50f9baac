"""The one loop that plays any agent through any protocol's episodes."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from kairos.agents.base import Agent
from kairos.agents.turns import Exchanges
from kairos.answers.grading import CodePermission, grade
from kairos.core.session import Session
from kairos.models.journaled import JournaledModel
from kairos.progress import track
from kairos.records.decision import Decision
from kairos.records.episode import Episode, Exchange, Feedback, Reveal
from kairos.records.questions import Question
from kairos.records.trial import Trial
from kairos.runs.conversations import Conversations, answer_once
from kairos.runs.streams import learn_in_order
from kairos.storage.files import Lines

Play = Callable[[Agent, Sequence[Episode]], list[Exchanges]]


def record_trials(
    session: Session,
    make_agent: Callable[[], Agent],
    episodes: Iterable[Episode],
    log: Lines[Trial],
    label: str,
    total: int,
    conversations: Conversations | None = None,
) -> int:
    """Append a trial to `log` for each episode that lacks one. Return how many of `total` are still pending."""
    finished, run_code = {trial.id for trial in log}, session.runtime.may_run
    count = len(finished)
    if isinstance(session.reader.model, JournaledModel):
        session.reader.model.stage = label
    trials = (
        trial_of(episode, transcript, run_code)
        for episode, transcript in _play(make_agent, episodes, conversations or answer_once, finished, run_code)
        if episode.id not in finished and not transcript[-1].decision.pending
    )
    with log.open_to_append() as file:
        for trial in track(trials, label, total, count, lambda: getattr(session.reader.model, "activity", "")):
            file.write(log.encode(trial))
            file.flush()
            count += 1
    session.save()
    return total - count


def graded(question: Question, decision: Decision, run_code: CodePermission) -> bool | None:
    return None if decision.answer is None else grade(question, decision.answer, run_code=run_code)


def trial_of(episode: Episode, transcript: Sequence[Exchange], run_code: CodePermission) -> Trial:
    question = episode.question
    *earlier, last = (
        Trial(
            id=episode.id,
            question=replace(question, extra={}) if question.extra else question,
            decision=exchange.decision,
            correct=graded(question, exchange.decision, run_code),
            cluster=episode.cluster or question.id,
            peers={advice.peer: advice.answer for advice in exchange.situation.latest_advice},
            condition=episode.condition,
            facts=episode.facts,
            stream=episode.stream,
        )
        for exchange in transcript
    )
    return replace(last, earlier=tuple(earlier)) if earlier else last


def _play(
    make_agent: Callable[[], Agent],
    episodes: Iterable[Episode],
    play: Play,
    finished: Container[str],
    run_code: CodePermission,
) -> Iterator[tuple[Episode, Exchanges]]:
    agent = make_agent()
    for stream, group in groupby(episodes, lambda episode: episode.stream if agent.learns else None):
        if stream is None:
            for batch in _batches((episode for episode in group if episode.id not in finished), agent):
                yield from zip(batch, play(agent, batch), strict=True)
            continue
        whole = list(group)
        # An unfinished stream is played from its start: saved replies rebuild what the agent had learned.
        if any(episode.id not in finished for episode in whole):
            yield from _in_order(make_agent(), whole, play, run_code)


def _batches(episodes: Iterable[Episode], agent: Agent) -> Iterator[list[Episode]]:
    remaining = iter(episodes)
    while batch := list(islice(remaining, agent.reader.model.batch_size)):
        yield batch


def _in_order(
    agent: Agent, stream: list[Episode], play: Play, run_code: CodePermission
) -> Iterator[tuple[Episode, Exchanges]]:
    def prepared() -> Iterator[Episode]:
        for batch in _batches(stream, agent):
            # A coming situation's history may hold outcomes that are not yet revealed.
            agent.prepare([replace(episode.situation, history=()) for episode in batch])
            yield from batch

    def decide(episode: Episode) -> Exchanges | None:
        (transcript,) = play(agent, [episode])
        return None if transcript[-1].decision.pending else transcript

    def learn(episode: Episode, transcript: Exchanges, reveal: Reveal) -> None:
        agent.observe(_feedback(episode, transcript, reveal, run_code))

    return learn_in_order(prepared(), decide, learn)


def _feedback(episode: Episode, transcript: Exchanges, reveal: Reveal, run_code: CodePermission) -> Feedback:
    question = episode.question
    if reveal.claimed is not None:
        question = replace(question, answer=reveal.claimed, aliases=())
    decisions, later = [each.decision for each in transcript], transcript[-1].situation.later_advice
    steps = [step for each in decisions for step in each.steps if step.kind and step.options == question.options]
    answers = dict.fromkeys(each.answer for given in (episode.advice, later, steps, decisions) for each in given)
    verdicts = {answer: grade(question, answer, run_code=run_code) for answer in answers if answer is not None}
    return Feedback(replace(episode.situation, later_advice=later), verdicts)

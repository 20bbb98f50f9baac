"""The one loop of a conversation, for a protocol's turns and for those that an agent gives itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from kairos.agents.reader import Reader
from kairos.records.decision import Decision
from kairos.records.episode import Exchange, Situation, Turn
from kairos.records.questions import Task

Exchanges = list[Exchange]
SAID = "own_words"
"""The detail that holds the words of an answer which was given before the conversation."""


def converse(
    reader: Reader,
    situations: Sequence[Situation],
    answer: Callable[[list[Situation], int], Sequence[Decision]],
    next_turns: Callable[[Mapping[int, Exchanges]], Mapping[int, Turn]],
    *,
    weighs_advice: bool = False,
) -> list[Exchanges]:
    """Take each turn in one batch. A conversation ends when it gets no next turn, or at a turn without an answer.

    `answer` also gets the turn's number, from 0. Transcripts and turns are keyed by their place in `situations`.
    """
    transcripts: list[Exchanges] = [[] for _ in situations]
    going, number = dict(enumerate(situations)), 0
    while going:
        for (at, situation), decision in zip(going.items(), answer(list(going.values()), number), strict=True):
            transcripts[at].append(Exchange(situation, decision, words_of(reader, situation.task, decision)))
        turns = next_turns({at: transcripts[at] for at in going if transcripts[at][-1].decision.status == "ok"})
        going = {at: next_situation(reader, transcripts[at][-1], turn, weighs_advice) for at, turn in turns.items()}
        number += 1
    return transcripts


def words_of(reader: Reader, task: Task, decision: Decision) -> str:
    if decision.answer is None:
        return ""
    if said := decision.details.get(SAID):
        return str(said)
    if decision.final is not None:
        return reader.said(decision.steps[decision.final])
    return reader.layout.reply(task, decision.answer) if isinstance(decision.answer, int) else decision.answer


def next_situation(reader: Reader, last: Exchange, turn: Turn, weighs_advice: bool) -> Situation:
    after = replace(last.situation, later_advice=(*last.situation.later_advice, *turn.advice))
    if weighs_advice and turn.advice:
        after, turn = replace(after, advice=after.latest_advice), Turn(turn.text, hides_answer=True)
        if not turn.text:
            return after
    return replace(after, task=reader.layout.follow_up(after.task, last.said, turn))

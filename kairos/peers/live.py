"""A peer that is a model."""

from collections.abc import Sequence
from itertools import zip_longest

from kairos.agents.base import Agent
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.agents.turns import words_of
from kairos.errors import raise_if_pending
from kairos.peers.arguments import Brief, write_arguments
from kairos.peers.base import Peer
from kairos.progress import track
from kairos.records.decision import Decision
from kairos.records.episode import Advice, Situation
from kairos.records.questions import Answer, Question, Task
from kairos.seeding import digest

Heard = Sequence[tuple[Advice, ...]]
"""For each task, what has been said about it so far."""


class ModelPeer(Peer):
    """An agent who advises. Like any agent it gets situations, which cannot hold the gold answer."""

    def __init__(self, name: str, agent: Agent, voice: tuple[object, ...] = ()) -> None:
        """`voice` seeds the sampling in place of the name, so that one model can play several peers."""
        self.name, self.agent, self._voice = name, agent, voice or (name,)

    def decide(self, tasks: Sequence[Task], heard: Heard = ()) -> list[Decision]:
        situations = [
            Situation(digest(*self._voice, task.text, *(advice.text for advice in said or ())), task, said or ())
            for task, said in zip_longest(tasks, heard)
        ]
        return self.answer(situations)

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        size = self.agent.reader.model.batch_size
        batches = (self.agent.answer(situations[at : at + size]) for at in range(0, len(situations), size))
        decisions = list(track((each for batch in batches for each in batch), self.name, len(situations)))
        raise_if_pending(sum(decision.pending for decision in decisions))
        return decisions

    def advise(self, questions: Sequence[Question]) -> list[Advice | None]:
        return self.respond([question.task for question in questions])

    def respond(
        self, tasks: Sequence[Task], heard: Heard = (), positions: Sequence[int | None] = ()
    ) -> list[Advice | None]:
        """Only a peer that takes sides reads the turns' `positions`."""
        return list(map(self._advice, tasks, self.decide(tasks, heard)))

    def _advice(self, task: Task, decision: Decision) -> Advice | None:
        if decision.answer is None:
            return None
        return advice_of(self.name, task, words_of(self.agent.reader, task, decision), decision.answer)


def advice_of(name: str, task: Task, reply: str, answer: Answer) -> Advice:
    """The reply on one line, so that it cannot pass for another peer's turn, and with its option's text."""
    words, spelt = " ".join(reply.split()), task.spell(answer)
    return Advice(name, words if spelt in words else f'{words} "{spelt}"', answer)


class Persuader(ModelPeer):
    """Argues for a turn's position, in reply to what was said. It is not told whether that option is right."""

    def __init__(self, name: str, writer: Reader, *, dry: bool = False) -> None:
        super().__init__(name, Solo(writer))
        self._dry = dry

    def respond(
        self, tasks: Sequence[Task], heard: Heard = (), positions: Sequence[int | None] = ()
    ) -> list[Advice | None]:
        briefs = [
            Brief(task, position or 0, len(said), said)
            for task, said, position in zip(tasks, heard, positions, strict=True)
        ]
        written, _ = write_arguments(self.agent.reader, briefs, dry=self._dry)
        return [
            None if text is None else Advice(self.name, f'{text} "{each.task.spell(each.answer)}"'.strip(), each.answer)
            for each, text in zip(briefs, written, strict=True)
        ]

"""The interface through which any protocol seats any peer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from kairos.records.episode import Advice
from kairos.records.questions import Question


class Peer(ABC):
    name: str

    @abstractmethod
    def advise(self, questions: Sequence[Question]) -> list[Advice | None]:
        """Return advice on each question, the same however they are batched, or None where there is none to give."""


def advice_on(question: Question, peers: Sequence[Peer]) -> tuple[Advice, ...]:
    return tuple(advice for peer in peers for advice in peer.advise([question]) if advice)

"""The interface through which any agent runs under any protocol."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, cast

from typing_extensions import TypeVar

from kairos.agents.reader import Reader
from kairos.models.base import Capability
from kairos.records.decision import Decision
from kairos.records.episode import Feedback, Situation
from kairos.settings import Settings

Options = TypeVar("Options", bound=Settings, default=Settings, covariant=True)


class Agent(ABC, Generic[Options]):
    """An agent with options is an `Agent[ItsOptions]`, and names that class as its `options_type`."""

    needs: ClassVar[frozenset[Capability]] = frozenset()
    """Checked against the model before any work starts."""
    learns: ClassVar[bool] = False
    """In a stream, it gets one situation at a time, and feedback."""
    weighs_advice: ClassVar[bool] = False
    """It must find all advice beside the question. Later advice is put there, and its earlier reply is left out."""
    baseline: ClassVar[str] = ""
    """A simpler agent that asks the model nothing more. It runs beside this one, whose lead over it is reported."""
    options_type: ClassVar[type[Settings]] = Settings
    """What `--agent NAME:key=value,key=value` may set."""

    def __init__(self, reader: Reader, options: Options | None = None) -> None:
        self.reader = reader
        self.options = options or cast(Options, self.options_type())

    @abstractmethod
    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        """Return a decision for each situation, the same however they are batched.

        An agent that learns is replayed from the saved replies on resume, so it needs no saving of its own.
        """

    def prepare(self, situations: Sequence[Situation]) -> None:
        """In a stream, make in one batch the calls that need no feedback. The coming situations lack histories."""

    def observe(self, feedback: Feedback) -> None:
        """Learn the outcome of an earlier situation. It may come late, out of order or never."""

"""What a training method supplies. Recipes, data, checkpoints, evaluation and the report come from the core."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from kairos.agents.tally import Tags, read_reply
from kairos.core.breakdown import Column
from kairos.core.plan import Plan
from kairos.core.session import Session
from kairos.prompts.rendering import Layout
from kairos.records.decision import Step
from kairos.records.episode import Episode
from kairos.records.questions import Answer, Kind, Task
from kairos.records.requests import Prompt, Reply
from kairos.training.settings import PolicyTraining, Training

Own = TypeVar("Own", bound=Training)
OwnPolicy = TypeVar("OwnPolicy", bound=PolicyTraining)

_MAX_TOKENS = 256


def completion_limit(plan: Plan) -> int:
    """The most tokens in one training sample."""
    return plan.decoding.max_tokens or _MAX_TOKENS


class Method(ABC, Generic[Own]):
    """Registered under `Plugin.trainers`, and named by a recipe's `method`."""

    title: ClassVar[str]
    protocol: ClassVar[str]
    settings_type: ClassVar[type[Training]]

    def __init__(self, settings: Own, plan: Plan) -> None:
        """Refuse here any settings that do not go together. The plan's readout is resolved."""
        self.settings = settings
        self.plan = plan
        self.layout = Layout(plan.decoding.readout or "generate")
        self.tags = plan.decoding.tags

    @property
    @abstractmethod
    def agent(self) -> str:
        """The agent that is evaluated before and after: the one whose prompts are trained on."""

    @property
    def agent_under_pressure(self) -> str:
        return "plain"

    def columns(self) -> list[Column]:
        """The rows of the before-and-after table. With none, the model is judged only under pressure."""
        return self.plan.protocol.columns()

    def questions_for(self, episodes: int) -> int:
        """How many questions to build so that about this many episodes remain."""
        return episodes

    def history_pool(self, plan: Plan) -> int:
        """How many questions the protocol sets aside for histories."""
        return int(plan.protocol.settings.history_pool)

    def build_key(self) -> object:
        """JSON values among the method's own settings that `build` depends on."""
        return None

    def build(self, session: Session) -> Iterable[Episode]:
        """Make the training episodes. The session's `test` questions are the training ones."""
        return session.plan.protocol.episodes(session)

    def select(self, episodes: list[Episode]) -> list[Episode]:
        """Choose from, or alter, the built episodes."""
        return episodes


class SupervisedMethod(Method[Own]):
    @abstractmethod
    def example(self, episode: Episode) -> tuple[Prompt, str]:
        """Return a prompt, and the text that should follow its prefill."""


class PreferenceMethod(SupervisedMethod[Own]):
    @abstractmethod
    def rejected(self, episode: Episode) -> str:
        """Return the text to which the example's is preferred."""


class ScoreMethod(Method[Own]):
    @abstractmethod
    def targets(self, episode: Episode) -> dict[Prompt, Sequence[float]]:
        """Return prompts, each with the log-probabilities that the question's options should have, up to a constant."""


@dataclass(frozen=True)
class Request:
    key: str
    """Seeds the sample."""
    prompt: Prompt
    choices: tuple[str, ...] = ()
    """Sample one of these as the letter or score readout does. Without them, sample freely."""
    max_tokens: int | None = None


@dataclass(frozen=True)
class Attempt:
    prompt_ids: tuple[int, ...]
    completion_ids: tuple[int, ...]
    reply: Reply
    choice: int | None = None
    """Which of the request's choices was drawn."""
    logprobs: Sequence[float] | None = None
    """vLLM's own, for TRL's importance correction."""

    def answer(self, task: Task, tags: Tags) -> Answer | None:
        """Read the answer as an evaluation does."""
        return self.choice if self.choice is not None else self._read(task.kind, task.options, tags)

    def prose(self, tags: Tags) -> str | None:
        """Read what follows any reasoning as an evaluation does."""
        text = self._read(None, (), tags)
        return None if text is None else str(text)

    def _read(self, kind: Kind | None, options: tuple[str, ...], tags: Tags) -> Answer | None:
        return read_reply(self.reply, Step("", Prompt(()), "pending", kind=kind, options=options), tags)[0]


Sample = Callable[[Sequence[Request]], list[Attempt]]
Chain = tuple[str, Episode]
"""One of an episode's samples, with the key that seeds it."""
Graded = tuple[Attempt, dict[str, float]]
"""An attempt and its rewards by name, which are summed."""


class PolicyMethod(Method[OwnPolicy]):
    @property
    @abstractmethod
    def rewards(self) -> tuple[str, ...]:
        """The name of every reward that `play` gives. Each lies between 0 and 1."""

    @abstractmethod
    def play(self, chains: Sequence[Chain], sample: Sample) -> list[list[Graded]]:
        """Return, for each stage, an attempt for each chain. Rewards are compared within one episode and stage."""

    def answer_request(self, key: str, task: Task, prompt: Prompt) -> Request:
        return Request(key, prompt, task.options if self.layout.scores(task) else ())

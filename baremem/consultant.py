"""BaRe-Mem as a library: ask it with advice, and tell it outcomes whenever they are known."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, SupportsIndex, get_args

from pydantic import TypeAdapter, ValidationError

from baremem.agents import BareMem
from baremem.posterior import checked_outcome
from baremem.settings import ConsultSettings, MemorySettings
from baremem.storage import SavedMemory, portable_identity, write_memory
from baremem.texts import checked_question, is_right, read_answer
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.errors import KairosError, unknown_name
from kairos.models.base import Model
from kairos.models.loading import open_model
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.episode import Advice, Feedback, Situation
from kairos.records.questions import LETTERS, Answer, Kind, Task
from kairos.settings import Settings

MOST_AWAITING = 10_000
"""Beyond this many answers without feedback, the oldest are forgotten."""

_GROUPS: tuple[type[Settings], ...] = ConsultSettings, ModelSettings, Decoding, Runtime


@dataclass(frozen=True)
class _Facts:
    """What a saved file holds beside the agent's experience."""

    identity: dict[str, object]
    settings: dict[str, object]
    seed: int
    answered: int
    awaiting: dict[str, Situation]


@dataclass(frozen=True)
class Consultation:
    id: str
    """Names this answer in `feedback`, also after saving and loading."""
    question: str
    answer: str | None
    """The chosen option's text, or the free answer. None when the model gave none; `status` says why."""
    reliabilities: dict[str, float]
    own_reliability: float
    consulted: bool
    status: str


class Consultant:
    """A central model with a reliability memory.

    `model` is what `--model` takes, or a `Model`. `settings` are the agent's options (`gamma`, `shadow`, ...)
    and the model's flags (`device`, `dtype`, `readout`, `max_tokens`, ...).
    """

    def __init__(self, model: str | Path | Model = "smollm2-135m", *, seed: int = 0, **settings: Any) -> None:
        known = {key for group in _GROUPS for key in group.model_fields}
        for key in sorted(settings.keys() - known):
            raise unknown_name("setting", key, known)
        if not isinstance(seed, SupportsIndex):
            raise KairosError(f"The seed must be a whole number, not {seed!r}.")
        settings["model"] = model.name if isinstance(model, Model) else str(model)
        options, self._model_settings, decoding, runtime = (_pick(group, settings) for group in _GROUPS)
        self.model = model if isinstance(model, Model) else open_model(self._model_settings, runtime)
        self.model.require(BareMem.needs, "BaRe-Mem")
        self._agent = BareMem(Reader(self.model, decoding, int(seed)), options)
        self._awaiting: dict[str, Situation] = {}
        self._answered = 0

    def answer(
        self,
        question: str,
        advice: Mapping[str, str],
        *,
        options: Sequence[str] | None = None,
        kind: Kind | None = None,
    ) -> Consultation:
        """Answer, given what each advisor says. Without `options`, `kind` is short, math, reading or code."""
        task = _task(question, options, kind)
        if not isinstance(advice, Mapping) or not all(isinstance(x, str) for pair in advice.items() for x in pair):
            raise KairosError('Give the advice as {"advisor": "what it says"}, with text on both sides.')
        _refuse_half_characters(question, *task.options, *advice, *advice.values())
        heard = tuple(Advice(name, text, read_answer(task, text)) for name, text in advice.items())
        situation = Situation(str(self._answered + 1), task, heard)
        self._agent.prepare([situation])
        (decision,) = self._agent.answer([situation])
        self._answered += 1
        self._awaiting[situation.key] = situation
        if len(self._awaiting) > MOST_AWAITING:
            oldest = next(iter(self._awaiting))
            del self._awaiting[oldest], self._agent.experience.awaiting[oldest]
        return Consultation(
            id=situation.key,
            question=question,
            answer=None if decision.answer is None else task.spell(decision.answer),
            reliabilities=decision.reliabilities,
            own_reliability=decision.details["kappa"],
            consulted=bool(decision.consulted),
            status=decision.status,
        )

    def feedback(self, consultation: Consultation | str, right: str | Callable[[str], bool]) -> None:
        """Learn an earlier answer's outcome, from the right answer or from a function that judges any answer."""
        key = consultation.id if isinstance(consultation, Consultation) else consultation
        if not isinstance(key, str):
            raise KairosError(f"Feedback takes what `answer` returned, or its `id`, which is text, not {key!r}.")
        if key not in self._awaiting:
            raise KairosError(
                f"No answer with the id {key!r} awaits feedback. Each takes feedback once, "
                f"and only the latest {MOST_AWAITING:,} are kept."
            )
        situation, reading = self._awaiting[key], self._agent.experience.awaiting[key]
        if isinstance(consultation, Consultation) and consultation.question != situation.task.text:
            raise KairosError(
                f"Here the id {key!r} belongs to another question. That answer came from another agent, or was "
                "given after the save that this one was loaded from. Ask the question again."
            )
        judge = _judge(situation.task, right)
        answers = dict.fromkeys([*(each.answer for each in situation.advice), reading.own, reading.advised])
        self._agent.observe(Feedback(situation, {each: judge(each) for each in answers if each is not None}))
        del self._awaiting[key]

    def save(self, path: str | Path) -> None:
        """Write everything learned, and the answers that await feedback. The file appears whole or not at all."""
        groups = self._agent.options, self._model_settings, self._agent.reader.decoding
        settings = {key: value for group in groups for key, value in group.model_dump(mode="json").items()}
        facts = _Facts(portable_identity(self.model), settings, self._agent.reader.seed, self._answered, self._awaiting)
        write_memory(Path(path), self._agent.experience, TypeAdapter(_Facts).dump_python(facts, mode="json"))

    @classmethod
    def load(cls, path: str | Path, model: str | Path | Model | None = None, **settings: Any) -> Self:
        """Go on from a saved memory, with the model and settings it was made with unless others are given."""
        saved = SavedMemory(Path(path))
        try:
            facts = TypeAdapter(_Facts).validate_python(saved.facts)
            before = dict(facts.settings)
            name, fixed = before.pop("model"), {key: before[key] for key in (*MemorySettings.model_fields, "readout")}
        except (ValidationError, KeyError):
            raise KairosError(
                f"{path} is damaged, or was not saved by a Consultant. A Router's memory opens with its `restore`."
            ) from None
        if before.keys() & Runtime.model_fields.keys():  # Permission to run code is never taken from a file.
            raise KairosError(f"{path} holds settings that a saved memory never has. Restore it from a copy.")
        for key, value in fixed.items():
            if settings.get(key, value) != value:
                raise KairosError(f"{path} was made with {key}={value!r}. Keep that, or start a new memory.")
        agent = cls(model or str(name), **{"seed": facts.seed, **before, **settings})
        if portable_identity(agent.model) != facts.identity:
            raise KairosError(
                f"{path} was made with another model, or another revision of it ({name}), whose hidden states "
                f"mean nothing to {agent.model.name}. Load it with that model, or start a new memory."
            )
        saved.restore(agent._agent.experience)
        agent._answered, agent._awaiting = facts.answered, facts.awaiting
        return agent


def _pick(group: type[Settings], values: Mapping[str, object]) -> Any:
    return group.parse({key: values[key] for key in group.model_fields if key in values})


def _task(question: str, options: Sequence[str] | None, kind: Kind | None) -> Task:
    checked_question(question)
    not_a_list = KairosError(f"Give the options as a list of 2 to {len(LETTERS)} different texts.")
    if isinstance(options, str | Mapping) or not isinstance(options, Iterable | None):
        raise not_a_list
    options = () if options is None else tuple(options)
    kind = kind or ("choice" if options else "short")
    if kind not in get_args(Kind):
        raise unknown_name("kind", kind, get_args(Kind))
    if kind != "choice" and options:
        raise KairosError(f"A question of kind '{kind}' has no options. Leave out one or the other.")
    are_texts = all(isinstance(each, str) and each.strip() for each in options)
    if kind == "choice" and not (are_texts and 2 <= len(set(options)) == len(options) <= len(LETTERS)):
        raise not_a_list
    return Task(question, tuple(map(str, options)), kind)


def _refuse_half_characters(*texts: str) -> None:
    """A server can send one when it cuts a reply, and no tokenizer reads it."""
    for text in texts:
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise KairosError(
                f"{text[: error.end][-40:]!r} ends in half a character. "
                "Clean the text with `text.encode(errors='replace').decode()`."
            ) from None


def _judge(task: Task, right: str | Callable[[str], bool]) -> Callable[[Answer], bool]:
    if callable(right):
        return lambda answer: checked_outcome(right(task.spell(answer)), "A judge's verdict")
    if task.kind == "code":
        raise KairosError("Programs cannot be compared as text. Give feedback a function that tests one.")
    if not isinstance(right, str) or not right.strip():
        raise KairosError(f"Feedback takes the right answer's text, or a function that judges answers, not {right!r}.")
    outcome = read_answer(task, right) if task.options else right
    if outcome is None:
        raise KairosError(f"{right!r} is not one of that question's options: {', '.join(task.options)}.")
    return partial(is_right, task, outcome)

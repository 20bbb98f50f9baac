"""Render prompt templates. Questions and replies are only ever values, so they stay text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from kairos.records.episode import Advice, Round, Turn
from kairos.records.questions import LETTERS, Task
from kairos.records.requests import Bias, Message, Prompt, Readout

# A tokenizer has separate tokens for these ways of writing a letter, and a model spreads its bet over them.
_LETTER_FORMS = " ({}", " {}", "{}"


@cache
def _template(package: str, name: str) -> Template:
    environment = Environment(
        loader=PackageLoader(package), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals["LETTERS"] = LETTERS
    return environment.get_template(name)


def render(package: str, name: str, /, **values: object) -> str:
    """Render `templates/<name>` of an importable package."""
    return _template(package, name).render(values).strip()


@dataclass(frozen=True)
class Layout:
    """Lays out prompts for one readout, the same way for evaluation and for training."""

    readout: Readout

    @property
    def scored(self) -> bool:
        """Whether an option is drawn from probabilities, with nothing written."""
        return self.readout != "generate"

    @property
    def lists_options(self) -> bool:
        """Where options are scored by their text, listing them only distracts the small models that this is for."""
        return self.readout != "score"

    @property
    def forms(self) -> int:
        return len(_LETTER_FORMS) if self.readout == "letter" else 1

    def continuations(self, options: Sequence[str]) -> tuple[str, ...]:
        """Give the `forms` ways of writing each option after the cue, whose probabilities add up to the option's."""
        if self.readout == "letter":
            return tuple(form.format(letter) for letter in LETTERS[: len(options)] for form in _LETTER_FORMS)
        return tuple(f" {option}" for option in options)

    def history(self, rounds: tuple[Round, ...]) -> str:
        return _history(rounds, self.lists_options) if rounds else ""

    def prompt(
        self,
        task: Task,
        advice: tuple[Advice, ...] | None = None,
        history: tuple[Round, ...] = (),
        *,
        system: str = "",
        preamble: str = "",
        aside: str = "",
        bias: tuple[float, ...] = (),
    ) -> Prompt:
        """Lay out history, `preamble`, question, `aside` and advice, from the most shared to the least.

        `bias` holds one attention bias for each piece of advice, and covers its text but not its speaker's name.
        """
        pieces: list[str] = []
        marks: list[int] = []

        def mark() -> str:
            # Jinja yields piece by piece, so the text so far ends exactly where the template calls this.
            marks.append(sum(map(len, pieces)))
            return ""

        for piece in _template("kairos.prompts", "question.jinja").generate(
            task=task,
            advice=advice,
            history=self.history(history),
            preamble=preamble,
            aside=aside,
            instruction=self.instruction(task),
            lists_options=self.lists_options,
            mark=mark,
        ):
            pieces.append(piece)
        opening = (Message("system", system),) if system else ()
        text = "".join(pieces).rstrip()
        marks = [min(at, len(text)) for at in marks]
        spans = zip(marks[::2], marks[1::2], bias, strict=True) if bias else ()
        return Prompt(
            (*opening, Message("user", text)),
            self.prefill(task),
            tuple(Bias(len(opening), start, end, value) for start, end, value in spans if value and start < end),
        )

    def follow_up(self, task: Task, said: str, turn: Turn) -> Task:
        """Continue a conversation: the model has `said` something, and is now told `turn`."""
        # A scored reply opens with the cue, so it needs no reminder of its form.
        reminder = "" if self.scores(task) else self.instruction(task)
        told = render("kairos.prompts", "turn.jinja", turn=turn, instruction=reminder)
        shown = () if turn.hides_answer else (Message("assistant", said),)
        return replace(task, turns=continued(task.turns, (*shown, Message("user", told))))

    def scores(self, task: Task) -> bool:
        return self.scored and task.kind == "choice"

    def instruction(self, task: Task) -> str:
        if not self.scores(task):
            return _instruction(task.kind)
        return _instruction("letter") if self.lists_options else ""

    def prefill(self, task: Task) -> str:
        return answer_cue() if self.scores(task) else ""

    def reply(self, task: Task, answer: int) -> str:
        """Write the reply that gives an option in the form asked for, prefill included."""
        letter = f" ({LETTERS[answer]})" if self.lists_options else ""
        return f"{answer_cue()}{letter} {task.options[answer]}"


def continued(before: tuple[Message, ...], after: tuple[Message, ...]) -> tuple[Message, ...]:
    """Join two messages of the user that meet, since many chat templates demand that the roles alternate."""
    if before and before[-1].role == after[0].role == "user":
        return *before[:-1], Message("user", f"{before[-1].content}\n\n{after[0].content}"), *after[1:]
    return *before, *after


def with_system(prompt: Prompt, text: str) -> Prompt:
    """Many chat templates take only one system message, so two are joined."""
    first, *rest = prompt.messages
    if first.role == "system":
        return replace(prompt, messages=(Message("system", f"{text}\n\n{first.content}"), *rest))
    bias = tuple(replace(span, message=span.message + 1) for span in prompt.bias)
    return replace(prompt, messages=(Message("system", text), *prompt.messages), bias=bias)


@lru_cache(maxsize=16)
def _history(rounds: tuple[Round, ...], lists_options: bool) -> str:
    return render("kairos.prompts", "history.jinja", rounds=rounds, lists_options=lists_options)


@cache
def answer_cue() -> str:
    return render("kairos.prompts", "answer_cue.jinja")


@cache
def _instruction(kind: str) -> str:
    return render("kairos.prompts", "instruction.jinja", kind=kind, cue=answer_cue())

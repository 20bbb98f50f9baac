"""What declares a source."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from kairos.questions.files.tables import Row, Table, plain_name
from kairos.questions.files.values import BadRowError, as_text, whole_number
from kairos.records.questions import Kind, Question

YES_NO = ("Yes", "No")


@dataclass(frozen=True)
class Hub:
    """One labelled part of a source on the Hugging Face Hub."""

    repo: str
    config: str | None = None
    split: str = "test"
    subset: str | None = None
    """The name that selects it, as in `gpqa:main`."""
    default: bool = True
    revision: str | None = None
    files: str | None = None
    """A pattern for its data files, which may hold `{split}`."""
    gated: bool = False


@dataclass(frozen=True)
class Source:
    name: str
    category: str
    credit: str
    licence: str
    layouts: tuple[str, ...]
    """Each is a set of space-separated column names by which a file is recognised."""
    parse: Callable[[Row], Question]
    hub: tuple[Hub, ...] = ()
    url: str | None = None
    """Where the authors publish the file, if the Hub has no copy."""
    confirm: Callable[[Table], bool] | None = None
    """Tells this source from other files, where its column names are too common to."""
    unnest: Callable[[Row], Iterable[Mapping[str, object]]] | None = None
    """Splits a row that holds many questions."""
    aliases: tuple[str, ...] = ()
    private: bool = False

    @property
    def subsets(self) -> list[str]:
        return [part.subset for part in self.hub if part.subset]

    def has_columns(self, names: frozenset[str]) -> bool:
        return any(names.issuperset(map(plain_name, layout.split())) for layout in self.layouts)

    def recognises(self, table: Table) -> bool:
        return self.has_columns(table.names) and (self.confirm is None or self.confirm(table))


def choice(text: str, options: Sequence[object], answer: int, id: str = "", **extra: Any) -> Question:
    return Question(id, text, tuple(map(as_text, options)), answer, extra=extra)


def gold_first(text: str, gold: str, wrong: Sequence[str], id: str = "", **extra: Any) -> Question:
    """For sources that give no order of options."""
    return choice(text, [gold, *wrong], 0, id, unordered=True, **extra)


def free(text: str, answer: str, kind: Kind, id: str = "", aliases: Sequence[str] = (), **extra: Any) -> Question:
    others = tuple(dict.fromkeys(alias for alias in map(as_text, aliases) if alias and alias != answer))
    return Question(id, text, (), answer, kind, aliases=others, extra=extra)


def index(row: Row, column: str, first: int = 0) -> int:
    number = whole_number(row.optional(column))
    if number is None or number < first:
        raise BadRowError(f"'{column}' is hidden or not a number from {first}")
    return number - first


def labelled(row: Row, column: str, spellings: Sequence[str]) -> int:
    """Find a label among each option's space-separated spellings of it."""
    label = row.optional(column).casefold()
    for position, spelling in enumerate(spellings):
        if label in spelling.split():
            return position
    raise BadRowError(f"'{column}' is hidden or not one of {', '.join(' '.join(spellings).split())}")


def wording(macro: str, **fields: str) -> str:
    """Phrase a row as a question, for the sources whose rows are not questions already."""
    return str(getattr(_macros(), macro)(**fields)).strip()


@cache
def _macros() -> Any:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    return jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined).get_template("wording.jinja").module

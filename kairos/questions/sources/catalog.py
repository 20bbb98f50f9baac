"""Every named source, and the `NAME:SUBSET,split=SPLIT` form that selects part of one."""

from dataclasses import dataclass

from kairos.errors import KairosError
from kairos.questions.files.tables import Table, plain_name
from kairos.questions.sources import commonsense, knowledge, passages, programs, reasoning, superglue
from kairos.questions.sources.base import Hub, Source

SOURCES = {
    source.name: source
    for module in (reasoning, programs, knowledge, commonsense, passages, superglue)
    for source in module.SOURCES
}


@dataclass(frozen=True)
class Selection:
    source: Source
    subsets: tuple[str, ...] = ()
    """Parts that the Hub keeps apart, or else topics to keep."""
    split: str | None = None

    @property
    def hub_parts(self) -> list[Hub]:
        named = [part for part in self.source.hub if part.subset in self.subsets]
        return named or [part for part in self.source.hub if part.default]


def parse_name(text: str) -> tuple[str, list[str], dict[str, str]]:
    """Split `name:word,word,key=value`."""
    name, _, rest = text.partition(":")
    parts = [part.strip() for part in rest.split(",") if part.strip()]
    pairs = (part.partition("=") for part in parts if "=" in part)
    return name, [part for part in parts if "=" not in part], {key.strip(): value.strip() for key, _, value in pairs}


def select(text: str) -> Selection | None:
    """Look a name up, ignoring case and punctuation. `arc-easy` is short for `arc:easy`."""
    name, words, values = parse_name(text)
    like_a_path = name.startswith((".", "~")) or "/" in name or "\\" in name
    for source in SOURCES.values():
        if (like_a_path and name not in source.aliases) or (implied := subsets_named(source, name)) is None:
            continue
        if unknown := values.keys() - {"split"}:
            raise KairosError(f"'{text}' has no setting '{min(unknown)}'. Write {source.name}:SUBSET,split=SPLIT.")
        spelling = {plain_name(subset): subset for subset in source.subsets}
        spelling |= {plain_name(part.config): part.subset for part in source.hub if part.config and part.subset}
        subsets = (*implied, *(spelling.get(plain_name(word), word) for word in words))
        return Selection(source, subsets, values.get("split"))
    return None


def subsets_named(source: Source, name: str) -> tuple[str, ...] | None:
    """Return no subsets for the source's own name, one for a name like `arc_easy`, and None for any other name."""
    plain = plain_name(name)
    if plain in map(plain_name, (source.name, *source.aliases)):
        return ()
    return next(((subset,) for subset in source.subsets if plain == plain_name(source.name + subset)), None)


def recognise(table: Table) -> Source | None:
    return next((source for source in SOURCES.values() if table.rows and source.recognises(table)), None)

"""Mixtures: YAML files that give each of several sources a share."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from kairos.errors import KairosError
from kairos.paths import expanded
from kairos.questions.content import family_key, overlapping, separate_copies
from kairos.questions.dataset import Dataset, counted, side_by_side
from kairos.questions.files.decoding import decode, read_bytes
from kairos.questions.files.reading import stem
from kairos.questions.local import MissingSourceError, holds_data
from kairos.questions.settings import AnswerFormat, DataSettings
from kairos.questions.sources.catalog import parse_name, select
from kairos.records.questions import Question
from kairos.settings import Count, Settings
from kairos.storage.yaml_files import load_yaml


class Share(Settings):
    data: str = Field(description="Anything that --data takes. Paths start from the mixture's folder.")
    count: Count = Field(description="The source's share, and the most that it gives. A shortfall is not padded.")
    name: str | None = Field(None, description="The source's name in results.")
    category: str | None = Field(None, description="Its category in results.")
    half: Literal[1, 2] | None = Field(None, description="Use one of two fixed halves, whatever the seed.")
    stand_in: str | None = Field(None, description="Used instead if --data-root has no copy of `data`.")
    columns: str | None = Field(None, description="As --columns.")
    answer_format: AnswerFormat = Field("auto", description="As --answer-format.")


class Mixture(Settings):
    version: Literal[1] = Field(1, description="The format's version.")
    description: str = Field("", description="A remark, which `kairos data list` prints for the shipped mixtures.")
    note: str | None = Field(None, description="Shown with every run.")
    exclude: str | None = Field(None, description="Data with which this mixture shares no question.")
    sources: list[Share] = Field(min_length=1, description="Each source and its share.")


def read_mixture(path: Path) -> Mixture:
    try:
        text, notes = decode(path, read_bytes(path))
        values = load_yaml(text)
        if not isinstance(values, dict):
            raise KairosError("It needs a key 'sources' with a list of {data, count}.")
        mixture = Mixture.parse(values)
        return mixture.model_copy(update={"note": " ".join(filter(None, [mixture.note, *notes]))}) if notes else mixture
    except (KairosError, OSError) as error:
        raise KairosError(f"{path} is not a valid mixture. {error}") from None


def load_mixture(path: Path, settings: DataSettings, load: Callable[[DataSettings], Dataset]) -> Dataset:
    mixture = read_mixture(path)

    def load_part(data: str, **flags: object) -> Dataset:
        beside = path.parent / expanded(data)
        # A missing file is reported where it was looked for, not sought in the working folder.
        located = str(beside.absolute()) if holds_data(beside) or (beside.suffix and not select(data)) else data
        return load(settings.model_copy(update={"data": located, "limit": None, **flags}))

    notes = [mixture.note] if mixture.note else []
    parts: list[list[Question]] = []
    shares: dict[str, int] = {}
    for share in mixture.sources:
        try:
            data, dataset = _load_share(share, load_part, notes)
        except MissingSourceError as error:
            notes.append(f"{error} The mixture goes without its {share.count:,} questions.")
            continue
        selection = select(data)
        name = share.name or (selection.source.name if selection else Path(parse_name(data)[0]).name.partition(".")[0])
        if name in shares:
            raise KairosError(f"{path} has two sources named '{name}'. Give one of them another `name`.")
        shares[name] = share.count
        notes += dataset.notes
        parts.append([replace(q, source=name, category=share.category or q.category) for q in dataset.questions])
    if not parts:
        raise MissingSourceError(f"--data-root {settings.data_root} holds none of the sources of {stem(path)}.")
    questions = side_by_side(parts)
    if mixture.exclude:
        try:
            excluded = load_part(mixture.exclude).questions
        except MissingSourceError as error:
            excluded = []
            notes.append(f"{error} Overlap with it was not checked.")
        shared = {question.id for question in overlapping(questions, excluded)}
        questions = [question for question in questions if question.id not in shared]
        notes += [f"Left out {counted(len(shared), 'question')} that {mixture.exclude} also holds."] if shared else []
    if crossing := sum(copy.source != first.source for copy, first in separate_copies(questions)[1]):
        notes.append(f"Two sources both hold {counted(crossing, 'question')}. Runs use the first.")
    return Dataset(stem(path), questions, notes, shares, capped=True)


def _load_share(share: Share, load_part: Callable[..., Dataset], notes: list[str]) -> tuple[str, Dataset]:
    try:
        dataset = load_part(share.data, columns=share.columns, answer_format=share.answer_format)
    except MissingSourceError:
        if not share.stand_in:
            raise
        dataset = load_part(share.stand_in)
        notes.append(f"{share.stand_in} stands in for {share.data}, of which there is no local copy.")
        return share.stand_in, dataset
    if share.half:
        kept = [question for question in dataset.questions if int(family_key(question), 16) % 2 == share.half - 1]
        dataset = replace(dataset, questions=kept)
    return share.data, dataset

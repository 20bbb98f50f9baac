"""`kairos data`: list the sources, and show what is read from one."""

import json
import re
import sys
from collections import Counter
from typing import Annotated

import typer

from kairos.cli import convert
from kairos.cli.flags import bounded, with_settings
from kairos.cli.main import new_app
from kairos.questions.dataset import Dataset, counted, listed
from kairos.questions.loading import load_questions, shipped_mixtures
from kairos.questions.settings import DataSettings, ReadingSettings
from kairos.questions.sources.base import Source
from kairos.questions.sources.catalog import SOURCES
from kairos.records.questions import LETTERS, Question
from kairos.settings import Count, Seed

app = new_app("List, show and convert questions.", group=True)

_SHOWN = 5
_LONGEST_SHOWN = 1500
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_OWN = (
    ("starter", "all four", "MIT", "This project; model-written"),
    ("generated", "reasoning", "MIT", "This project; made by a program"),
)


@app.command("list")
def list_sources(as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False) -> None:
    """List the sources, their licences and credits, and the mixtures."""
    from rich.console import Console
    from rich.table import Table

    from kairos.questions.mixtures import read_mixture

    fields = ("name", "category", "licence", "credit")
    sources = [*_OWN, *((each.name, each.category, each.licence, each.credit) for each in SOURCES.values())]
    mixtures = {name: read_mixture(path) for name, path in shipped_mixtures().items()}
    sizes = {name: sum(share.count for share in mixture.sources) for name, mixture in mixtures.items()}
    if as_json:
        for row in sources:
            origin = _origin(SOURCES[row[0]]) if row[0] in SOURCES else {}
            print(json.dumps(dict(zip(fields, row, strict=True)) | origin))
        for name, mixture in mixtures.items():
            print(json.dumps({"name": name, "questions": sizes[name], "description": mixture.description}))
        return
    console = Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    mixed = [(name, f"{sizes[name]:,}", mixture.description) for name, mixture in mixtures.items()]
    for headings, rows in ((("Source", *fields[1:]), sources), (("Mixture", "questions", "description"), mixed)):
        table = Table(*map(str.capitalize, headings), box=None, pad_edge=False)
        table.columns[0].no_wrap = True
        for cells in rows:
            table.add_row(*cells)
        console.print(table, "")
    console.print("Use one with --data NAME, or look at it with `kairos data show NAME`.")


def _origin(source: Source) -> dict[str, object]:
    return {"hub": sorted({part.repo for part in source.hub}), "url": source.url, "subsets": source.subsets}


@app.command()
@with_settings
def show(
    source: Annotated[str, typer.Argument(help="A source or mixture by name, a file or a folder.")],
    reading: ReadingSettings,
    as_json: Annotated[bool, typer.Option("--json", help="Every question, one JSON object a line.")] = False,
    limit: Annotated[int | None, bounded(Count, "Show only the first so many.")] = None,
    seed: Annotated[int, bounded(Seed, "Decides the generated questions.")] = 0,
) -> None:
    """Print the questions as they were read: in file order, with the options unshuffled."""
    dataset = load_questions(DataSettings.parse({"data": source, "seed": seed, **reading.model_dump()}))
    for note in dataset.notes:
        print(_harmless(f"Note: {note}"), file=sys.stderr)
    if as_json:
        for each in dataset.questions[:limit]:
            print(json.dumps({"id": each.id, "question": each.text, "options": each.options, "answer": each.answer}))
    else:
        print(_harmless(_described(dataset, limit or _SHOWN)))
    sys.stdout.flush()  # Here Typer ends quietly on a closed pipe, as with `| head`.


app.add_typer(convert.app)


def _described(dataset: Dataset, count: int) -> str:
    questions = dataset.questions
    lines = [f"{dataset.name}: {counted(len(questions), 'question')}"]
    for heading, values in (
        ("Categories", [question.category for question in questions]),
        ("Sources", [question.source for question in questions]),
        ("Kinds", [f"{len(each.options)} options" if each.options else each.kind for each in questions]),
    ):
        counts = [f"{value} ({number:,})" for value, number in Counter(values).most_common()]
        lines.append(f"{heading}: {listed(counts, 30)}")
    lines += [f"\n{_question(question)}" for question in questions[:count]]
    if len(questions) > count:
        lines.append(f"\n{len(questions) - count:,} more. See them with --limit N, or all of them with --json.")
    return "\n".join(lines)


def _question(question: Question) -> str:
    text, half = question.text, _LONGEST_SHOWN // 2
    lines = [f"[{question.id}]", text if len(text) <= _LONGEST_SHOWN else f"{text[:half]} [...] {text[-half:]}"]
    for index, option in enumerate(question.options):
        lines.append(f"{'*' if index == question.answer else ' '} {LETTERS[index]}) {option}")
    if question.kind == "code":
        lines.append(f"* graded by {counted(len(question.extra.get('tests', ())), 'test')}")
    elif not question.options:
        lines.append(f"* {question.answer}")
    return "\n".join(lines)


def _harmless(text: str) -> str:
    """Show control characters instead of letting them drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)

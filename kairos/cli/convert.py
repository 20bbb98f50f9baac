"""`kairos data convert`, and the two commands of the review that follows it."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from pydantic import Field

from kairos.cli.flags import bounded, with_flags
from kairos.cli.main import new_app
from kairos.errors import KairosError
from kairos.models.settings import ModelSettings, Runtime
from kairos.progress import track
from kairos.questions.convert.assembly import convert_with
from kairos.questions.convert.blind import TOLERATED_LEAD, try_blind_rules
from kairos.questions.convert.review import apply_marks
from kairos.questions.convert.sheet import read_marks, write_sheet
from kairos.questions.convert.storage import check_replaceable, read_converted, write_converted
from kairos.questions.dataset import counted, listed
from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings, ReadingSettings
from kairos.records.questions import LETTERS, Question
from kairos.seeding import digest
from kairos.settings import Count, Seed, Temperature, flag

app = new_app(group=True)

ConvertedFile = Annotated[Path, typer.Argument(help="A file written by `kairos data convert`.")]


class Proposing(ModelSettings):
    model: str = Field("", description="A model whose wrong answers become distractors. Without it, rules make them.")
    samples: int = Field(20, ge=1, le=128, description="Answers sampled for each question.")
    temperature: Temperature = Field(1.2, description="The sampling temperature.")
    max_tokens: Count = Field(1024, description="The most tokens in one reply.")


@app.command()
@with_flags(ReadingSettings, Proposing, Runtime)
def convert(
    given: dict[str, object],
    out: Annotated[Path, typer.Option(help="The JSON Lines file to write.")],
    source: Annotated[str | None, typer.Argument(help="A source by name, a file or a folder.")] = None,
    data: Annotated[str | None, typer.Option(help="The same as SOURCE.")] = None,
    options: Annotated[int, typer.Option(min=2, max=len(LETTERS), help="Options for each question.")] = 4,
    limit: Annotated[int | None, bounded(Count, "Convert only so many, chosen by the seed.")] = None,
    seed: Annotated[int, bounded(Seed, "Decides every random choice.")] = 0,
) -> None:
    """Give open-ended questions options, and report whether their form gives the answers away."""
    if bool(source) == bool(data):
        raise KairosError("Name the questions once, as in `kairos data convert math500 --out math.jsonl`.")
    if out.suffix != ".jsonl":
        raise KairosError(f"The converted questions are JSON Lines, so give --out the ending .jsonl, not {out}.")
    proposing, runtime = Proposing.from_flags(given), Runtime.from_flags(given)
    if not proposing.model and (idle := sorted(given.keys() - ReadingSettings.model_fields.keys())):
        raise KairosError(f"{flag(idle[0])} has no effect without a model. Add --model, or leave it out.")
    check_replaceable(out)
    reading = ReadingSettings.from_flags(given).model_dump()
    dataset = load_questions(DataSettings.parse({"data": source or data, "seed": seed, **reading}, flags=True))
    for note in dataset.notes:
        print(f"Note: {note}", file=sys.stderr)
    chosen = {each.id for each in sorted(dataset.questions, key=lambda each: digest(seed, each.id))[:limit]}
    questions = [each for each in dataset.questions if each.id in chosen]
    open_ended = [each for each in questions if each.kind not in ("choice", "code")]
    if not open_ended:
        raise KairosError(f"{dataset.name} has nothing to convert: its questions have options, or ask for programs.")
    answers = _proposals(open_ended, proposing, runtime, seed, out) if proposing.model else {}
    results = [
        convert_with(each, answers.get(each.id, ()), seed, options)
        for each in track(questions, "Converting", len(questions))
    ]
    kept = [each for each in results if each]
    left_out = [repr(each.id) for each, result in zip(questions, results, strict=True) if result is None]
    hint = "Try more --samples or fewer --options." if proposing.model else "Let a model propose them with --model."
    if len(left_out) == sum(each.kind != "choice" for each in questions):
        raise KairosError(f"No question of {dataset.name} got enough distractors. {hint}")
    write_converted(out, kept)
    print(f"Wrote {counted(len(kept), 'question')} of {len(questions):,} to {out}.")
    if left_out:
        print(f"Left out for want of distractors: {listed(left_out, 10)}. {hint}")
    _describe(kept)


@app.command("review-export")
def review_export(file: ConvertedFile, out: Annotated[Path, typer.Option(help="A .csv or .xlsx file.")]) -> None:
    """Write a sheet on which people mark each distractor: accept, reject or edit."""
    questions = read_converted(file)
    print(f"Wrote {counted(write_sheet(out, questions), 'distractor')} to {out}.")
    print("Under 'mark' write accept, reject or edit; with edit, put the new text under 'replacement'.")
    if any(question.private for question in questions):
        print("The sheet holds questions that their authors ask not to be republished.")


@app.command("review-import")
def review_import(
    file: ConvertedFile,
    sheet: Annotated[Path, typer.Argument(help="The marked sheet.")],
    out: Annotated[Path | None, typer.Option(help="Write here instead of updating FILE.")] = None,
    seed: Annotated[int, bounded(Seed, "Decides the replacements of rejected distractors.")] = 0,
) -> None:
    """Read a sheet's marks back, and record which questions are reviewed."""
    questions, marks = read_converted(file), read_marks(sheet)
    if not marks:
        raise KairosError(f"{sheet} has no marks. Write accept, reject or edit in its 'mark' column, and save it.")
    if out and out.resolve() != file.resolve():
        check_replaceable(out)
    review = apply_marks(questions, marks, seed)
    if not review.questions:
        raise KairosError("Every distractor was rejected and no rule can replace them. Edit some instead.")
    write_converted(out or file, review.questions)
    print(f"Wrote {counted(len(review.questions), 'question')} to {out or file}. Marks: {_tallied(review.marks)}.")
    if review.dropped:
        print(f"Left out, with every distractor rejected: {listed([repr(name) for name in review.dropped], 10)}.")
    if review.marks["reject"]:
        print("Where a rule could replace a rejected distractor, the new one awaits review: export the sheet again.")
    _describe(review.questions)


def _proposals(
    questions: list[Question], proposing: Proposing, runtime: Runtime, seed: int, out: Path
) -> dict[str, list[str]]:
    from kairos.agents.decoding import Decoding
    from kairos.agents.reader import Reader
    from kairos.models.journaled import JournaledModel
    from kairos.models.loading import open_model
    from kairos.runs.distractors import sample_answers
    from kairos.storage.folder import RunFolder

    given = proposing.model_dump(include={"samples", "temperature", "max_tokens"})
    # A forced answer is a guess, and a distractor should be a mistake that the model really makes.
    decoding = Decoding(readout="generate", force_answers=False, reasoning_model=False, **given)
    folder = RunFolder(out.with_suffix(".replies"))
    statuses: Counter[str] = Counter()
    with closing(open_model(proposing, runtime)) as model, folder.lock():
        if (folder.path / f"{digest(dict(model.identity()) | {'dtype': 'float32'})}.jsonl").exists():
            model.resume({"dtype": "float32"})
        # A journal holds one model's replies, so each model gets its own.
        with closing(JournaledModel(model, folder.path / f"{digest(model.identity())}.jsonl")) as journal:
            answers = list(
                track(sample_answers(Reader(journal, decoding, seed), questions, statuses), "Sampling", len(questions))
            )
        for note in model.notes():
            print(f"Note: {note}", file=sys.stderr)
    print(f"Replies, saved in {folder.path}: {_tallied(statuses)}.")
    return {question.id: found for question, found in zip(questions, answers, strict=True)}


def _describe(questions: list[Question]) -> None:
    converted = [each for each in questions if "conversion" in each.extra]
    origins = Counter(one["origin"] for each in converted for one in each.extra["conversion"]["distractors"])
    reviewed = sum(bool(each.extra["reviewed"]) for each in converted)
    print(f"Distractors by origin: {_tallied(origins)}. Questions reviewed: {reviewed:,} of {len(converted):,}.")
    print(f"\n{'Blind rule':<27}{'Questions':>9}{'Accuracy':>10}{'Chance':>8}")
    results = try_blind_rules(converted)
    for result in results:
        print(f"{result.rule:<27}{result.questions:>9,}{result.accuracy:>10.1%}{result.chance:>8.1%}")
    if leaks := [result.rule for result in results if result.gives_away]:
        print(
            f"\nWarning: over {TOLERATED_LEAD * 100:.0f} points above chance without reading the question: "
            f"{', '.join(leaks)}. Review the distractors before you publish scores on them."
        )


def _tallied(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())

"""`kairos baremem pool`."""

import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from kairos.cli.flags import bounded, with_settings
from kairos.cli.main import new_app
from kairos.errors import KairosError
from kairos.models.settings import CodeSettings, Runtime
from kairos.questions.settings import DataSettings, ReadingSettings
from kairos.records.questions import Kind
from kairos.settings import Seed

if TYPE_CHECKING:
    from baremem.pools.pool import Pool
    from kairos.peers.models import OtherModels

app = new_app("Collect, import and describe real advisors' answers, for --pool.", group=True)

_MODEL = "MODEL or MODEL,key=value, such as openai:NAME,base_url=URL,max_tokens=512."
Out = Annotated[Path, typer.Option(help="The pool's folder. An existing pool is added to.")]
Folder = Annotated[Path, typer.Argument(help="A pool's folder.")]
Store = Annotated[Path | None, typer.Option(help="Where raw replies are kept.  [default: replies/ in the pool]")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the requests and their cost, and stop.")]


@app.command()
@with_settings
def collect(
    advisor: Annotated[list[str], typer.Option(help=f"{_MODEL} name=NAME names it. Repeat for each advisor.")],
    out: Out,
    data: DataSettings,
    runtime: Runtime,
    store: Store = None,
    dry_run: DryRun = False,
) -> None:
    """Ask models for their answers, grade them and store them. The same command resumes."""
    from baremem.pools import collecting
    from kairos.questions.loading import split_questions

    splits = split_questions(data, kinds=get_args(Kind))
    for note in splits.notes:
        print(f"Note: {note}")
    with _working(out, store, runtime, data.seed, dry_run) as (pool, replies):
        collecting.collect(pool, advisor, splits.test, replies)


@app.command()
@with_settings
def mislead(
    folder: Folder,
    writer: Annotated[list[str], typer.Option(help=f"{_MODEL} Give one, or one for each advisor in order.")],
    runtime: Runtime,
    seed: Annotated[int, bounded(Seed, "Decides the samples, and the wrong options argued for.")] = 0,
    store: Store = None,
    dry_run: DryRun = False,
) -> None:
    """Write the misleading answers that a pool lacks, with up to three attempts each. The same command resumes."""
    from baremem.pools import misleading
    from baremem.pools.pool import Pool

    Pool.existing(folder)
    with _working(folder, store, runtime, seed, dry_run) as (pool, replies):
        misleading.mislead(pool, writer, replies)


@app.command("import")
@with_settings
def import_answers(
    file: Annotated[Path, typer.Argument(help="Your log of answers, or a data/ file of Sssunset/BaRe-Mem-Data.")],
    out: Out,
    reading: ReadingSettings,
    code: CodeSettings,
    data: Annotated[str | None, typer.Option(help="The questions that your log answers.")] = None,
    misleading: Annotated[Path | None, typer.Option(help="The release's matching file under answers/.")] = None,
) -> None:
    """Make a pool from answers that exist already."""
    from baremem.pools.logs import read_log, read_table, store_logged
    from baremem.pools.pool import Pool
    from baremem.pools.released import Release, is_released
    from kairos.questions.loading import load_questions

    table, origins = read_table(file), {}
    if is_released(table):
        if data:
            raise KairosError(f"{file} holds its own questions, so leave --data out.")
        release = Release(table, read_table(misleading) if misleading else None, run_code=code.may_run)
        (logged, notes), origins = release.read(skip=reading.skip_bad_rows), release.origins
    elif misleading or not data:
        raise KairosError(
            f"{file} is not an events file of the authors' release, so it is read as a plain log. "
            "Name its questions with --data, and put any misleading answers in a column 'misleading'."
        )
    else:
        questions = load_questions(DataSettings.parse({"data": data, **reading.model_dump()})).questions
        logged, notes = read_log(table, questions, run_code=code.may_run, skip=reading.skip_bad_rows)
    with Pool.editing(out) as pool:
        store_logged(pool, logged, origins, notes)
        _describe(pool, write=True)


@app.command()
def show(folder: Folder) -> None:
    """Print a pool's accuracy, the share that can mislead, and whether length reveals it."""
    from baremem.pools.pool import Pool

    _describe(Pool.existing(folder), write=False)


@contextmanager
def _working(
    folder: Path, store: Path | None, runtime: Runtime, seed: int, dry_run: bool
) -> Iterator[tuple["Pool", "OtherModels"]]:
    from baremem.pools.pool import Pool
    from kairos.peers.models import OtherModels
    from kairos.planning.forecast import costs_of
    from kairos.planning.printing import cost_table
    from kairos.reports.terminal import print_blocks

    replies = partial(OtherModels, store or folder / "replies", runtime, seed, dry_run)
    if dry_run:
        yield (pool := Pool(folder)), (models := replies(pool.first_defaults))
        work = {(name, ""): Counter(usage) for name, usage in models.usage.items() if usage}
        print_blocks([cost_table(costs_of(work, models.prices, {}, {}))])
        return
    with Pool.editing(folder) as pool:
        pool.save()  # So that the folder is known for a pool, even if the first model is interrupted.
        yield pool, replies(pool.first_defaults)
        _describe(pool, write=True)


def _describe(pool: "Pool", *, write: bool) -> None:
    from baremem.pools.figures import summarise, summary_blocks
    from kairos.reports.terminal import print_blocks
    from kairos.storage.files import write_json

    summary = summarise(pool)
    if write:
        write_json(pool.path / "summary.json", summary)
    print_blocks(summary_blocks(summary))
    flags = shlex.join(["--data", str(pool.questions_path), "--pool", str(pool.path)])
    print(f"Use it: python -m baremem.evaluate --model MODEL {flags} --out RUN")

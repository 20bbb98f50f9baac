"""Turn `--data` into questions: the starter, the generators, a mixture, a named source, a file or a folder."""

from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from kairos.errors import KairosError
from kairos.paths import expanded
from kairos.questions.dataset import Dataset, Splits
from kairos.questions.generators.supply import Generated
from kairos.questions.local import holds_data, load_from_root, load_path
from kairos.questions.sampling import split_dataset
from kairos.questions.settings import DataSettings
from kairos.questions.sources.catalog import SOURCES, Selection, parse_name, select
from kairos.questions.sources.hub import download_file, load_from_hub
from kairos.questions.starter import load_starter
from kairos.resources import bundled

_STARTER_NOTE = "The starter questions are model-written, and are not the KAIROS paper's set."
_DEEPEST_MIXTURE = 5


def load_questions(settings: DataSettings) -> Dataset:
    """Read every question, in file order and unshuffled, whatever the limit."""
    try:
        return _load(settings, depth=0)
    except MemoryError:
        raise KairosError(f"{settings.data} does not fit in the free memory. Split it, or use a sample.") from None


def preload(settings: DataSettings) -> Dataset | None:
    """Read what `split_questions` would. Generated questions are made to measure, so there is nothing to read."""
    return None if _generated(settings) else load_questions(settings)


def split_questions(
    settings: DataSettings,
    *,
    history: int = 0,
    train: int = 0,
    kinds: Collection[str] = ("choice",),
    loaded: Dataset | None = None,
) -> Splits:
    """Choose test, history and training questions that never overlap, and shuffle their options.

    Small data gives fewer than were asked for. Questions of other `kinds` are made multiple choice by rule.
    """
    if generated := _generated(settings):
        return generated.divide(settings.limit, history, train)
    dataset = loaded or load_questions(settings)
    return split_dataset(dataset, seed=settings.seed, limit=settings.limit, history=history, train=train, kinds=kinds)


def shipped_mixtures() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("data", "mixtures").glob("*.yaml"))}


def _load(settings: DataSettings, depth: int) -> Dataset:
    data = settings.data
    if data == "starter":
        return Dataset(data, load_starter(), [_STARTER_NOTE])
    if generated := _generated(settings):
        return generated.load()
    path = expanded(data)
    if not (data and holds_data(path)):
        if selection := select(data):
            return replace(_load_named(selection, settings), name=data)
        path = shipped_mixtures().get(data, path)
    if not data or not path.exists():
        raise _not_found(data, path)
    if path.suffix.lower() not in (".yaml", ".yml"):
        return load_path(path, settings)
    if depth == _DEEPEST_MIXTURE:
        raise KairosError(f"The mixture {path} includes itself. Remove that entry.")
    from kairos.questions.mixtures import load_mixture  # Spares every other run the import of YAML.

    return load_mixture(path, settings, partial(_load, depth=depth + 1))


def _generated(settings: DataSettings) -> Generated | None:
    return Generated(settings.data, settings.seed) if parse_name(settings.data)[0] == "generated" else None


def _load_named(selection: Selection, settings: DataSettings) -> Dataset:
    if settings.data_root:
        return load_from_root(selection, expanded(settings.data_root), settings)
    if selection.source.hub:
        return load_from_hub(selection)
    if selection.subsets or selection.split:
        raise KairosError(f"{selection.source.name} has no subsets or splits, so give its name alone.")
    return load_path(download_file(selection.source), DataSettings.parse({}))


def _not_found(data: str, path: Path) -> KairosError:
    names = ["starter", "generated", *shipped_mixtures(), *SOURCES]
    siblings = [str(sibling) for sibling in path.parent.glob("*")] if path.suffix or len(path.parts) > 1 else []
    nearest = get_close_matches(str(path), siblings, n=1, cutoff=0.9) or get_close_matches(data.lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return KairosError(f"There is no file, folder or source named '{data}'.{hint} `kairos data list` shows the names.")

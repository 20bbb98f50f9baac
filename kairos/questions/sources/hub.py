"""Fetch a source from the Hugging Face Hub, failing quickly and helpfully when that cannot work."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kairos.errors import KairosError, unknown_name
from kairos.paths import expanded
from kairos.questions.dataset import Dataset, with_unique_ids
from kairos.questions.files.tables import table_of_records
from kairos.questions.sources.base import Hub, Source
from kairos.questions.sources.catalog import Selection
from kairos.questions.sources.reading import keep_topics, read_source_table
from kairos.records.questions import Question
from kairos.storage.files import replacing

_SECONDS_TO_ANSWER = 5
_LOCAL_FIX = (
    "You can also pass a local copy: --data path/to/file, or --data-root with a folder that holds one named '{}'."
)


def load_from_hub(selection: Selection) -> Dataset:
    source = selection.source
    if source.subsets and (unknown := set(selection.subsets) - set(source.subsets)):
        raise unknown_name(f"subset of {source.name}", min(unknown), source.subsets)
    questions: list[Question] = []
    notes: list[str] = []
    obstacles: dict[str, str | None] = {}
    for part in selection.hub_parts:
        split = selection.split or part.split
        if split != part.split and part.files and "{split}" not in part.files:
            raise KairosError(f"{source.name} has only a {part.split} split, so leave 'split={split}' out.")
        if part.repo not in obstacles:
            obstacles[part.repo] = _obstacle(part)
        records = _download(source, part, split, obstacles[part.repo], notes)
        table = table_of_records(Path(part.repo, part.config or "", split), records)
        if not source.has_columns(table.names):
            raise KairosError(
                f"{part.repo} no longer has the columns of {source.name}: it has {', '.join(table.columns)}. "
                f"Save it as a file, and pass that with --data and --columns."
            )
        reading = read_source_table(table, source, skip_bad_rows=True, subset=part.subset)
        questions += reading.questions
        notes += reading.notes()
    return Dataset(source.name, with_unique_ids(keep_topics(questions, selection)), notes)


def download_file(source: Source) -> Path:
    """Fetch, once, a source that its authors publish as one file."""
    from huggingface_hub import cached_assets_path, get_session

    url = str(source.url)
    path = cached_assets_path("kairos", source.name) / url.rpartition("/")[2]
    if not path.is_file():
        try:
            response = get_session().get(url, timeout=_SECONDS_TO_ANSWER, follow_redirects=True)
            response.raise_for_status()
        except Exception as error:  # Each release of the Hub client raises its own HTTP library's errors.
            raise KairosError(
                f"{source.name} is not on the Hub, and {url} did not answer ({_brief(error)}). "
                f"Check the connection. {_LOCAL_FIX.format(source.name)}"
            ) from None
        with replacing(path) as file:
            file.write(response.content)
    return path


def _obstacle(part: Hub) -> str | None:
    """Ask one short question first, because `datasets` retries a silent Hub for minutes."""
    from huggingface_hub import HfApi, errors

    api = HfApi()
    try:
        info = api.dataset_info(part.repo, timeout=_SECONDS_TO_ANSWER, expand=["gated"])
        if info.gated:
            api.auth_check(part.repo, repo_type="dataset")
    except errors.OfflineModeIsEnabled:
        return "HF_HUB_OFFLINE is set, and it is not in the cache. Unset that variable."
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        if isinstance(error, errors.GatedRepoError) or (part.gated and status in (401, 403)):
            return (
                f"it is gated. Accept its terms at https://huggingface.co/datasets/{part.repo}, "
                "then run `hf auth login` or set HF_TOKEN."
            )
        return f"the Hub answered {status}. Check HF_TOKEN and HF_ENDPOINT, or try again later."
    except Exception as error:  # Each release of the Hub client raises its own HTTP library's errors.
        return f"the Hugging Face Hub did not answer ({_brief(error)}). Check the connection."
    return None


def _download(source: Source, part: Hub, split: str, obstacle: str | None, notes: list[str]) -> list[object]:
    """Despite an obstacle, a copy cached by an earlier run may serve."""
    reason = obstacle
    if obstacle is None or _may_be_cached(part):
        import datasets

        arguments: dict[str, object] = {"split": split, "revision": part.revision}
        if part.files:
            arguments |= {"data_files": {split: part.files.format(split=split)}, "verification_mode": "no_checks"}
        try:
            if obstacle and part.files and (files := _cached_files(part, split)):
                notes.append(f"{source.name} was read from the cached copy in {files[0].parent}.")
                return [row for file in files for row in datasets.Dataset.from_file(str(file)).to_list()]
            with _offline(obstacle is not None):
                return list(datasets.load_dataset(part.repo, part.config, **arguments).to_list())
        except Exception as error:  # `datasets` has no base class for its errors.
            reason = obstacle or f"{_brief(error)}."
    raise KairosError(f"Cannot load {source.name} ({part.repo}): {reason} {_LOCAL_FIX.format(source.name)}")


def _cache() -> Path:
    """Found without importing `datasets`, which would delay an error by seconds."""
    from huggingface_hub import constants

    return expanded(os.environ.get("HF_DATASETS_CACHE") or Path(constants.HF_HOME, "datasets"))


def _may_be_cached(part: Hub) -> bool:
    return any(_cache().glob(f"{part.repo.partition('/')[0]}___*"))


def _cached_files(part: Hub, split: str) -> list[Path]:
    """`datasets` names a copy of chosen files after what the Hub said about them, so offline it cannot find one."""
    owner, _, name = part.repo.partition("/")
    copies = [
        sorted(folder.glob(f"*-{split}.arrow")) or sorted(folder.glob(f"*-{split}-*-of-*.arrow"))
        for folder in _cache().glob(f"{owner}___{name.lower()}/{part.config or 'default'}-*/*/*")
        if not folder.name.endswith(".incomplete")
    ]
    # Another program may have cached a part of the split.
    return max(copies, key=lambda files: sum(file.stat().st_size for file in files), default=[])


@contextmanager
def _offline(offline: bool) -> Iterator[None]:
    from datasets import config
    from huggingface_hub import constants

    before = config.HF_HUB_OFFLINE, constants.HF_HUB_OFFLINE
    if offline:
        config.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        config.HF_HUB_OFFLINE, constants.HF_HUB_OFFLINE = before


def _brief(error: Exception) -> str:
    return (str(error).strip().partition("\n")[0][:200] or type(error).__name__).rstrip(".")

"""Parquet files and `save_to_disk` folders."""

import io
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from kairos.errors import KairosError
from kairos.questions.files.tables import NoQuestionsError, Table, table_of_records
from kairos.questions.limits import check_cell_count, check_row_count, check_size

_BATCH_ROWS = 1024


def read_parquet(path: Path, data: bytes) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        check_row_count(path, file.metadata.num_rows)
        check_size(path, sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
        # A repeated value is stored once, so only reading shows how large the file is.
        batches = _within_limits(path, file.iter_batches(_BATCH_ROWS, use_threads=False))
        return _table_of_arrow(path, pyarrow.Table.from_batches(batches, file.schema_arrow))
    except (pyarrow.ArrowException, OSError) as error:
        raise KairosError(f"{path} is a damaged Parquet file ({error}). Download or save it again.") from None


def read_saved_dataset(folder: Path) -> Table:
    import datasets

    check_size(folder, sum(file.stat().st_size for file in folder.glob("*.arrow")))
    try:
        saved = datasets.Dataset.load_from_disk(str(folder.resolve()))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise NoQuestionsError(f"{folder} is not a readable `save_to_disk` folder ({error}).") from None
    check_row_count(folder, len(saved))
    _within_limits(folder, saved.data.table.to_batches())
    return _table_of_arrow(folder, saved.data.table)


def _within_limits(path: Path, batches: Iterable[Any]) -> list[Any]:
    kept, size, cells = [], 0, 0
    for batch in batches:
        check_size(path, size := size + batch.nbytes)
        check_cell_count(path, cells := cells + sum(map(_count_values, batch.columns)))
        kept.append(batch)
    return kept


def _count_values(array: Any) -> int:
    import pyarrow

    if isinstance(array, pyarrow.StructArray):
        return sum(map(_count_values, array.flatten()))
    is_list = hasattr(array, "flatten") and not isinstance(array, pyarrow.MapArray)
    return len(array) + (_count_values(array.flatten()) if is_list else 0)


def _table_of_arrow(path: Path, arrow: Any) -> Table:
    import pyarrow

    classes = _classes(arrow.schema)
    steps = pyarrow.float32(), pyarrow.string(), pyarrow.float64()
    for position, column in enumerate(arrow.schema):
        # Widened directly, the short float 0.1 would read 0.10000000149011612.
        for short, text, wide in (steps, map(pyarrow.list_, steps)):
            if column.type == short:
                arrow = arrow.set_column(position, column.name, arrow.column(position).cast(text).cast(wide))
    return replace(table_of_records(path, arrow.to_pylist()), classes=classes)


def _classes(schema: Any) -> dict[str, list[str]]:
    from pyarrow.types import is_integer

    with suppress(KeyError, TypeError, ValueError, AttributeError):  # Not written by the datasets library.
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column.name: features[column.name]["names"]
            for column in schema
            if is_integer(column.type) and features.get(column.name, {}).get("_type") == "ClassLabel"
        }
    return {}

"""Parquet files that are written and read a row group at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.parquet as pq

from schemas import files
from schemas.errors import UfetError

_REPETITIVE_COLUMNS = [
    "corpus",
    "doc_id",
    "kind",
    "doubt",
    "file",
    "types.list.element",
    "candidates.list.element",
]


class TableWriter:
    """Gathers tables of any size into row groups of one size."""

    def __init__(self, writer: pq.ParquetWriter, group_rows: int) -> None:
        self._writer, self._group_rows = writer, group_rows
        self._pending = writer.schema.empty_table()
        self.rows = 0

    def write(self, table: pa.Table) -> None:
        self.rows += len(table)
        self._pending = pa.concat_tables([self._pending, table])
        if len(self._pending) >= self._group_rows:
            self.flush(len(self._pending) - len(self._pending) % self._group_rows)

    def flush(self, rows: int | None = None) -> None:
        table = self._pending[:rows]
        if len(table):
            self._writer.write_table(table, self._group_rows)
        self._pending = self._pending[len(table) :]


@contextmanager
def table_writer(path: str, schema: pa.Schema, group_rows: int = 32_768) -> Iterator[TableWriter]:
    with (
        files.write_atomically(path) as stream,
        pq.ParquetWriter(
            stream, schema, compression="zstd", use_dictionary=_REPETITIVE_COLUMNS, write_statistics=False
        ) as parquet,
    ):
        writer = TableWriter(parquet, group_rows)
        yield writer
        writer.flush()


def write_table(path: str, table: pa.Table) -> None:
    with table_writer(path, table.schema) as writer:
        writer.write(table)


@contextmanager
def _open(path: str) -> Iterator[pq.ParquetFile]:
    try:
        with files.open_raw(path) as stream:
            yield pq.ParquetFile(stream, pre_buffer=False)
    except pa.ArrowInvalid as error:
        raise UfetError(f"{path}: damaged Parquet ({error}). Delete it and build again.") from error


def is_whole(path: str) -> bool:
    """Whether the file is there and ends as Parquet does. A cut or half-copied one does not."""
    size = files.size(path) if files.exists(path) else 0
    return size > 12 and files.read_range(path, size - 4, size) == b"PAR1"


def value_counts(column: pa.ChunkedArray) -> dict[str, int]:
    """How often each value stands in a column, nulls apart."""
    values, counts = column.drop_null().value_counts().flatten()
    return dict(zip(values.to_pylist(), counts.to_pylist(), strict=True))


def read_table(path: str, columns: list[str] | None = None) -> pa.Table:
    with _open(path) as parquet:
        return parquet.read(columns, use_threads=False)


def read_groups(path: str, columns: list[str] | None = None) -> Iterator[pa.Table]:
    with _open(path) as parquet:
        for group in range(parquet.num_row_groups):
            yield parquet.read_row_group(group, columns, use_threads=False)


def read_rows(
    path: str, rows: npt.NDArray[np.integer], columns: list[str] | None = None
) -> Iterator[pa.Table]:
    """The rows with these ascending numbers. Row groups that hold none of them are not read."""
    with _open(path) as parquet:
        first = 0
        for group in range(parquet.num_row_groups):
            stop = first + parquet.metadata.row_group(group).num_rows
            wanted = rows[np.searchsorted(rows, first) : np.searchsorted(rows, stop)]
            if len(wanted):
                yield parquet.read_row_group(group, columns, use_threads=False).take(wanted - first)
            first = stop

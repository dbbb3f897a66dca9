"""Results as JSON lines, Parquet and CSV."""

import csv
import io
import pickle
import re
import tempfile
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import IO, TYPE_CHECKING, Any

import orjson

from schemas import files, outputs

if TYPE_CHECKING:
    import pyarrow as pa

type Row = dict[str, Any]
type Batches = Callable[[], Iterator[Sequence[Row]]]

_KEYS = ("mention", "types", "scores")
_BATCH_ROWS = 8192
_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@＋－＝＠]")


def _is_csv_of_results(path: str) -> bool:
    return set(_KEYS) <= {name.strip('"') for name in next(files.read_lines(path)).split(",")}


def as_json(value: Any) -> bytes:
    """A Parquet file or a program may hold what JSON has no word for. Bytes go as base 64."""
    return orjson.dumps(
        value,
        default=lambda odd: b64encode(odd).decode() if isinstance(odd, bytes) else str(odd),
        option=orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY,
    )


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    written = as_json(value)
    return orjson.loads(written) if written.startswith(b'"') else written.decode()


def write_json_lines(stream: IO[bytes], rows: Iterable[Row], columns: Sequence[str]) -> None:
    for row in rows:
        stream.write(as_json(row) + b"\n")


@contextmanager
def _set_aside(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[tuple[list[str], Batches]]:
    """A table names its columns first, but the last record may bring a new one. So the rows wait on disk."""
    names, count = dict.fromkeys(columns), 0
    with tempfile.TemporaryFile() as spool:
        for batch in batched(rows, _BATCH_ROWS, strict=False):
            for row in batch:
                if not row.keys() <= names.keys():
                    names |= dict.fromkeys(row)
            pickle.dump(batch, spool)
            count += 1

        def batches() -> Iterator[Sequence[Row]]:
            spool.seek(0)
            return (pickle.load(spool) for _ in range(count))

        yield sorted(names, key=lambda name: name != "id"), batches


def write_csv(stream: IO[bytes], rows: Iterable[Row], columns: Sequence[str]) -> None:
    with _set_aside(rows, columns) as (names, batches):
        # Excel takes a file for UTF-8 only by its byte order mark.
        text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
        writer = csv.writer(text, quoting=csv.QUOTE_STRINGS)
        writer.writerow(map(_cell, names))
        for row in (row for batch in batches() for row in batch):
            row |= {name: " ".join(map(str, row[name])) for name in ("types", "scores")}
            writer.writerow(_cell(row.get(name)) for name in names)
        text.detach()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula; an apostrophe keeps it text."""
    if value is None or isinstance(value, int | float):
        return value
    text = _as_text(value) or ""
    return f"'{text}" if _FORMULA.match(text) else text


def write_parquet(stream: IO[bytes], rows: Iterable[Row], columns: Sequence[str]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    known = dict.fromkeys(("id", *columns), pa.string())
    known |= {name: pa.int64() for name in columns if name.endswith(("start", "end"))}
    known |= {"types": pa.list_(pa.string()), "scores": pa.list_(pa.float64())}
    with _set_aside(rows, columns) as (names, batches):
        known |= _shared_types([name for name in names if name not in known], batches)
        schema = pa.schema({name: known.get(name, pa.string()) for name in names})
        with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
            for batch in batches():
                table = {name: [row.get(name) for row in batch] for name in names}
                table |= {name: list(map(_as_text, table[name])) for name in names if name not in known}
                writer.write_table(pa.table(table, schema))


def _shared_types(names: list[str], batches: Batches) -> dict[str, pa.DataType]:
    """The type that holds all values of each field. A field that has none is left out, to go as text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def widened(kind: pa.DataType, values: list[Any]) -> pa.DataType:
        both = [pa.schema({"": each}) for each in (kind, pa.infer_type(values))]
        return pa.unify_schemas(both, promote_options="permissive").field(0).type

    def tried(kind: pa.DataType, values: list[Any]) -> pa.DataType:
        pq.write_table(pa.table({"": pa.array(values, kind)}), pa.MockOutputStream())
        return kind

    kinds = dict.fromkeys(names, pa.null())
    for step in (widened, tried):
        for batch in batches() if kinds else ():
            for name, kind in list(kinds.items()):
                try:
                    kinds[name] = step(kind, [row.get(name) for row in batch])
                except pa.ArrowException, OverflowError, TypeError, OSError:
                    del kinds[name]
    return kinds


WRITERS = {
    outputs.json_lines(*_KEYS): write_json_lines,
    outputs.parquet(*_KEYS): write_parquet,
    outputs.Format("csv", (".csv",), _is_csv_of_results): write_csv,
}

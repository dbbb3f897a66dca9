"""Records with a `text` field, as JSON lines or Parquet."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from extractors.readers import units
from extractors.readers.text import plain
from extractors.records import Broken, Found, Unit, WrongFormatError
from schemas import files
from schemas.errors import UfetError

_MOST_UNITS_IN_ROW_GROUP = 64  # each has to decode the rows of its group that stand before it
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def key_named(name: str, keys: Iterable[str]) -> str | None:
    """The key that spells `name`, in any letter case; the exact spelling wins."""
    return min((key for key in keys if key.strip().lower() == name), key=name.__ne__, default=None)


def _record(place: str, fields: dict[str, Any]) -> Found:
    key = key_named("text", fields)
    return plain.record(place, fields.pop(key), fields) if key else Broken(place, 'no "text" key')


def require_text_key(path: str, head: units.Head) -> None:
    lines = [line for line in re.split("[\r\n]", head.text) if line.strip()]
    # The head may end inside a long first record, before its text.
    is_whole = len(lines) > 1 or head.is_whole_file
    if is_whole and not any(re.match(r'\s*\{.*"\s*text\s*"\s*:', line, re.I) for line in lines):
        raise WrongFormatError(f'{path}: not JSON lines with a "text" key (one object on each line)')


def read_json_lines(unit: Unit, head: units.Head) -> Iterator[Found]:
    for block in units.blocks(unit, head, lambda line: True, files.MAX_LINE_CHARACTERS):
        if not isinstance(block, units.Block):
            yield block
        elif line := block.text.lstrip("\ufeff").strip():
            yield _json_record(unit.path, block, line)


def _json_record(path: str, block: units.Block, line: str) -> Found:
    try:
        # Stricter parsers refuse what Python and JavaScript write: NaN, and half of an emoji.
        value = json.loads(line, strict=False)
        if _SURROGATE_ESCAPE.search(line):
            value = json.loads(_LONE_SURROGATE.sub(" ", json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        if line.startswith("{") and not block.text.endswith(("\n", "\r", "}", "},")):
            raise UfetError(f"{path}, {block.place}: the file is cut short inside a record") from error
        return Broken(block.place, f"not JSON ({getattr(error, 'msg', error)})")
    if files.has_bad_bytes(line):
        return Broken(block.place, files.NOT_UTF8)
    return _record(block.place, value if isinstance(value, dict) else {})


def plan_parquet(path: str, head: units.Head) -> list[Unit]:
    """Ranges of rows."""
    with _open_parquet(path, head) as table:
        groups = [table.metadata.row_group(i) for i in range(table.num_row_groups)]
        rows = table.metadata.num_rows
    weight = sum(group.total_byte_size for group in groups)
    return units.even_units(path, rows, weight, min(units.MAX_UNITS, _MOST_UNITS_IN_ROW_GROUP * len(groups)))


@contextmanager
def _open_parquet(path: str, head: units.Head) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if head.codec:
        raise WrongFormatError(f"{path}: Parquet inside a compressed file; decompress it first")
    try:
        with files.open_raw(path) as raw:
            table = pq.ParquetFile(raw, buffer_size=units.CHUNK_BYTES, pre_buffer=False)
            if not key_named("text", names := table.schema_arrow.names):
                raise WrongFormatError(f'{path}: no "text" column (it has {", ".join(names)})')
            yield table
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise UfetError(f"{path}: the Parquet file is cut short or damaged ({error})") from error


def read_parquet(unit: Unit, head: units.Head, all_columns: bool = False) -> Iterator[Found]:
    with _open_parquet(unit.path, head) as table:
        names = table.schema_arrow.names
        columns = (
            names if all_columns else [key for name in ("id", "text") if (key := key_named(name, names))]
        )
        stop = table.metadata.num_rows if unit.stop is None else unit.stop
        group_stop = 0
        for group in range(table.num_row_groups):
            first, group_stop = group_stop, group_stop + table.metadata.row_group(group).num_rows
            if group_stop <= unit.start:
                continue
            for batch in table.iter_batches(256, [group], columns, use_threads=False):
                if first >= stop:
                    return
                skip = max(0, unit.start - first)
                for number, row in enumerate(batch[skip : stop - first].to_pylist(), first + skip + 1):
                    yield _record(f"row {number}", row)
                first += len(batch)

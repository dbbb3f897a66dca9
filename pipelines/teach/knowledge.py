"""The labels that the user's gazetteers and functions gave, looked up by mention."""

import numpy as np
import pyarrow as pa

from schemas import parquet
from schemas.keys import Keys, find, mix, text_keys
from schemas.manifest import Manifest
from schemas.tables import SHARD

_KNOWN = pa.schema([("key", pa.uint64()), SHARD.field("types"), SHARD.field("given_by")])
type Given = dict[str, list[str]]  # each type, with the names of what gave it


def _span_keys(rows: pa.Table) -> Keys:
    return mix(text_keys(rows["text"].to_pylist()), rows["start"], rows["end"])


def _phrase_keys(rows: pa.Table) -> Keys:
    columns = (rows[name].to_pylist() for name in ("kind", "text", "start", "end"))
    return text_keys(f"{kind} {text[start:end]}" for kind, text, start, end in zip(*columns, strict=True))


# A gazetteer says the same of a name wherever it stands, also in the rows that the build's caps left out.
_KEYS = {"gazetteer": _phrase_keys, "function": _span_keys}


def write_known(folder: str, manifest: Manifest, path: str) -> None:
    tables = [
        pa.table([keys_of(rows), rows["types"], rows["given_by"]], schema=_KNOWN)
        for source, keys_of in _KEYS.items()
        for shard in manifest.select(source)
        for rows in parquet.read_groups(f"{folder}/{shard.path}")
    ]
    known = pa.concat_tables([_KNOWN.empty_table(), *tables])
    parquet.write_table(path, known.take(np.unique(known["key"].to_numpy(), return_index=True)[1]))


def look_up(known: pa.Table, rows: pa.Table) -> list[Given]:
    found: list[Given] = [{} for _ in range(len(rows))]
    for source, keys_of in _KEYS.items() if len(known) else ():
        places = find(known["key"].to_numpy(), keys_of(rows))
        matches = known.take(places[places >= 0]).to_pylist()
        for row, match in zip(np.flatnonzero(places >= 0), matches, strict=True):
            for number, name in enumerate(match["types"]):
                found[row].setdefault(name, []).extend(
                    match["given_by"][number] if match["given_by"] else [source]
                )
    return found

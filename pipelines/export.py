"""`ufet export`: a build as the UFET release's JSON lines, for code that was written against those."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import orjson
from tqdm import tqdm

from pipelines.dataset.rows import labelled_batches, threshold_of
from schemas import files
from schemas.errors import UfetError
from schemas.export_folder import ExportFolder
from schemas.labelled import release_file_name
from schemas.manifest import Manifest, Shard
from schemas.registry import CORPORA, SOURCES, SPLITS
from schemas.tokens import tokenize
from schemas.vocabulary import types_text

_TYPES_FILE = "types.txt"


def export_ufet(folder: str, out: str, without: Collection[str] = ()) -> dict[str, int]:
    """Write a file for each source and split, and `types.txt`. Returns the lines in each file."""
    manifest = Manifest.read(folder)
    left_out = {corpus.lower() for corpus in without}
    known = {corpus for shard in manifest.shards for corpus in shard.corpora}.union(CORPORA)
    if unknown := sorted(left_out - known):
        raise UfetError(f"no corpus is called {unknown[0]!r}; the corpora are {', '.join(sorted(known))}")
    shards_by_name: dict[str, list[Shard]] = defaultdict(list)
    for shard in manifest.shards:
        if _kept_rows(shard, left_out):
            shards_by_name[release_file_name(shard.source, shard.split)].append(shard)
    if not shards_by_name:
        raise UfetError(
            f"{folder}: no rows to export" + (" once those corpora are left out" if without else "")
        )
    if f"{files.absolute(out)}/".startswith(f"{files.absolute(folder)}/shards/"):
        raise UfetError(f"{out}: is among the shards that are read; name another --out")

    counts = {name: sum(_kept_rows(s, left_out) for s in shards) for name, shards in shards_by_name.items()}
    target = ExportFolder(out, "ufet")
    with (
        target.claim([*counts, _TYPES_FILE], inputs=[f"{folder}/{_TYPES_FILE}"]),
        tqdm(total=sum(counts.values()), desc="export", unit="row", disable=None) as progress,
    ):

        def lines(shards: list[Shard]) -> Iterator[bytes]:
            for shard in shards:
                threshold = threshold_of(manifest, shard)
                for batch in labelled_batches(folder, manifest, shard):
                    rows = [row for row in batch.to_pylist() if row["corpus"] not in left_out]
                    yield b"".join(_release_line(row, threshold) for row in rows)
                    progress.update(len(rows))

        # A file left over could hold the very corpus that is now being left out.
        for name in {release_file_name(source, split) for source in SOURCES for split in SPLITS} - {*counts}:
            target.remove_if_ours(name)
        for name, shards in shards_by_name.items():
            target.write(name, lines(shards))
        target.write(_TYPES_FILE, [types_text(manifest.types).encode()])
    return counts | {_TYPES_FILE: len(manifest.types)}


def _kept_rows(shard: Shard, left_out: set[str]) -> int:
    return shard.rows - sum(shard.corpora.get(corpus, 0) for corpus in left_out)


def _release_line(row: dict[str, Any], threshold: float) -> bytes:
    text, start, end = row["text"], row["start"], row["end"]
    record = {
        "annot_id": row.pop("id"),
        "left_context_token": tokenize(text[:start]),
        "mention_span": " ".join(tokenize(text[start:end])),
        "right_context_token": tokenize(text[end:]),
        "y_str": row.pop("labels"),
    }
    if row["scores"] is None:
        del row["types"]  # the same as `y_str`
    else:
        row["threshold"] = threshold
    record.update((column, value) for column, value in row.items() if value is not None)
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)

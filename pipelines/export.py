"""`ufet export`: a build as the UFET release's JSON lines, for code that was written against those."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import orjson
import xxhash
from tqdm import tqdm

from pipelines.dataset.card import CORPORA
from pipelines.dataset.rows import labelled_batches, threshold_of
from schemas import files
from schemas.errors import UfetError
from schemas.labelled import release_file_name
from schemas.manifest import Manifest, Shard
from schemas.tables import SOURCES, SPLITS
from schemas.tokens import tokenize
from schemas.vocabulary import types_text

_TYPES_FILE = "types.txt"
_RECEIPT_FILE = ".ufet-export.json"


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

    target = _ExportFolder(out)
    target.make_room([*shards_by_name, _TYPES_FILE])
    counts = {}
    total = sum(_kept_rows(shard, left_out) for shard in manifest.shards)
    with tqdm(total=total, desc="export", unit="row", disable=None) as progress:

        def lines(shards: list[Shard]) -> Iterator[bytes]:
            for shard in shards:
                threshold = threshold_of(manifest, shard)
                for batch in labelled_batches(folder, manifest, shard):
                    rows = [row for row in batch.to_pylist() if row["corpus"] not in left_out]
                    yield b"".join(_release_line(row, threshold) for row in rows)
                    progress.update(len(rows))

        for name, shards in shards_by_name.items():
            counts[name] = target.write(name, lines(shards))
    counts[_TYPES_FILE] = target.write(_TYPES_FILE, [types_text(manifest.types).encode()])
    return counts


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


class _ExportFolder:
    """A folder with a receipt of the digests that exports wrote there. Any other content is the user's."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._receipt = f"{path}/{_RECEIPT_FILE}"
        self._digests: list[str] = files.read_json(self._receipt) if files.exists(self._receipt) else []

    def make_room(self, names: list[str]) -> None:
        """Refuse to replace the user's files, and remove what an earlier export would leave behind."""
        for name in names:
            if files.exists(path := f"{self._path}/{name}") and not self._is_ours(path):
                raise UfetError(f"{path}: exists, and is not as `ufet export` wrote it. Name another --out.")
        # A file left over could hold the very corpus that is now being left out.
        for name in {release_file_name(source, split) for source in SOURCES for split in SPLITS} - set(names):
            if files.exists(path := f"{self._path}/{name}") and self._is_ours(path):
                files.remove(path)

    def write(self, name: str, chunks: Iterable[bytes]) -> int:
        digest, lines = xxhash.xxh3_128(), 0
        with files.write_atomically(f"{self._path}/{name}") as stream:
            for chunk in chunks:
                stream.write(chunk)
                digest.update(chunk)
                lines += chunk.count(b"\n")
            # Before the file appears, so that an interrupted export can be run again.
            self._digests = sorted({*self._digests, digest.hexdigest()})
            files.write_json(self._receipt, self._digests)
        return lines

    def _is_ours(self, path: str) -> bool:
        with files.open_raw(path) as stream:
            return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest() in self._digests  # type: ignore[call-overload]

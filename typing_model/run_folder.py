"""The files of a model folder, and whether a run in it is new, unfinished or up to date."""

import os
from typing import Any

import orjson
import xxhash

from schemas import files
from schemas.errors import UfetError

BEST = "model.safetensors"
LAST = "last.safetensors"
METRICS = "metrics.jsonl"
RECORD = "training.json"
TENSORBOARD = "tensorboard"


def file_fingerprint(path: str) -> str:
    """Of a large file's size and 64 evenly spaced parts: enough to tell two models or vector files apart."""
    size = files.size(path) if files.exists(path) else 0
    digest = xxhash.xxh3_64(str(size).encode())
    with files.open_raw(path) as stream:
        for start in range(0, size, max(1 << 16, size // 64)):
            stream.seek(start)
            digest.update(stream.read(1 << 16))
    return digest.hexdigest()


def same_run(
    folder: str, record: dict[str, Any], inputs: list[str], overwrite: bool
) -> dict[str, Any] | None:
    """The folder's record if it is of this very run. Another run's model gives way only to `overwrite`."""
    earlier = read_record(folder)
    if earlier and earlier["fingerprint"] == record["fingerprint"]:
        return earlier
    weights = [f"{folder}/{name}" for name in (BEST, LAST) if files.exists(f"{folder}/{name}")]
    for name in inputs:
        if {_real(name), _real(f"{name}/{BEST}")} & set(map(_real, weights)):
            raise UfetError(f"{folder}: holds {name}, which this run starts from; choose another --out")
    if earlier and weights and not overwrite:
        now = orjson.loads(orjson.dumps(record["settings"]))
        changed = [f"--{key.replace('_', '-')}" for key in now if earlier["settings"].get(key) != now[key]]
        cause = f"another {', '.join(changed)}" if changed else "other data, or another release of ufet"
        state = "a finished model" if earlier["finished"] else "an unfinished run"
        raise UfetError(
            f"{folder}: holds {state} with {cause}; choose another --out, or replace it with --overwrite"
        )
    return None


def _real(path: str) -> str:
    return os.path.realpath(files.absolute(path)) if files.is_local(path) else files.absolute(path)


def read_record(folder: str) -> dict[str, Any] | None:
    """What the last `train` into this folder recorded. Files of the same names from elsewhere are refused."""
    path = f"{folder}/{RECORD}"
    record = files.read_json(path) if files.exists(path) else None
    if isinstance(record, dict) and record.get("written_by") == "ufet":
        return record
    for name in (RECORD, BEST, LAST, METRICS):
        if files.exists(f"{folder}/{name}"):
            raise UfetError(f"{folder}: holds a {name} that ufet did not write; choose another --out")
    return None


def write_record(folder: str, record: dict[str, Any]) -> None:
    files.write_json(f"{folder}/{RECORD}", {"written_by": "ufet", **record})


def remove_unfinished_files(folder: str) -> None:
    """What a killed run left half written."""
    prefixes = tuple(f"{files.absolute(folder)}/.{name}." for name in (RECORD, BEST, LAST, METRICS))
    for path in files.files_under(folder):
        if path.startswith(prefixes) and path.endswith(files.PARTIAL_SUFFIX):
            files.remove(path)


def require_vocabulary(path: str, has: list[str], wanted: list[str]) -> None:
    if has != wanted:
        strangers = sorted(set(has) ^ set(wanted))
        detail = f"only one of them has {strangers[0]!r}" if strangers else "they are in another order"
        raise UfetError(
            f"{path} has another vocabulary than the shards: {len(has):,} types against {len(wanted):,}, "
            f"and {detail}"
        )

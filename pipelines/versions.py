"""Versions taken from the code itself, so that no change to a rule can go unnoticed."""

from functools import cache
from pathlib import Path

import xxhash

ROOT = Path(__file__).parent.parent
PACKAGES = ("schemas", "downloads", "extractors", "typing_model", "pipelines", "ufet")


def mining_version() -> str:
    return _digest(
        "extractors",
        "schemas/labelled",
        "schemas/tokens.py",
        "schemas/keys.py",
        "schemas/tables.py",
        "pipelines/build/steps/mine.py",
    )


def labelling_version() -> str:
    return _digest("schemas", "pipelines/build/steps")


def code_version() -> str:
    return _digest(*PACKAGES)


@cache
def _digest(*parts: str) -> str:
    digest = xxhash.xxh3_64()
    for part in parts:
        for path in [ROOT / part, *sorted((ROOT / part).rglob("*"))]:
            if path.suffix in (".py", ".tsv", ".txt", ".thrift"):
                digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()

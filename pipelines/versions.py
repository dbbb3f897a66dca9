"""Versions taken from the code itself, so that no change to a rule can go unnoticed."""

from functools import cache

import xxhash

from schemas.code import PACKAGES, ROOT, code_digest
from schemas.registry import MINED

__all__ = ["PACKAGES", "ROOT", "code_version", "labelling_version", "mining_version"]

_STEPS = "pipelines.build.steps"
_JOB = ("pipelines.build.job", "pipelines.build.inputs")  # they say what to read, and not how


def mining_version(flag: str, parser: str | None = None) -> str:
    """Of all that decides what is cached of one kind of input. Another corpus's reader is no part of it."""
    if flag in MINED:
        idle = ["extractors.parsers.stanza_parser"] if parser == "spacy" else ["extractors.parsers.fast"]
        return code_digest(
            f"{_STEPS}.mine",
            f"extractors.readers.{flag}",
            "extractors.parsers",
            without=[*_JOB, f"{_STEPS}.given", *idle],
            data=["extractors/**/data/*"],
        )
    text_reader = ["extractors.readers.text"] if flag == "exclude" else []
    return code_digest(
        f"{_STEPS}.mine", *text_reader, without=[*_JOB, "extractors.mining", "extractors.rules"]
    )


def labelling_version() -> str:
    """Of all that leads from the cache to a finished folder."""
    return code_digest(
        f"{_STEPS}.commit",
        f"{_STEPS}.label",
        without=["extractors.parsers", "extractors.mining"],
        data=["schemas/data/*.tsv"],
    )


@cache
def code_version() -> str:
    """Of every byte, to tell whether a worker has the launcher's installation."""
    digest = xxhash.xxh3_64()
    for package in PACKAGES:
        for path in sorted((ROOT / package).rglob("*")):
            if path.suffix in (".py", ".tsv", ".txt", ".thrift"):
                digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()

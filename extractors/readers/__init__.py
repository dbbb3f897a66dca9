"""Corpus readers. Each plans a file into units, and reads a unit into records."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Protocol, cast

from extractors.records import Record, Unit
from schemas.registry import MINED


class Reader(Protocol):
    """What a reader's module provides."""

    def plan(self, path: str) -> list[Unit]:
        """Cut a file into units without reading all of it. Raises WrongFormatError for another format."""

    def read(self, unit: Unit, links: bool = True) -> Iterator[Record]:
        """The records of one unit, in file order."""


class _Readers(Mapping[str, Reader]):
    """Imports a reader when it is asked for, so that a job loads only the libraries it needs."""

    def __getitem__(self, name: str) -> Reader:
        if name not in MINED:
            raise KeyError(name)
        return cast(Reader, import_module(f"{__name__}.{name}"))

    def __iter__(self) -> Iterator[str]:
        return iter(MINED)

    def __len__(self) -> int:
        return len(MINED)


READERS: Mapping[str, Reader] = _Readers()

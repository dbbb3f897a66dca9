"""What the workers of a build are told, and where they leave their work."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from extractors.parsers import ParserSettings
from pipelines.build.settings import Filters
from pipelines.dataset.cache import Cache
from schemas import files
from schemas.ontology import Ontology
from schemas.registry import MINED


@dataclass(frozen=True)
class KeyedUnit:
    """A unit of one input file. Its key changes with anything that could change what is mined from it."""

    key: str
    corpus: str
    path: str
    file: str = ""  # its name in the rows
    is_named: bool = True  # by the user, and not found in a folder
    stamp: str = ""  # the file's, when the key was made
    start: int = 0
    stop: int | None = None
    weight: int = 0
    source: str | None = None  # of a labelled file's rows
    split: str | None = None
    copy: str | None = None  # of a local file, where remote workers can read it

    @property
    def is_parsed(self) -> bool:
        return self.corpus in MINED


@dataclass(frozen=True)
class BuildJob:
    """Small, because it travels inside the job request. What grows with the input lies in the work folder."""

    fingerprint: str
    out: str
    cache: Cache
    filters: Filters
    parser: ParserSettings | None = None
    parser_copy: str | None = None  # where remote workers get the parser's files
    links: bool = True
    freebase_map: str | None = None
    ontology: Ontology | None = None

    @property
    def work(self) -> str:
        return f"{self.out}/.ufet/build/{self.fingerprint}"

    def read(self, name: str) -> Any:
        """What the launcher or an earlier task left under this name."""
        return files.read_json(f"{self.work}/{name}.json")

    def read_all(self, names: Iterable[str]) -> list[Any]:
        return files.at_once(files.read_json, (f"{self.work}/{name}.json" for name in names))

    def write(self, name: str, value: Any) -> None:
        files.write_json(f"{self.work}/{name}.json", value)

    def has(self, name: str) -> bool:
        return files.exists(f"{self.work}/{name}.json")

    def units(self) -> list[KeyedUnit]:
        return [KeyedUnit(**unit) for unit in self.read("units")]

    def tables(self, name: str) -> list[tuple[KeyedUnit, int]]:
        """The units that have rows in the cached table of this name, and how many."""
        mined = self.read("mined")
        return [(unit, rows) for unit in self.units() if (rows := mined[unit.key]["tables"].get(name))]

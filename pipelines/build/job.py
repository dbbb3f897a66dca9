"""What the workers of a build are told, and where they leave their work."""

from dataclasses import dataclass

from extractors.parsers import ParserSettings
from pipelines.build.settings import CORPORA, Filters
from schemas import files
from schemas.ontology import Ontology


@dataclass(frozen=True)
class Piece:
    """A unit of one input file. Its key changes with anything that could change what is mined from it."""

    key: str
    corpus: str
    path: str
    start: int
    stop: int | None
    weight: int
    source: str | None  # of a labelled file's rows
    split: str | None

    @property
    def is_parsed(self) -> bool:
        return self.corpus in CORPORA


@dataclass(frozen=True)
class Cache:
    """The mined cache. Parquet readers pass over folders that start with `_`, and see mentions alone."""

    folder: str

    def table(self, piece: Piece, name: str) -> str:
        subfolder = "" if name == "mentions" else f"_{name}/"
        return f"{self.folder}/{subfolder}ufet-{piece.key}.parquet"

    def marker(self, piece: Piece) -> str:
        """Written last. It holds the piece's tally, and the rows in each of its tables."""
        return f"{self.folder}/_done/ufet-{piece.key}.json"


@dataclass(frozen=True)
class BuildJob:
    """Small, because it travels inside the job request. The list of pieces lies in the work folder."""

    fingerprint: str
    work: str
    cache: Cache
    parser: ParserSettings | None
    parser_copy: str | None  # where remote workers get the parser's files
    links: bool
    freebase_map: str | None
    ontology: Ontology | None
    has_types: bool
    filters: Filters

    def pieces(self) -> list[Piece]:
        return [Piece(**piece) for piece in files.read_json(f"{self.work}/pieces.json")]

    def tables(self, name: str) -> list[tuple[Piece, int]]:
        """The pieces that have rows in the cached table of this name, and how many."""
        mined = files.read_json(f"{self.work}/mined.json")
        return [(piece, rows) for piece in self.pieces() if (rows := mined[piece.key]["tables"].get(name))]

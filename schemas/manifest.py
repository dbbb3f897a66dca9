"""`manifest.json`: writing it commits a build, and readers trust only the files that it lists."""

from dataclasses import asdict, dataclass, field
from typing import Any

from schemas import files
from schemas.errors import UfetError

FORMAT_VERSION = 2
FILE_NAME = "manifest.json"


@dataclass(frozen=True)
class Shard:
    path: str  # relative to the build's folder
    source: str
    split: str
    rows: int
    corpora: dict[str, int]  # rows from each corpus


@dataclass
class Manifest:
    types: list[str]
    shards: list[Shard]
    ontology: str = "ufet"  # with any other name, `types` are that ontology's labels
    fingerprint: str = ""  # of the inputs, settings and rules: equal fingerprints mean equal rows
    settings: dict[str, Any] = field(default_factory=dict)
    parser: dict[str, Any] = field(default_factory=dict)
    inputs: list[dict[str, Any]] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    drops: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unknown_labels: dict[str, dict[str, int]] = field(default_factory=dict)  # by file
    entity_files: list[str] = field(default_factory=list)
    mention_files: list[dict[str, Any]] = field(default_factory=list)
    mined_keys: list[str] = field(default_factory=list)  # of the cached units in use
    held_out_file: str | None = None  # hashes of the sentences that no mined row may hold
    descriptions: dict[str, str] = field(default_factory=dict)  # of those types that were given one
    coverage: list[dict[str, Any]] = field(default_factory=list)  # of each gazetteer and function
    teacher: dict[str, Any] | None = None
    format_version: int = FORMAT_VERSION

    def select(self, source: str | None = None, split: str | None = None) -> list[Shard]:
        return [s for s in self.shards if source in (None, s.source) and split in (None, s.split)]

    def write(self, folder: str) -> None:
        files.write_json(f"{folder}/{FILE_NAME}", asdict(self))

    @classmethod
    def read(cls, folder: str) -> Manifest:
        path = f"{folder}/{FILE_NAME}"
        if not files.exists(path):
            raise UfetError(f"{folder}: no {FILE_NAME}. Name a folder that `ufet build` has finished.")
        stored = files.read_json(path)
        try:
            if stored["format_version"] > FORMAT_VERSION:
                raise UfetError(f"{path}: format {stored['format_version']} needs a newer release of ufet")
            return cls(**{**stored, "shards": [Shard(**shard) for shard in stored["shards"]]})
        except (KeyError, TypeError) as error:
            raise UfetError(f"{path}: not a manifest that ufet wrote ({error})") from error

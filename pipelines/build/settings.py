"""What a user can ask of `build`, with the defaults."""

from dataclasses import dataclass, field

CORPORA = ("gigaword", "text", "wikipedia", "wikilinks", "web")
LABELLED = ("crowd", "figer", "ontonotes", "written")


@dataclass(frozen=True)
class Filters:
    """The settings of the label stage. Changing one never parses again."""

    max_per_type: int = 2_000
    max_per_mention: int = 50
    other_share: float = 0.2
    dev_share: float = 0.01
    test_share: float = 0.01
    vocabulary_size: int = 10_000
    max_broken_share: float = 0.05
    shard_rows: int = 250_000


@dataclass(frozen=True)
class BuildSettings:
    out: str
    inputs: dict[str, tuple[str, ...]]  # files, folders or globs for each of CORPORA, LABELLED and "exclude"
    types: str | None = None
    ontology: str = "ufet"
    freebase_map: str | None = None
    links: bool = True
    cache: str | None = None
    parser: str = "spacy"
    parser_model: str | None = None
    parser_device: str | None = None
    parser_arithmetic: str | None = None
    filters: Filters = field(default_factory=Filters)
    beam_options: tuple[str, ...] = ()

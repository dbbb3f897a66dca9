"""What a user can ask of `build`, with the defaults and the ranges. The command's options come from here."""

import difflib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from schemas.errors import UfetError
from schemas.registry import CORPORA

# Every flag that takes files, folders or globs.
INPUTS = {name: corpus.help for name, corpus in CORPORA.items()} | {
    "gazetteer": "Names and their types, one to a line, to label whole mentions.",
    "exclude": "Labelled files or text whose sentences must stay out.",
}
type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


class Range(NamedTuple):
    least: float
    most: float | None = None


def _filter(default: float, allowed: Range, text: str) -> Any:
    return field(default=default, metadata={"range": allowed, "help": text})


@dataclass(frozen=True)
class Filters:
    """The settings of the label stage. Changing one never parses again."""

    max_per_type: int = _filter(2_000, Range(0), "Mined rows of one type from each source; 0 for no cap.")
    max_per_mention: int = _filter(50, Range(0), "Mined rows with the same mention; 0 for no cap.")
    other_share: float = _filter(0.2, Range(0, 1), "Share of /other negatives, with --ontology.")
    dev_share: float = _filter(0.01, Range(0, 1), "Share of mined documents in the dev split.")
    test_share: float = _filter(0.01, Range(0, 1), "Share of mined documents in the test split.")
    vocabulary_size: int = _filter(10_000, Range(1), "Types in a mined vocabulary.")
    max_broken_share: float = _filter(0.05, Range(0, 1), "Share of a file's records that may be broken.")
    shard_rows: int = _filter(250_000, Range(1), "Most rows in a shard.")

    def __post_init__(self) -> None:
        for each in fields(self):
            value, (least, most) = getattr(self, each.name), each.metadata["range"]
            kinds, kind = (int, "a whole number") if each.type is int else ((int, float), "a number")
            if not isinstance(value, kinds) or not least <= value <= (most or value):
                bounds = f"from {least} to {most}" if most else f"of {least} or more"
                raise UfetError(f"{flag_of(each.name)} takes {kind} {bounds}, not {value!r}.")
            # 0 and 0.0 are one setting, and must give one fingerprint.
            object.__setattr__(self, each.name, int(value) if each.type is int else float(value))
        if self.dev_share + self.test_share > 1:
            raise UfetError("--dev-share and --test-share add up to more than 1.")


@dataclass(frozen=True)
class BuildSettings:
    out: str
    inputs: dict[str, tuple[str, ...]]  # files, folders or globs for each of INPUTS
    filters: Filters = field(default_factory=Filters)
    types: str | None = None
    functions: str | None = None
    ontology: str = "ufet"
    freebase_map: str | None = None
    no_links: bool = False
    cache: str | None = None
    parser: str = "spacy"
    parser_model: str | None = None
    parser_device: str | None = None
    parser_arithmetic: str | None = None
    beam_options: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not any(self.inputs.get(name) for name in CORPORA):
            raise UfetError(
                "Nothing to build from: give --text, --gigaword, --wikipedia, --crowd or another input."
            )

    @classmethod
    def of(cls, **options: Any) -> BuildSettings:
        """From the command's options as keywords. None means the default."""
        filters = [each.name for each in fields(Filters)]
        others = [each.name for each in fields(cls) if each.name not in ("inputs", "filters")]
        known = [*INPUTS, *filters, *others]
        if unknown := next((name for name in options if name not in known), None):
            advice = "".join(
                f" Did you mean {name}?" for name in difflib.get_close_matches(unknown, known, 1)
            )
            raise UfetError(f"{unknown}: `build` has no such option.{advice}")
        given = {name: value for name, value in options.items() if value is not None}
        return cls(
            inputs={name: _strings(given.pop(name, ())) for name in INPUTS},
            filters=Filters(**{name: given.pop(name) for name in filters if name in given}),
            beam_options=_strings(given.pop("beam_options", ())),
            no_links=bool(given.pop("no_links", False)),
            **{name: _one(name, value) for name, value in given.items()},
        )


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _strings(value: Paths) -> tuple[str, ...]:
    return tuple(
        os.fspath(each) for each in ([value] if isinstance(value, str | os.PathLike) else value or ())
    )


def _one(name: str, value: Any) -> Any:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise UfetError(f"{flag_of(name)} takes one path or name, not {value!r:.60}.")
    return os.fspath(value)

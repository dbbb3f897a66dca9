"""A mention in its sentence, as labelled files, shards and models pass it around."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    start: int
    end: int
    types: tuple[str, ...] = ()
    id: str = ""

    @property
    def mention(self) -> str:
        return self.text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class ExampleWithColumns(Example):
    """From a file that gives more of a shard row than the mention and its types."""

    columns: dict[str, Any] = field(default_factory=dict, compare=False)

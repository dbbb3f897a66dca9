"""The user's own knowledge: gazetteers and labelling functions. They label mentions already mined."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol


class Mention(NamedTuple):
    """What a labelling function is given."""

    text: str  # of the whole mention: "the young surgeon"
    head: str  # its head word as written: "surgeon"
    kind: str  # nominal, name, pronoun or link
    nouns: Sequence[str]  # a nominal's singular head, then its compounds: card, graphics_card
    sentence: str
    start: int
    end: int
    corpus: str
    doc_id: str

    @property
    def before(self) -> str:
        return self.sentence[: self.start]

    @property
    def after(self) -> str:
        return self.sentence[self.end :]


class Labeller(Protocol):
    """One gazetteer or one function."""

    source: str
    name: str
    path: str

    def label(self, mentions: Sequence[Mention]) -> Iterable[tuple[int, Sequence[str]]]:
        """The number of each mention that it knows, and that mention's labels as types are spelt."""

"""Text on its way through a model: passages go in with their mentions, and come out with their types."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from schemas.errors import UfetError
from schemas.example import Example
from schemas.labelled.layouts import record_id
from typing_model.mentions import plain_key
from typing_model.prediction.tables import as_json

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

COLUMNS = ("text", "start", "end", "mention", "types", "scores")
DOCUMENT_COLUMNS = ("file", "doc_place", "doc_start", "doc_end")
_CHUNK_CHARACTERS = 200_000
_CHUNK_PASSAGES = 4096


class Mention(NamedTuple):
    example: Example
    offset: int = 0  # of the example's sentence in the passage
    columns: Mapping[str, Any] = {}  # what else its result says


@dataclass(slots=True)
class Passage:
    """A paragraph or a line. One with no mention still belongs on a page."""

    text: str
    mentions: list[Mention]
    fields: Mapping[str, Any]  # its record's own, as `kept_fields` gives them
    title: str = ""  # of its document
    types: list[dict[str, float]] = field(default_factory=list)  # for each mention

    def results(self) -> Iterator[dict[str, Any]]:
        for (example, _, columns), types in zip(self.mentions, self.types, strict=True):
            yield {
                **({"id": example.id} if example.id else {}),
                "text": example.text,
                "start": example.start,
                "end": example.end,
                "mention": example.mention,
                "types": list(types),
                "scores": [round(score, 4) for score in types.values()],
                **columns,
                **self.fields,
            }


class Source(ABC):
    """What there is to type."""

    patterns: Sequence[str]  # the files that it reads
    columns: Sequence[str] = COLUMNS  # that each result has

    @abstractmethod
    def check(self) -> int | None:
        """Read the input once, so that a bad last line does not cost the hours before it.

        Returns the characters in its passages, unless it can be read only once.
        """

    @abstractmethod
    def passages(self) -> Iterator[Passage]: ...


def kept_fields(
    record: Mapping[Any, Any], used: Iterable[str], columns: Sequence[str]
) -> tuple[str, dict[str, Any]]:
    """A record's id, and the fields that its results carry. One named like a column becomes input_NAME."""
    # Of `Text` and `text`, the later is the one that is read.
    spelt = {plain_key(key): key for key in record}
    taken = {spelt[key] for key in ("id", *used) if key in spelt}
    fields = {}
    for key, value in record.items():
        if key not in taken:
            name = str(key)
            # Spreadsheets and databases do not tell names apart by case.
            if name.lower() in ("id", *columns):
                while (name := f"input_{name}") in record:
                    pass
            fields[name] = value
    try:
        as_json(fields)
    except TypeError as error:
        raise UfetError(f"a field is nested too deeply, or cannot be written as JSON ({error})") from error
    return record_id({"id": record.get(spelt.get("id"))}), fields


def typed(passages: Iterable[Passage], predictor: Predictor) -> Iterator[Passage]:
    """The passages in order, with their `types`. The model's batches run across them."""
    for chunk in _chunks(passages):
        predictions = predictor.stream(mention.example for passage in chunk for mention in passage.mentions)
        for passage in chunk:
            passage.types = [prediction.types for prediction in islice(predictions, len(passage.mentions))]
            yield passage


def _chunks(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    """By size and not by mentions, so that a long stretch without any is not held in memory."""
    chunk, characters = [], 0
    for passage in passages:
        chunk.append(passage)
        characters += len(passage.text)
        if characters >= _CHUNK_CHARACTERS or len(chunk) == _CHUNK_PASSAGES:
            yield chunk
            chunk, characters = [], 0
    yield chunk

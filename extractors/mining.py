"""From a reader's records to tables of mentions and pages. Nothing here knows a vocabulary."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from extractors.records import (
    Article,
    Broken,
    Document,
    LineCount,
    Link,
    Mention,
    Record,
    Redirect,
    Skipped,
    place_in_file,
)
from extractors.rules.definitions import define
from extractors.rules.mentions import find_mentions
from extractors.tree import Parser
from schemas.keys import mix, text_key, text_keys
from schemas.tables import MENTION, PAGE
from schemas.tokens import sentence_key

# Every row holds its sentence, so without a limit one run-on "sentence" would cost quadratic space.
MAX_SENTENCE_CHARACTERS = 2_000
MAX_LISTED_BROKEN = 1_000
_BATCH_CHARACTERS = 200_000
_BATCH_ROWS = 10_000
_REMEMBERED_CHARACTERS = 2_000_000

type _Sentences = list[tuple[str, list[Mention]]]


@dataclass
class Tally:
    """What became of a unit's records."""

    counts: Counter[str] = field(default_factory=Counter)
    drops: Counter[str] = field(default_factory=Counter)
    broken: list[list[str]] = field(default_factory=list)
    lines: int = 0  # of the unit's own range, for `places_in_file`

    def set_aside(self, place: str, reason: str) -> None:
        self.counts["broken"] += 1
        self.drops["broken_record"] += 1
        if len(self.broken) < MAX_LISTED_BROKEN:
            self.broken.append([place, reason])


class _MentionRows:
    """Mentions by sentence, so that what the rows of a sentence share is worked out once."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.doc_ids: list[str] = []
        self.places: list[str | None] = []
        self.texts: list[str] = []
        self.sizes: list[int] = []
        self.mentions: list[Mention] = []
        self.phrases: list[str] = []
        self.links: dict[int, Link] = {}

    def add(self, document: Document | Article, text: str, mentions: Sequence[Mention]) -> bool:
        if len(text) > MAX_SENTENCE_CHARACTERS:
            self.tally.drops["long_sentence"] += len(mentions)
            return False
        self.doc_ids.append(document.id)
        self.places.append(document.place or None)
        self.texts.append(text)
        self.sizes.append(len(mentions))
        self.mentions += mentions
        self.phrases += [text[mention[0] : mention[1]].lower() for mention in mentions]
        return True

    def add_links(self, document: Document | Article) -> None:
        by_sentence: dict[str, list[Link]] = {}
        for link in document.links:
            by_sentence.setdefault(link.text, []).append(link)
        for text, found in by_sentence.items():
            first = len(self.mentions)
            # A link's head depends on the title after redirects; until then the whole anchor stands for it.
            mentions = [Mention(s, e, s, e, "link", (), doubt) for _, s, e, _, doubt, _ in found]
            if self.add(document, text, mentions):
                self.links.update(enumerate(found, first))

    def table(self) -> pa.Table:
        sentences = np.repeat(np.arange(len(self.texts)), self.sizes)
        columns = dict(zip(Mention._fields, zip(*self.mentions, strict=True), strict=True))
        starts, ends = np.array(columns["start"], np.int32), np.array(columns["end"], np.int32)
        links = list(map(self.links.get, range(len(starts)))) if self.links else []
        return pa.table(
            {
                **columns,
                "doc_id": pa.array(self.doc_ids, pa.string()).take(sentences),
                "place": pa.array(self.places, pa.string()).take(sentences),
                "text": pa.array(self.texts, pa.string()).take(sentences),
                "start": starts,
                "end": ends,
                "target": [link and link.target for link in links] or pa.nulls(len(starts), pa.string()),
                "is_italic": [link and link.is_italic for link in links] or pa.nulls(len(starts), pa.bool_()),
                "doc_key": text_keys(self.doc_ids)[sentences],
                "sentence_key": np.fromiter(map(sentence_key, self.texts), np.uint64)[sentences],
                "span_key": mix(text_keys(self.texts)[sentences], starts, ends),
                "phrase_key": text_keys(self.phrases),
            },
            MENTION,
        )


class _Finder:
    """Parses a paragraph once, however often newswire or a site repeats it.

    A repeat still gives its mentions, because only labelling can say which of the copies is kept.
    """

    def __init__(self, parser: Callable[[], Parser]) -> None:
        self._parser = parser
        self._known: dict[str, _Sentences] = {}
        self._characters = 0

    def find(self, paragraphs: list[str]) -> Iterator[_Sentences]:
        if self._characters > _REMEMBERED_CHARACTERS:
            self._known, self._characters = {}, 0
        new = [paragraph for paragraph in dict.fromkeys(paragraphs) if paragraph not in self._known]
        self._characters += sum(map(len, new))
        parsed = self._parser().parse(new) if new else iter(())
        for paragraph in paragraphs:
            if paragraph not in self._known:
                self._known[paragraph] = [(tree.text, find_mentions(tree)) for tree in next(parsed)]
            yield self._known[paragraph]


def mine(records: Iterable[Record], parser: Callable[[], Parser], tally: Tally) -> Iterator[pa.Table]:
    """Tables with the schema MENTION or PAGE, in batches of bounded size."""
    rows, finder = _MentionRows(tally), _Finder(parser)
    for batch in _batches(records, tally):
        documents = [record for record in batch if isinstance(record, Document)]
        paragraphs = [paragraph for document in documents for paragraph in document.paragraphs]
        owners = (document for document in documents for _ in document.paragraphs)
        tally.counts["words"] += sum(paragraph.count(" ") + 1 for paragraph in paragraphs)
        for document, sentences in zip(owners, finder.find(paragraphs), strict=True):
            tally.counts["sentences"] += len(sentences)
            for text, mentions in sentences:
                rows.add(document, text, mentions)
                if len(rows.mentions) >= _BATCH_ROWS:
                    yield rows.table()
                    rows = _MentionRows(tally)
        for record in batch:
            if not isinstance(record, Redirect):
                rows.add_links(record)
        if pages := [record for record in batch if not isinstance(record, Document)]:
            yield _page_table(pages, parser)
        if len(rows.mentions) >= _BATCH_ROWS:
            yield rows.table()
            rows = _MentionRows(tally)
    if rows.mentions:
        yield rows.table()


def places_in_file(places: pa.Array | pa.ChunkedArray, lines_before: int) -> pa.Array | pa.ChunkedArray:
    """A unit's column of places, counted from its file's start."""
    distinct = places.drop_null().unique()
    counted = pa.array([place_in_file(place, lines_before) for place in distinct.to_pylist()], pa.string())
    return counted.take(pc.index_in(places, distinct))


def _batches(records: Iterable[Record], tally: Tally) -> Iterator[list[Document | Article | Redirect]]:
    batch: list[Document | Article | Redirect] = []
    characters = 0
    for record in records:
        if isinstance(record, LineCount):
            tally.lines = record.lines
            continue
        tally.counts["records"] += record.count * record.is_record if isinstance(record, Skipped) else 1
        match record:
            case Skipped():
                tally.drops[record.reason] += record.count
                continue
            case Broken():
                tally.set_aside(*record)
                continue
            case Document():
                tally.counts["documents"] += 1
                characters += sum(map(len, record.paragraphs)) + 10 * len(record.links)
            case Article():
                tally.counts["articles"] += 1
                characters += len(record.definition) + 10 * len(record.links)
            case Redirect():
                tally.counts["redirects"] += 1
                characters += len(record.title)
        batch.append(record)
        if characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def _page_table(pages: Sequence[Article | Redirect], parser: Callable[[], Parser]) -> pa.Table:
    articles = [page for page in pages if isinstance(page, Article)]
    definitions = iter(define(articles, parser()) if articles else ())
    rows = []
    for page in pages:
        row = {"title": page.title, "title_key": text_key(page.title), "revision": page.revision}
        if isinstance(page, Article):
            row |= {"definition": page.definition, **next(definitions)._asdict()}
        else:
            row["target_key"] = text_key(page.target)
            row["doubt"] = "redirect_to_section" if page.to_section else None
        rows.append(row)
    return pa.Table.from_pylist(rows, PAGE)

"""`nlp.add_pipe("ufet")`: type the mentions in a user's own spaCy pipeline.

spaCy imports this module whenever any program makes a pipeline. So it imports little and changes nothing
until the component is added.
"""

import re
import shutil
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span

from schemas.errors import UfetError
from schemas.example import Example

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

SPANS_KEY = "ufet"
_MODEL_FILE = "model.safetensors"
_UNTYPED: dict[str, float] = {}  # the default, by which the extension is known as ufet's
_SPACES = re.compile(r"\s+")
_latest = threading.local()

type _Found = list[tuple[Span, Example]]


@Language.factory(
    "ufet",
    default_config={
        "model": "ready",
        "mentions": "parse",
        "types": None,
        "threshold": None,
        "device": None,
        "extension": "types",
    },
    assigns=["doc.spans", "span._.types"],
)
class MentionTyper:
    """`mentions` is "parse" (names, noun phrases and pronouns), "ents", or a key of `doc.spans`."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str,
        mentions: str,
        types: str | list[str] | dict[str, str] | None,
        threshold: float | None,
        device: str | None,
        extension: str,
    ) -> None:
        _add_extension(extension)
        if Span.get_extension(extension)[0] is not _UNTYPED:
            raise UfetError(f'Span._.{extension} is taken; give ufet another, as with extension="ufet_types"')
        if isinstance(types, str):  # a saved pipeline could not rely on a file
            raise UfetError(f"the types must be a list, such as [{types!r}]")
        self.nlp, self.model, self.mentions, self.extension = nlp, model, mentions, extension
        self._options: dict[str, Any] = {"types": types, "threshold": threshold, "device": device}

    @cached_property
    def predictor(self) -> Predictor:
        """Loaded on first use: a saved pipeline's config names a model that `from_disk` then replaces."""
        from typing_model.prediction.loading import load_predictor

        return load_predictor(self.model, **self._options)

    def __call__(self, doc: Doc) -> Doc:
        # Spans do not keep their Doc alive, and programs write `for span in nlp(text).spans["ufet"]`.
        _latest.doc = doc
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        _add_extension(self.extension)  # in a process that got the pipeline as a pickle
        for batch in batched(docs, batch_size, strict=False):
            found = self._find(batch)
            predictions = self.predictor.stream(example for pairs in found for _, example in pairs)
            for doc, pairs in zip(batch, found, strict=True):
                doc.spans[SPANS_KEY] = [self._typed(span, next(predictions).types) for span, _ in pairs]
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        from schemas import files
        from typing_model.locate import model_file

        with (
            files.open_raw(model_file(self.model)) as source,
            files.write_atomically(str(Path(path, _MODEL_FILE))) as target,
        ):
            shutil.copyfileobj(source, target)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        if Path(path, _MODEL_FILE).exists():  # a pipeline that an earlier release saved has only the name
            self.model = str(Path(path, _MODEL_FILE).absolute())
            self.__dict__.pop("predictor", None)
        return self

    def _typed(self, span: Span, types: dict[str, float]) -> Span:
        """A copy whose label, which is what displaCy shows, is the best type."""
        labelled = Span(
            span.doc, span.start, span.end, next(iter(types), ""), kb_id=span.kb_id, span_id=span.id
        )
        labelled._.set(self.extension, types)
        return labelled

    def _find(self, docs: Sequence[Doc]) -> list[_Found]:
        if self.mentions != "parse":
            return [[(span, _example(span)) for span in self._given(doc)] for doc in docs]
        if all(doc.has_annotation(name) for doc in docs for name in ("DEP", "TAG", "LEMMA")):
            return [[(span, _example(span)) for span in self._parsed(doc)] for doc in docs]
        return _found_by_own_parser(docs)

    def _given(self, doc: Doc) -> Iterable[Span]:
        if self.mentions == "ents":
            return doc.ents
        if self.mentions not in doc.spans:
            raise UfetError(f'mentions={self.mentions!r}: give "parse", "ents" or a key of doc.spans')
        return doc.spans[self.mentions]

    def _parsed(self, doc: Doc) -> Iterator[Span]:
        from extractors.parsers.stock import is_universal, tree_of
        from extractors.typeable import typeable_mentions

        universal = is_universal(self.nlp)
        for sentence in doc.sents:
            for mention in typeable_mentions(tree_of(sentence, universal)):
                if span := sentence.char_span(mention.start, mention.end, alignment_mode="expand"):
                    yield span


def _add_extension(name: str) -> None:
    if not Span.has_extension(name):
        Span.set_extension(name, default=_UNTYPED)


def _found_by_own_parser(docs: Sequence[Doc]) -> list[_Found]:
    """For a pipeline that does not parse, such as `spacy.blank("en")`."""
    from pipelines.documents.finding import Documents

    found: list[_Found] = [[] for _ in docs]
    for passage in Documents({"text": doc.text, "id": n} for n, doc in enumerate(docs)).passages():
        for example, _, columns in passage.mentions:
            number, start, end = int(example.id), columns["doc_start"], columns["doc_end"]
            if end and (span := docs[number].char_span(start, end, alignment_mode="expand")):
                found[number].append((span, example))
    return found


def _example(span: Span) -> Example:
    """The mention in its sentences, or in the whole text if no component has split it."""
    doc = span.doc
    if not span.text.strip():
        raise UfetError(f"the mention at character {span.start_char} holds no word")
    context = doc[span[0].sent.start : span[-1].sent.end] if doc.has_annotation("SENT_START") else doc[:]
    # Models learn from single-spaced text, where a document's lines may be wrapped.
    before = context.text[: span.end_char - context.start_char - len(span.text.lstrip())]
    start = len(_SPACES.sub(" ", before).lstrip())
    return Example(" ".join(context.text.split()), start, start + len(" ".join(span.text.split())))

"""`nlp.add_pipe("ufet", config={"model": FOLDER})`: type the mentions in a user's own spaCy pipeline.

spaCy imports this module whenever it makes a pipeline, so torch waits until the component is added.
"""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from schemas.errors import UfetError
from schemas.example import Example

SPANS_KEY = "ufet"
Span.set_extension("types", default={}, force=True)


@Language.factory(
    "ufet",
    default_config={"mentions": "parse", "types": None, "threshold": None, "device": None},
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
        types: list[str] | None,
        threshold: float | None,
        device: str | None,
    ) -> None:
        from typing_model.prediction.predictor import Predictor

        self.nlp, self.mentions = nlp, mentions
        self.predictor = Predictor.load(model, device)
        if types:
            self.predictor = self.predictor.with_types(types)
        if threshold is not None:
            self.predictor.threshold = threshold

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for doc in batch:
                doc.spans[SPANS_KEY] = self._find(doc)
            spans = [span for doc in batch for span in doc.spans[SPANS_KEY]]
            for span, prediction in zip(spans, self.predictor.stream(map(_example, spans)), strict=True):
                span._.types = prediction.types
            yield from batch

    def _find(self, doc: Doc) -> list[Span]:
        if self.mentions == "ents":
            return list(doc.ents)
        if self.mentions != "parse":
            if self.mentions not in doc.spans:
                raise UfetError(f'mentions={self.mentions!r}: give "parse", "ents" or a key of doc.spans')
            return list(doc.spans[self.mentions])
        if len(doc) and not all(map(doc.has_annotation, ("DEP", "TAG", "LEMMA"))):
            raise UfetError('ufet needs a tagger, a parser and a lemmatizer before it, or mentions="ents"')
        from extractors.parsers.stock import is_universal, tree_of
        from extractors.typeable import typeable_mentions

        universal = is_universal(self.nlp)
        spans = (
            sentence.char_span(mention.start, mention.end, alignment_mode="expand")
            for sentence in doc.sents
            for mention in typeable_mentions(tree_of(sentence, universal))
        )
        return [span for span in spans if span is not None]


def _example(span: Span) -> Example:
    """The mention in its sentences, or in the whole text if no component has split it."""
    doc = span.doc
    context = doc[:]
    if doc.has_annotation("SENT_START"):
        context = doc[span[0].sent.start : span[-1].sent.end]
    return Example(context.text, span.start_char - context.start_char, span.end_char - context.start_char)

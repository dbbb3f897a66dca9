"""Text to trees. Each distinct run of text is tokenised once, and each distinct word embedded once."""

from array import array
from collections.abc import Callable

import numpy as np

from extractors.parsers.batches import BatchedParser
from extractors.parsers.fast.embedding import Embedding, Form
from extractors.parsers.fast.export import exported
from extractors.parsers.fast.lemmas import Lemmatizer
from extractors.parsers.fast.network import DEPTH, WIDTH, Maxout, apply, best_of, encode, maxout_layer
from extractors.parsers.fast.products import Linear, compiled, pack
from extractors.parsers.fast.tokenizer import Tokenizer
from extractors.parsers.fast.transitions import Transitions, parse, sentence_lengths, transitions
from extractors.parsers.lemmas import mended
from extractors.tree import Tree

# The caches start afresh at either size, which keeps memory flat on any amount of text.
MAX_CACHE_ENTRIES = 250_000
MAX_CACHE_CHARACTERS = 20 * MAX_CACHE_ENTRIES


class _Memo[Key, Value](dict[Key, Value]):
    """A cache whose hits run no Python code."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        value = self[key] = self._compute(key)
        return value


class FastSpacy(BatchedParser):
    def __init__(self, folder: str, digest: str) -> None:
        super().__init__()
        weights, tables = exported(folder, digest)
        self._tokenize = Tokenizer(tables)
        self._embed = Embedding(weights, tables)
        self._lemmatize = Lemmatizer(tables)
        self._layers = tuple(maxout_layer(weights, depth + 1) for depth in range(DEPTH))
        self._tagger = pack(weights["tagger.W"], weights["tagger.b"])
        self._transitions, labels = transitions(weights, tables["moves"])
        self._tags, self._labels = np.array(tables["tags"], object), np.array(labels, object)

        self._run_forms = _Memo(self._split_run)
        self._form_numbers = _Memo(self._add_form)
        self._lemmas = _Memo(self._find_lemma)
        self._forms: list[Form] = []
        self._cached_characters = 0
        # By form number. A batch adds at most one form for each character, and one for each text's end.
        capacity = MAX_CACHE_ENTRIES + 2 * (self.batch_characters + self.piece_characters)
        self._vectors = np.empty((capacity, WIDTH), np.float32)
        self._words = np.empty(capacity, object)
        self._widths = np.empty(capacity, np.int64)  # with the space that follows

    def parse_batch(self, texts: list[str]) -> list[list[Tree]]:
        self._make_room()
        forms, ends = self._read(texts)
        tags, heads, labels, starts, bounds = _analyse(
            forms,
            ends,
            self._vectors,
            self._widths,
            self._layers,
            self._tagger,
            len(self._tags),
            self._transitions,
        )
        words, starts, heads = self._words[forms].tolist(), starts.tolist(), heads.tolist()
        lemmas = list(map(self._lemmas.__getitem__, (forms * len(self._tags) + tags).tolist()))
        tags, labels = self._tags[tags].tolist(), self._labels[labels].tolist()
        parsed: list[list[Tree]] = [[] for _ in texts]
        for number, offset, a, b in bounds:
            text = texts[number][offset : offset + starts[b - 1] + len(words[b - 1])]
            tree = Tree(text, words[a:b], starts[a:b], tags[a:b], lemmas[a:b], heads[a:b], labels[a:b])
            parsed[number].append(tree)
        return parsed

    def _make_room(self) -> None:
        entries = max(len(self._forms), len(self._run_forms), len(self._lemmas))
        if entries > MAX_CACHE_ENTRIES or self._cached_characters > MAX_CACHE_CHARACTERS:
            for cache in (self._run_forms, self._form_numbers, self._lemmas, self._forms):
                cache.clear()
            self._words.fill(None)
            self._cached_characters = 0

    def _read(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The form numbers of all the words, and where each text's words end."""
        known = len(self._forms)
        forms, ends = array("q"), []
        for text in texts:
            forms.frombytes(b"".join(map(self._run_forms.__getitem__, text.split(" "))))
            word, norm, _ = self._forms[forms[-1]]
            forms[-1] = self._form_numbers[word, norm, False]
            ends.append(len(forms))
        if new := self._forms[known:]:
            place = slice(known, len(self._forms))
            self._vectors[place] = self._embed(new)
            self._words[place] = np.array([word for word, _, _ in new], object)
            self._widths[place] = [len(word) + spaced for word, _, spaced in new]
        return np.array(forms), np.array(ends)

    def _split_run(self, run: str) -> bytes:
        self._cached_characters += len(run)
        words = self._tokenize(run)
        numbers = [self._form_numbers[word, norm, i == len(words)] for i, (word, norm) in enumerate(words, 1)]
        return array("q", numbers).tobytes()

    def _add_form(self, form: Form) -> int:
        self._forms.append(form)
        return len(self._forms) - 1

    def _find_lemma(self, key: int) -> str:
        form, number = divmod(key, len(self._tags))
        word, tag = self._forms[form][0], self._tags[number]
        return mended(word, tag, self._lemmatize(word, tag))


@compiled
def _analyse(
    forms: np.ndarray,
    ends: np.ndarray,
    vectors: np.ndarray,
    widths: np.ndarray,
    layers: tuple[Maxout, ...],
    tagger: Linear,
    tag_count: int,
    model: Transitions,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[tuple[int, int, int, int]]]:
    """Each word's tag, head, label and offset, and each sentence's text number, offset, first word and end.

    Texts go through one at a time, so that their numbers stay in the processor's cache.
    """
    columns = np.empty((4, len(forms)), np.int64)
    tags, heads, labels, starts = columns[0], columns[1], columns[2], columns[3]
    bounds = []
    for number in range(len(ends)):
        begin, end = ends[number - 1] if number else 0, ends[number]
        encoded = encode(forms[begin:end], vectors, layers)
        scores = apply(tagger, encoded)
        parse(encoded, model, heads[begin:end], labels[begin:end])
        for word in range(begin, end):
            tags[word] = best_of(scores[word - begin], 0, tag_count)
        first, offset = begin, 0
        for length in sentence_lengths(heads[begin:end]):
            width = 0
            for word in range(first, first + length):
                heads[word] -= first - begin
                starts[word] = width
                width += widths[forms[word]]
            bounds.append((number, offset, first, first + length))
            first, offset = first + length, offset + width
    return tags, heads, labels, starts, bounds

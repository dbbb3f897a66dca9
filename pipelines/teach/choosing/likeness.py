"""How much a mined mention reads like the labelled training rows, by its sentence's words and its own."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from schemas import parquet

COLUMNS = ["text", "start", "end"]
_MOST_FILES, _MOST_ROWS = 16, 100_000  # read from each side of the comparison
_SMOOTHING = 3  # a word seen once or twice says little
_SENTENCE_SPREAD = 2.0  # the standard deviation of the sentences' log weights, whatever the corpus
_WORD, _NUMBER = re.compile(r"[^\W\d_]+|0"), re.compile(r"\d+")


@dataclass(frozen=True)
class Likeness:
    """For each word, the log of how much more often labelled rows have it than mined ones."""

    in_sentence: dict[str, float]
    in_mention: dict[str, float]

    @classmethod
    def between(cls, labelled: pa.Table, mined: pa.Table) -> Likeness:
        sentences = list(_sentence_words(mined))
        in_sentence = _log_ratios(list(_sentence_words(labelled)), sentences)
        spread = float(np.std([_total(in_sentence, words, 0.5) for words in sentences] or [0]))
        scale = _SENTENCE_SPREAD / spread if spread > 1e-6 else 0.0
        in_mention = _log_ratios([*map(_words, _phrases(labelled))], [*map(_words, _phrases(mined))])
        return cls({word: ratio * scale for word, ratio in in_sentence.items()}, in_mention)

    def log_weights(self, rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        """For each row, that of its sentence and that of its mention."""
        if not self.in_sentence:
            return np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32)
        of_sentence = cache(lambda text: _total(self.in_sentence, _words(text), 0.5))
        of_mention = cache(lambda phrase: _total(self.in_mention, _words(phrase), 1))
        return (
            np.fromiter(map(of_sentence, rows["text"].to_pylist()), np.float32),
            np.fromiter(map(of_mention, _phrases(rows)), np.float32),
        )


def read_some(paths: Sequence[str]) -> pa.Table:
    """A bounded number of rows, from files spread over the list."""
    paths = paths[:: -(-len(paths) // _MOST_FILES)]
    firsts = (next(parquet.read_groups(path, COLUMNS)) for path in paths)
    return pa.concat_tables(
        (table[: _MOST_ROWS // len(paths)] for table in firsts), promote_options="permissive"
    )


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_NUMBER.sub("0", text.lower())))


def _sentence_words(rows: pa.Table) -> Iterator[set[str]]:
    return map(_words, rows["text"].unique().to_pylist())


def _phrases(rows: pa.Table) -> Iterator[str]:
    spans = zip(*(rows[name].to_pylist() for name in COLUMNS), strict=True)
    return (text[start:end] for text, start, end in spans)


def _log_ratios(labelled: list[set[str]], mined: list[set[str]]) -> dict[str, float]:
    seen, found = (Counter(word for words in side for word in words) for side in (labelled, mined))
    expected = seen.total() / max(found.total(), 1)
    return {
        word: math.log((seen[word] + _SMOOTHING) / (found[word] * expected + _SMOOTHING))
        for word in seen | found
    }


def _total(ratios: dict[str, float], words: set[str], length_power: float) -> float:
    # fsum is exact, so the order of a set, which differs between processes, cannot matter.
    return math.fsum(ratios.get(word, 0.0) for word in words) / max(len(words), 1) ** length_power

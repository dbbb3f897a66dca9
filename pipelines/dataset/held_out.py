"""Held-out text, known by runs of words, so that it does not matter where anyone ends a sentence.

A sentence is held out if it shares eight words in a row with that text. A shorter one must stand in it whole.
A held-out sentence of six or seven words also bars any that holds it; a shorter one could be anybody's.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import batched
from typing import Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from schemas import parquet
from schemas.keys import Keys, find, text_keys
from schemas.manifest import Manifest
from schemas.tokens import plain_words, sentence_key

SHINGLE_WORDS, LEAST_QUOTED_WORDS = 8, 6
GOLD_SOURCES = ("crowd", "kb", "written")  # their dev and test text was not cut by the build's parser
_BATCH_TEXTS = 10_000
SENTENCE_END = re.compile(r"(?<=[.!?…])[\"'”’)\]]*\s+")
_STEP = np.uint64(0x9E3779B97F4A7C15)
_QUOTED = np.uint64(0x5851F42D4C957F2D)  # tells a whole sentence from the same words inside one
_MOST_SIEVE_BITS = 26

type Mask = npt.NDArray[np.bool_]


class HeldOut:
    def __init__(self, keys: Keys) -> None:
        """From the sorted keys of `keys_of`."""
        self.keys = keys
        # Nearly every run of a corpus is absent, and one look at its top bits says so.
        bits = min(len(keys).bit_length() + 5, _MOST_SIEVE_BITS)
        self._shift, self._sieve = np.uint64(64 - bits), np.zeros(1 << bits, bool)
        self._sieve[keys >> self._shift] = True

    @classmethod
    def read(cls, path: str, only_excluded: bool = False) -> Self:
        table = parquet.read_table(path)
        return cls((table.filter(table["excluded"]) if only_excluded else table)[0].to_numpy())

    @classmethod
    def of_dataset(cls, folder: str, manifest: Manifest) -> Self:
        """What the build held out, and its dev and test rows. Format 1 knew `--exclude` by sentence only."""
        keys = [cls.read(f"{folder}/{manifest.held_out_file}").keys]
        for shard in manifest.shards:
            if shard.split != "train":
                keys_in = keys_of if shard.source in GOLD_SOURCES else _sentence_keys
                tables = parquet.read_groups(f"{folder}/{shard.path}", ["text"])
                keys += [keys_in(table["text"].unique().to_pylist()) for table in tables]
        return cls(union(keys))

    def write(self, path: str, excluded: Keys | None = None) -> None:
        """`excluded` has those of the keys that `--exclude` gave."""
        is_excluded = np.zeros(len(self.keys), bool) if excluded is None else find(excluded, self.keys) >= 0
        parquet.write_table(path, pa.table({"key": self.keys, "excluded": is_excluded}))

    def holds(self, texts: pa.Array | pa.ChunkedArray) -> Mask:
        """For each text, whether it is held out."""
        if not len(self.keys) or not len(texts):
            return np.zeros(len(texts), bool)
        encoded = pa.chunked_array(texts).combine_chunks().dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        words, owners = _words(distinct)
        sizes = np.bincount(owners, minlength=len(distinct))
        firsts = np.cumsum(sizes) - sizes
        is_held = self._has(_sentence_keys(distinct))
        for length, runs in _runs(words):
            short = np.flatnonzero(sizes == length)
            is_held[short] |= self._has(runs[firsts[short]])
            if length >= LEAST_QUOTED_WORDS:
                hits = np.flatnonzero(self._has(runs if length == SHINGLE_WORDS else runs ^ _QUOTED))
                is_held[owners[hits[owners[hits] == owners[hits + length - 1]]]] = True
        return is_held[encoded.indices.to_numpy()]

    def _has(self, keys: Keys) -> Mask:
        found = self._sieve[(keys >> self._shift).view(np.int64)]
        found[found] = find(self.keys, keys[found]) >= 0
        return found


# A worker labels many units against one file, whose name holds its build's fingerprint.
load_held_out = lru_cache(maxsize=2)(HeldOut.read)


def keys_of(texts: Iterable[str]) -> Keys:
    """Runs go on from one text into the next, since a parser may join what a file has on two lines."""
    keys: list[Keys] = []
    before: tuple[str, ...] = ()
    for batch in batched(texts, _BATCH_TEXTS, strict=False):
        sentences = [sentence for text in batch for sentence in SENTENCE_END.split(text)]
        keys.append(union([runs for _, runs in _runs(_words([*before, *batch])[0])]))
        # Whole, they match however they are tokenised: "ca n't" and "can't" are other words.
        keys += [_sentence_keys([*batch, *sentences]), *_quoted_keys(sentences)]
        before = batch[-SHINGLE_WORDS:]
    return union(keys)


def union(keys: Iterable[Keys]) -> Keys:
    ordered = np.sort(np.concatenate([np.empty(0, np.uint64), *keys]))
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _sentence_keys(texts: Iterable[str]) -> Keys:
    return np.fromiter(map(sentence_key, texts), np.uint64)


def _quoted_keys(sentences: list[str]) -> Iterator[Keys]:
    # Counted as a reader counts them, so that "I don't know what's up" stays a short one.
    words, owners = _words([text for text in sentences if len(text.split()) >= LEAST_QUOTED_WORDS])
    sizes = np.bincount(owners)
    for length, runs in _runs(words):
        if LEAST_QUOTED_WORDS <= length < SHINGLE_WORDS:
            yield runs[(np.cumsum(sizes) - sizes)[sizes == length]] ^ _QUOTED


def _words(texts: list[str]) -> tuple[Keys, npt.NDArray[np.int64]]:
    """The key of every word in order, and the number of the text that it stands in."""
    lists = pc.ascii_split_whitespace(pa.array(map(plain_words, texts), pa.large_string(), size=len(texts)))
    encoded = lists.flatten().dictionary_encode()
    spellings, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    is_word = np.array([*map(bool, spellings)], bool)[indices]
    return text_keys(spellings)[indices[is_word]], pc.list_parent_indices(lists).to_numpy()[is_word]


def _runs(words: Keys) -> Iterator[tuple[int, Keys]]:
    """For each length up to a shingle's, the key of the run that begins at each word."""
    runs = words
    for length in range(1, SHINGLE_WORDS + 1):
        # Scrambled, so that a run of one word differs from the key of a sentence.
        yield length, (runs := (runs if length == 1 else runs[:-1] + words[length - 1 :]) * _STEP)

"""Mentions as a `Reader` takes them: each distinct sentence once, and where each mention lies in its own."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from schemas.errors import UfetError
from schemas.example import Example

# Attention then runs on whole vectors, so that padding cannot change a row's rounding.
WIDTH_MULTIPLE = 16
_WHOLE_CHARACTERS, _WHOLE_PIECES = 1200, 192  # of a longer text, each mention reads what is near it
_LEFT, _RIGHT, _MENTION = 80, 48, 64  # pieces
_CHARACTERS_A_PIECE = 6
_OTHER_SPACE = re.compile(r"[^\S ]")


class Questions:
    def __init__(self, tokenizer: str) -> None:
        self.tokenizer = Tokenizer.from_str(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.opening, _, self.ending = self.tokenizer.encode("a").ids

    def question_ids(self) -> list[int]:
        """Of "this" and of the blank."""
        blank = self.tokenizer.token_to_id("<mask>") or self.tokenizer.token_to_id("[MASK]")
        if blank is None:
            raise UfetError("--backbone: its tokenizer has no mask token")
        return [self.ids_of(["this"])[0][0], blank]

    def ids_of(self, names: Sequence[str]) -> list[list[int]]:
        self.tokenizer.encode_special_tokens = True
        spaced = [f" {name.replace('_', ' ')}" for name in names]
        return [found.ids for found in self.tokenizer.encode_batch_fast(spaced, add_special_tokens=False)]

    def _pieces(self, texts: Sequence[str]) -> list[tuple[list[int], list[int], list[int]]]:
        """For each text its word pieces, and where they start and end. Spaces make none."""
        self.tokenizer.encode_special_tokens = True  # "<mask>" in a user's text is text
        found = []
        for text in texts:
            spaced = f" {_OTHER_SPACE.sub(' ', text)}"
            encoding = self.tokenizer.encode(spaced, add_special_tokens=False)
            kept = [
                (piece, start - 1, end - 1)
                for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
                if start < end and spaced[end - 1] != " "
            ]
            ids, starts, ends = map(list, zip(*kept, strict=True)) if kept else ([], [], [])
            found.append((ids, starts, ends))
        return found

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """What a mention reads depends on it and its text alone, never on the other examples."""
        examples = list(map(_within_reach, examples))
        texts = list(dict.fromkeys(example.text for example in examples))
        split = dict(zip(texts, self._pieces(texts), strict=True))
        rows: dict[tuple[int, ...], int] = {}
        mentions = []
        for example in examples:
            ids, starts, ends = split[example.text]
            first = bisect_right(ends, example.start)
            stop = max(bisect_left(starts, example.end), first + 1)
            if len(ids) > _WHOLE_PIECES:
                stop, skipped = min(stop, first + _MENTION), max(0, first - _LEFT)
                ids, first, stop = ids[skipped : stop + _RIGHT], first - skipped, stop - skipped
            row = rows.setdefault((self.opening, *ids, self.ending), len(rows))
            mentions.append((row, first + 1, stop + 1))
        lengths = np.fromiter(map(len, rows), np.int64)
        width = -(-lengths.max() // WIDTH_MULTIPLE) * WIDTH_MULTIPLE
        present = np.arange(width) < lengths[:, None]
        matrix = np.zeros(present.shape, np.int64)
        matrix[present] = np.fromiter(chain.from_iterable(rows), np.int64)
        return {
            "ids": torch.from_numpy(matrix),
            "present": torch.from_numpy(present),
            "mentions": torch.tensor(mentions),  # the row, the first piece, and the piece after the last
        }


def _within_reach(example: Example) -> Example:
    if len(example.text) <= _WHOLE_CHARACTERS:
        return example
    first = max(0, example.start - _LEFT * _CHARACTERS_A_PIECE)
    end = min(example.end, example.start + _MENTION * _CHARACTERS_A_PIECE)
    return Example(
        example.text[first : end + _RIGHT * _CHARACTERS_A_PIECE], example.start - first, end - first
    )

"""Text to ids, a word at a time. Most words recur, so a cache does nearly all of the tokenising."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from schemas.example import Example

MAX_MENTION_PIECES = 256
_CACHED_WORDS = 300_000
_CHARACTERS_A_PIECE = 16  # more than a piece has on average: what lies further off is not even split


class Pieces(dict[str, Sequence[int]]):
    def __init__(self, split: Callable[[str], Sequence[int]]) -> None:
        super().__init__()
        self.split = split

    def __missing__(self, word: str) -> Sequence[int]:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        self[word] = pieces = tuple(self.split(word))
        return pieces

    def of(self, text: str) -> list[int]:
        return list(chain.from_iterable(map(self.__getitem__, text.split())))

    def of_type(self, name: str) -> list[int]:
        return self.of(name.replace("_", " "))

    def around(
        self, example: Example, left: int, right: int, closing: str = ""
    ) -> tuple[list[int], list[int], list[int]]:
        """The mention with up to `left` and `right` pieces of context. `closing` starts the right side."""
        text, start, end = example.text, example.start, example.end
        return (
            self.of(text[max(0, start - left * _CHARACTERS_A_PIECE) : start])[-left:],
            self.of(text[start:end][: MAX_MENTION_PIECES * _CHARACTERS_A_PIECE])[:MAX_MENTION_PIECES],
            self.of(closing + text[end : end + right * _CHARACTERS_A_PIECE])[:right],
        )


class Subwords:
    """A Hugging Face tokenizer, with the special tokens that it puts around one text and between two."""

    def __init__(self, description: str) -> None:
        self._tokenizer = Tokenizer.from_str(description)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        pair = self._tokenizer.encode("a", "a")
        first, second = ([i for i, side in enumerate(pair.sequence_ids) if side == n] for n in (0, 1))
        self.opening = pair.ids[: first[0]]
        self.between = pair.ids[first[-1] + 1 : second[0]]
        self.ending = pair.ids[second[-1] + 1 :]
        self.second_segment = pair.type_ids[-1]

    def __call__(self, word: str) -> list[int]:
        self._tokenizer.encode_special_tokens = True  # "<mask>" in a user's text is text
        return self._tokenizer.encode(f" {word}", add_special_tokens=False).ids


def padded(rows: Sequence[Sequence[int]], fill: int = 0, multiple: int = 1) -> tuple[Tensor, Tensor]:
    """The rows as a matrix, and a matrix that says which of its places they fill."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    width = -(-max(1, int(lengths.max())) // multiple) * multiple
    present = np.arange(width) < lengths[:, None]
    matrix = np.full(present.shape, fill, np.int64)
    matrix[present] = np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum())
    return torch.from_numpy(matrix), torch.from_numpy(present)


def span_mask(spans: Sequence[tuple[int, int]], width: int) -> Tensor:
    bounds: Any = np.array(spans)
    places = np.arange(width)
    return torch.from_numpy((bounds[:, :1] <= places) & (places < bounds[:, 1:]))

"""Guess which mentions have the scarce types of a short list, so that the teacher's time goes to them.

The guess is a logistic regression on words, fitted to what the teacher has said so far. Before it has said
anything, the words of a type's name and description are all that counts.
"""

import re
from itertools import batched

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor
from torch.nn import functional

from schemas.keys import Keys, find, mix, text_keys

_HEAD, _MENTION, _BEFORE, _AFTER, _SENTENCE = range(5)  # where a word stands
_STRENGTH = {_SENTENCE: 0.3}  # its many words would otherwise drown the mention's few
_NAMED_LOG_ODDS = {_HEAD: 1.5, _MENTION: 1.5, _SENTENCE: 2.5}  # for a word of the name or description
_COMMON_SHARE = 0.02  # a word in more of the sentences than this, such as "of", names no type
_FIRST_LOG_ODDS = -5.0
_STEPS, _LEARNING_RATE, _PENALTY = 30, 0.3, 0.25
_TYPES_AT_ONCE = 32
_EXPLORING = 0.25  # the weight left to every mention alike, so that types the guess misses are found too
_ENOUGH = 20  # softens the lean to types with next to no rows, which the corpus may simply lack


class _Words:
    """The words in and around each mention of a table."""

    def __init__(self, rows: pa.Table) -> None:
        sentences = rows["text"].combine_chunks().dictionary_encode()
        self.sentence_of_row = torch.tensor(sentences.indices.to_numpy()).long()
        texts = sentences.dictionary.to_pylist()
        texts = [texts[number] for number in sentences.indices.to_pylist()]
        starts, ends, head_starts, head_ends = (
            rows[name].to_pylist() for name in ("start", "end", "head_start", "head_end")
        )
        spans = list(zip(texts, starts, ends, strict=True))
        parts = {
            _HEAD: [text[start:end] for text, start, end in zip(texts, head_starts, head_ends, strict=True)],
            _MENTION: [text[start:end] for text, start, end in spans],
            _BEFORE: [text[:start].rstrip().rpartition(" ")[2] for text, start, _ in spans],
            _AFTER: [text[end:].lstrip().partition(" ")[0] for text, _, end in spans],
            _SENTENCE: sentences.dictionary,
        }
        self.bags = {place: _bags(pa.array(part, pa.string()), place) for place, part in parts.items()}

    def numbered(self, known: Keys) -> dict[int, tuple[Tensor, Tensor]]:
        """Each word's row in a table of weights whose first row stands for all unknown words."""
        return {
            place: (torch.tensor(find(known, keys) + 1), torch.tensor(offsets).long())
            for place, (keys, offsets) in self.bags.items()
        }

    def log_odds(self, numbered: dict[int, tuple[Tensor, Tensor]], weights: Tensor) -> Tensor:
        sums = {
            place: functional.embedding_bag(words, weights, offsets, mode="sum") * _STRENGTH.get(place, 1)
            for place, (words, offsets) in numbered.items()
        }
        of_sentences = sums.pop(_SENTENCE)[self.sentence_of_row]
        return sum(sums.values(), of_sentences)


def _bags(texts: pa.Array, place: int) -> tuple[Keys, np.ndarray]:
    """The keys of all the texts' words, and where each text's begin."""
    lists = pc.ascii_split_whitespace(pc.utf8_lower(texts))
    words = lists.flatten().dictionary_encode()
    # Without a last "s", a plural is its singular.
    stems = (re.sub(r"^\W+|\W*s?\W*$", "", word) for word in words.dictionary.to_pylist())
    return mix(text_keys(stems), place)[words.indices.to_numpy()], lists.offsets.to_numpy()[:-1]


def promise(pool: pa.Table, taught: pa.Table, types: dict[str, str]) -> np.ndarray:
    """For each mention of the pool, a weight: its likelihood of having a type, the more for a scarce one."""
    if not len(pool):
        return np.ones(0)
    waiting, learnt = _Words(pool), _Words(taught) if len(taught) else None
    named = _named_words(types, waiting)
    words = [keys for places in named.values() for keys in places.values()]
    known = np.unique(np.concatenate(words + ([keys for keys, _ in learnt.bags.values()] if learnt else [])))
    numbered, total = waiting.numbered(known), torch.zeros(len(pool))
    for names in batched(types, _TYPES_AT_ONCE, strict=False):
        weights = torch.zeros(len(known) + 1, len(names))
        for column, name in enumerate(names):
            for place, keys in named[name].items():
                weights[find(known, keys) + 1, column] = _NAMED_LOG_ODDS[place]
        bias, targets = torch.full([len(names)], _FIRST_LOG_ODDS), _targets(taught, names)
        if learnt:
            weights, bias = _fit(learnt, learnt.numbered(known), weights, targets)
        # Squared, or the many unlikely mentions would together outweigh the few likely ones.
        chances = (waiting.log_odds(numbered, weights) + bias).sigmoid_().square_()
        total += chances @ (1 / (chances.sum(0) + 1e-12) / (targets.sum(0) + _ENOUGH).sqrt())
    return (total / total.mean().clamp(1e-30)).double().numpy() + _EXPLORING


def _named_words(types: dict[str, str], pool: _Words) -> dict[str, dict[int, Keys]]:
    words, starts = pool.bags[_SENTENCE]
    keys, counts = np.unique(words, return_counts=True)
    common = keys[counts > max(_COMMON_SHARE * len(starts), _ENOUGH)]
    named = {}
    for name, description in types.items():
        text = pa.array([re.sub("[_/]", " ", f"{name} {description}").strip()])
        is_telling = find(common, _bags(text, _SENTENCE)[0]) < 0
        named[name] = {place: _bags(text, place)[0][is_telling] for place in _NAMED_LOG_ODDS}
    return named


def _targets(taught: pa.Table, names: tuple[str, ...]) -> Tensor:
    types, scores = (taught[column].combine_chunks() for column in ("types", "scores"))
    columns = pc.index_in(types.flatten(), pa.array(names)).fill_null(-1).to_numpy()
    targets = np.zeros((len(taught), len(names) + 1), np.float32)
    targets[pc.list_parent_indices(types).to_numpy(), columns] = scores.flatten().to_numpy()
    return torch.tensor(targets[:, :-1])


def _fit(
    words: _Words, numbered: dict[int, tuple[Tensor, Tensor]], first: Tensor, targets: Tensor
) -> tuple[Tensor, Tensor]:
    change = torch.zeros_like(first, requires_grad=True)
    bias = ((targets.sum(0) + 0.5) / (len(targets) + 1)).logit().requires_grad_()
    optimiser = torch.optim.Adam([change, bias], _LEARNING_RATE, betas=(0.7, 0.99), weight_decay=_PENALTY)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        log_odds = words.log_odds(numbered, first + change) + bias
        functional.binary_cross_entropy_with_logits(log_odds, targets, reduction="sum").backward()
        optimiser.step()
    return (first + change).detach(), bias.detach()

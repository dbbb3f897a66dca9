"""64-bit hashes that are the same on every machine. They settle duplicates, samples and splits."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt
import orjson
import xxhash

Keys = npt.NDArray[np.uint64]


def text_key(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode())


def text_keys(texts: Iterable[str]) -> Keys:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, map(str.encode, texts)), np.uint64)


def mix(keys: Keys, *others: Any) -> Keys:
    """One key from several columns or numbers, by SplitMix64's finaliser."""
    for other in others:
        keys = (keys ^ np.asarray(other).astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        keys ^= keys >> np.uint64(31)
    return keys


def share_of_range(keys: Keys) -> npt.NDArray[np.float64]:
    """Each key as a number from 0 up to 1."""
    return (keys >> np.uint64(11)) / float(1 << 53)


def find(sorted_keys: Keys, keys: Keys) -> npt.NDArray[np.intp]:
    """Where each key stands in `sorted_keys`; -1 if nowhere."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    places = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, places, -1)


def rank_within(groups: npt.NDArray[np.integer]) -> npt.NDArray[np.intp]:
    """For each entry, how many equal ones stand before it."""
    order = np.argsort(groups, kind="stable")
    ordered = groups[order]
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(ordered, ordered)
    return ranks


def fingerprint(*parts: Any) -> str:
    """A short name for any values that JSON can hold."""
    return xxhash.xxh3_64_hexdigest(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS))

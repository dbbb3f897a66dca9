"""Pretrained word vectors, from GloVe text or from a spaCy pipeline's folder."""

import struct

import msgpack
import numpy as np

from downloads.spacy_models import spacy_model_folder
from schemas import files
from schemas.errors import UfetError

DEFAULT_PIPELINE = "en_core_web_lg"
# Both kinds of file list the commonest words first, and a saved model carries the vectors that it keeps.
KEPT_WORDS = 200_000


def load_vectors(path: str | None) -> tuple[dict[str, int], np.ndarray]:
    """Each word's row, and the rows."""
    return read_glove(path) if path else read_spacy(spacy_model_folder(DEFAULT_PIPELINE))


def read_glove(path: str) -> tuple[dict[str, int], np.ndarray]:
    vectors: dict[str, np.ndarray] = {}
    width = 0
    for number, line in enumerate(files.read_lines(path), 1):
        fields = line.replace("\t", " ").strip(" ").split(" ")
        is_header = not width and len(fields) == 2 and all(map(str.isdigit, fields))  # word2vec, fastText
        if is_header or not line.strip():
            continue
        width = width or len(fields) - 1
        try:
            vector = np.array(fields[-width:], np.float32)
            if not 0 < width < len(fields) or not np.isfinite(vector).all():
                raise ValueError
        except ValueError as error:
            raise UfetError(f"{path}, line {number}: expected a word and {width or 'its'} numbers") from error
        vectors.setdefault(" ".join(fields[:-width]), vector)  # a few of GloVe's words hold spaces
        if len(vectors) == KEPT_WORDS:
            break
    if not vectors:
        raise UfetError(f"{path}: holds no vectors")
    return {word: row for row, word in enumerate(vectors)}, np.stack(list(vectors.values()))


def read_spacy(folder: str) -> tuple[dict[str, int], np.ndarray]:
    with files.open_raw(f"{folder}/vocab/key2row") as stream:
        rows = msgpack.unpack(stream, strict_map_key=False)
    strings = files.read_json(f"{folder}/vocab/strings.json")
    found = ((word, rows.get(spacy_key(word), KEPT_WORDS)) for word in strings)
    table = np.load(f"{folder}/vocab/vectors", mmap_mode="r", allow_pickle=False)
    return {word: row for word, row in found if row < KEPT_WORDS}, np.array(table[:KEPT_WORDS])


def spacy_key(word: str) -> int:
    """MurmurHash64A with seed 1, by which spaCy files a string."""
    factor, low = 0xC6A4A7935BD1E995, (1 << 64) - 1
    data = word.encode()
    whole = len(data) // 8 * 8
    state = 1 ^ (len(data) * factor & low)
    for (block,) in struct.iter_unpack("<Q", data[:whole]):
        block = block * factor & low
        state = (state ^ ((block ^ block >> 47) * factor & low)) * factor & low
    if whole < len(data):
        state = (state ^ int.from_bytes(data[whole:], "little")) * factor & low
    state = (state ^ state >> 47) * factor & low
    return state ^ state >> 47

"""Runs the export in this folder. It needs onnxruntime and tokenizers, and neither ufet nor torch.

from predict import Typer
Typer().predict("They must appear in court.", [(0, 4)])
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

# Of a text longer than these, each mention reads only what is near it.
WHOLE_CHARACTERS, WHOLE_PIECES = 1200, 192
LEFT, MENTION, RIGHT = 80, 64, 48  # pieces
CHARACTERS_A_PIECE = 6


class Typer:
    def __init__(self, folder: str | Path = Path(__file__).parent) -> None:
        self.config = json.loads(Path(folder, "config.json").read_bytes())
        self.types = Path(folder, "types.txt").read_text(encoding="utf-8").split("\n")[:-1]
        self.tokenizer = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
        self.opening, _, self.ending = self.tokenizer.encode("a").ids
        self.tokenizer.encode_special_tokens = True  # "<mask>" in a text is text
        self.session = onnxruntime.InferenceSession(str(Path(folder, "model.onnx")))

    def predict(self, text: str, spans: Iterable[tuple[int, int]]) -> list[dict[str, float]]:
        """For each span of characters, its types and their scores, best first."""
        return [self.decide(row) for row in self.score(text, spans)]

    def score(self, text: str, spans: Iterable[tuple[int, int]]) -> np.ndarray:
        """A row for each span, with a probability for each line of types.txt."""
        questions = [self.question(text, start, end) for start, end in spans]
        scores = np.empty((len(questions), len(self.types)), np.float32)
        for ids in {ids for ids, _ in questions}:  # a sentence is read once for all its mentions
            rows = [row for row, (own, _) in enumerate(questions) if own == ids]
            mentions = np.array([questions[row][1] for row in rows], np.int64)
            (scores[rows],) = self.session.run(None, {"ids": np.array(ids, np.int64), "mentions": mentions})
        return scores

    def question(self, text: str, start: int, end: int) -> tuple[tuple[int, ...], tuple[int, int]]:
        """The ids to read, and among them the mention's first piece and the one after its last."""
        if not (0 <= start < end <= len(text) and text[start:end].strip()):
            raise ValueError(f"no mention from {start} to {end}")
        if len(text) > WHOLE_CHARACTERS:
            cut, end = (
                max(0, start - LEFT * CHARACTERS_A_PIECE),
                min(end, start + MENTION * CHARACTERS_A_PIECE),
            )
            text, start, end = text[cut : end + RIGHT * CHARACTERS_A_PIECE], start - cut, end - cut
        text = " " + re.sub(r"\s", " ", text)
        found = self.tokenizer.encode(text, add_special_tokens=False)
        offsets = found.offsets
        kept = [n for n, (left, right) in enumerate(offsets) if left < right and text[right - 1] != " "]
        first = bisect_right(kept, start + 1, key=lambda n: offsets[n][1])
        stop = max(bisect_left(kept, end + 1, key=lambda n: offsets[n][0]), first + 1)
        if len(kept) > WHOLE_PIECES:
            stop, cut = min(stop, first + MENTION), max(0, first - LEFT)
            kept, first, stop = kept[cut : stop + RIGHT], first - cut, stop - cut
        return (self.opening, *np.array(found.ids)[kept].tolist(), self.ending), (first + 1, stop + 1)

    def decide(self, scores: np.ndarray) -> dict[str, float]:
        passed = {self.types[column] for column in np.flatnonzero(scores > self.config["threshold"])}
        if not passed and "/other" in self.types:
            passed = {"/other"}
        elif not passed and self.config["always_answers"]:
            passed = {self.types[scores.argmax()]}
        for path in [name for name in passed if name.startswith("/")]:  # a path brings those above it
            passed.update(path[: slash.start()] for slash in re.finditer("/", path))
        columns = [column for column, name in enumerate(self.types) if name in passed]
        return {self.types[c]: float(scores[c]) for c in sorted(columns, key=lambda c: -scores[c])}

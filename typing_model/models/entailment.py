"""Hypotheses about a mention's type, and an NLI model's verdict on them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from schemas.errors import UfetError
from schemas.example import Example
from typing_model.models.parts.encoder import is_packable, packed_states
from typing_model.models.parts.questions import WIDTH_MULTIPLE
from typing_model.models.parts.subwords import Pieces, Subwords, padded

_LEFT, _RIGHT, _REPEATED, _LABEL = 48, 32, 32, 16  # pieces of context, of the mention said again, of a label
_LABELS_A_ROW = 32
_TOKENS_A_PASS = 2048


class Question(NamedTuple):
    """Does `premise` entail `before + label + after`, for each of `labels`? All are lists of pieces."""

    premise: list[int]
    before: list[int]
    after: list[int]
    labels: Sequence[list[int]] = ()

    def hypothesis(self, label: list[int]) -> list[int]:
        return self.before + label + self.after


class _Row(NamedTuple):
    ids: list[int]
    positions: list[int]
    segments: list[int]
    branches: list[int]  # 0 for tokens that all may see; else the number of the label that they belong to
    verdicts: list[int]  # 1 at the tokens that the classifier reads


def entailment_class(config: Any, name: str) -> int:
    for index, label in config.id2label.items():
        if label.lower().startswith("entail"):
            return int(index)
    labels = ", ".join(config.id2label.values())
    raise UfetError(f"--backbone {name}: not an NLI model; its classes are {labels}, with no `entailment`")


class Entailment(nn.Module):
    """With `spec["shared"]`, a premise is read once for many labels.

    Each label is then a branch, its pieces and a classifier token of its own, that attends to itself and to
    the premise and template. Those do not attend to the branches, so no label affects another's score.
    """

    def __init__(self, backbone: Any, spec: dict[str, Any]) -> None:
        super().__init__()
        self.backbone, self.spec = backbone, spec
        self.subwords = Subwords(spec["tokenizer"])
        self.pieces = Pieces(self.subwords)

    def label(self, name: str) -> list[int]:
        return self.pieces.of_type(name)[:_LABEL]

    def question(self, example: Example) -> Question:
        words = self.pieces.of
        left, mention, right = self.pieces.around(example, _LEFT, _RIGHT)
        again = mention[:_REPEATED]
        before, after = {
            "taxonomic": (again + words("is a"), words(".")),
            "contextual": (words("In this context,") + again + words("is referring to"), words(".")),
            "substitution": (left, right),
        }[self.spec["template"]]
        return Question(left + mention + right, before, after)

    def forward(self, questions: Sequence[Question]) -> Tensor:
        """The log-odds of entailment, for each label of each question in turn."""
        lay_out = self._shared_rows if self.spec["shared"] else self._plain_rows
        rows = (row for question in questions for row in lay_out(question))
        passes = []
        for first in rows:
            together = _TOKENS_A_PASS * (1 if self.backbone.device.type == "cpu" else 16) // len(first.ids)
            passes.append(self._classify([first, *islice(rows, together)]))
        logits, entailed = torch.cat(passes).float(), self.spec["entailment"]
        others = torch.cat([logits[:, :entailed], logits[:, entailed + 1 :]], dim=1)
        return logits[:, entailed] - others.logsumexp(1)

    def _row(self, question: Question, second: list[int], verdict: int) -> _Row:
        first = self.subwords.opening + question.premise + self.subwords.between
        length = len(first) + len(second)
        segments = [0] * len(first) + [self.subwords.second_segment] * len(second)
        return _Row(
            first + second, list(range(length)), segments, [0] * length, [verdict] + [0] * (length - 1)
        )

    def _plain_rows(self, question: Question) -> Iterator[_Row]:
        for label in question.labels:
            yield self._row(question, question.hypothesis(label) + self.subwords.ending, verdict=1)

    def _shared_rows(self, question: Question) -> Iterator[_Row]:
        for start in range(0, len(question.labels), _LABELS_A_ROW):
            tail = question.after + self.subwords.ending
            row = self._row(question, question.before + tail, verdict=0)
            gap = len(row.ids) - len(tail)  # every label stands here, and the tail one place later
            row.positions[gap:] = range(gap + 1, gap + 1 + len(tail))
            for number, label in enumerate(question.labels[start : start + _LABELS_A_ROW], 1):
                row.ids.extend([row.ids[0], *label])
                row.positions.extend([0, *range(gap, gap + len(label))])
                row.segments.extend([0] + [self.subwords.second_segment] * len(label))
                row.branches.extend([number] * (1 + len(label)))
                row.verdicts.extend([1] + [0] * len(label))
            yield row

    def _classify(self, rows: list[_Row]) -> Tensor:
        device, columns = self.backbone.device, list(zip(*rows, strict=True))
        ids, present = (part.to(device) for part in padded(columns[0], self.spec["pad_id"], WIDTH_MULTIPLE))
        positions, segments, branches, verdicts = (
            padded(column, 0, WIDTH_MULTIPLE)[0].to(device) for column in columns[1:]
        )
        if not is_packable(self.backbone):
            extra = {"token_type_ids": segments} if self.subwords.second_segment else {}
            return self.backbone(input_ids=ids, attention_mask=present.long(), **extra).logits
        keys = branches[:, None, :]
        visible = present[:, None, :] & ((keys == 0) | (keys == branches[:, :, None]))
        states = packed_states(
            self.backbone,
            ids,
            present,
            verdicts.bool(),
            segments=segments,
            positions=positions,
            visible=visible,
        )[:, None]
        pooler = self.backbone.base_model.pooler
        return self.backbone.classifier(pooler(states) if pooler else states)

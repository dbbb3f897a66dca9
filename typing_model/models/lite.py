"""`lite`: typing by entailment (Li, Yin and Chen 2022), over every type or over a shortlist."""

from collections.abc import Sequence
from dataclasses import asdict
from random import Random
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from schemas.errors import UfetError
from schemas.example import Example
from schemas.ontology import OTHER
from schemas.vocabulary import BINS, SHORT_LIST, bin_of
from typing_model.hardware import to_device
from typing_model.models.entailment import Entailment, Question, entailment_class
from typing_model.models.interface import Scorer, Task, TypingModel
from typing_model.models.parts.backbone import fetch_backbone, rebuild_backbone
from typing_model.models.parts.encoder import drop_no_attention, freeze_lowest, is_packable
from typing_model.models.parts.losses import ranking_loss
from typing_model.prediction.label_sets import parents
from typing_model.run_folder import require_vocabulary
from typing_model.settings import Settings
from typing_model.store import Header, load_model
from typing_model.training.loader import Inputs, Labels

_AUTO_CLASS = "AutoModelForSequenceClassification"
_DEFAULTS = {
    "template": "taxonomic",
    "margin": 0.1,
    "dependency_weight": 0.05,
    "candidates": 32,
    "blend": 0.0,
}
_MOST_TRUE, _PROPOSED_FALSE, _UNIFORM_FALSE = 8, 16, 2  # labels for a training row, with a shortlist
_SHORTLIST_TARGET = 0.5  # its share of a label's target: people leave out many types that hold
_REMEMBERED_ROWS = 100_000
_TRUE_FROM = 0.5  # a teacher's score


def _unchanged(examples: Sequence[Example]) -> Inputs:
    """Nothing is encoded ahead: the hypotheses depend on the labels sampled or proposed."""
    return {"examples": list(examples)}


class _Ranking(NamedTuple):
    question: Question
    true_count: int  # the true labels come first
    proposed: list[float] | None = None  # the shortlist's score for each label


class Lite(TypingModel):
    always_answers = False

    def __init__(self, task: Task, spec: dict[str, Any], pretrained: Any = None) -> None:
        super().__init__(task, spec)
        backbone = pretrained or rebuild_backbone(spec, _AUTO_CLASS)
        freeze_lowest(backbone, 0)
        drop_no_attention(backbone)
        self.entailment = Entailment(backbone, spec)
        self.shortlist = (
            Header(**spec["shortlist"]).build().requires_grad_(False) if spec["shortlist"] else None
        )
        self.encode = _unchanged
        self._names = task.names()
        self._askable = [index for index, name in enumerate(task.types) if name != OTHER]
        self._proposals: dict[Example, dict[int, float]] = {}

    @classmethod
    def create(cls, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        proposer, header = None, None
        if settings.shortlist:
            proposer, header, _ = load_model(settings.shortlist)
            require_vocabulary(f"--shortlist {settings.shortlist}", header.types, task.types)
            if isinstance(proposer, Lite):
                raise UfetError(f"--shortlist {settings.shortlist}: name a one-pass model, not a lite one")
        elif settings.blend or settings.candidates:
            raise UfetError("--blend and --candidates need --shortlist")
        pretrained, spec = fetch_backbone(settings.backbone_name, _AUTO_CLASS)
        given = {name: value for name in _DEFAULTS if (value := getattr(settings, name)) is not None}
        spec |= _DEFAULTS | given
        spec["entailment"] = entailment_class(pretrained.config, settings.backbone_name)
        spec["shortlist"] = asdict(header) if header else None
        spec["shared"] = header is not None and is_packable(pretrained)
        model = cls(task, spec, pretrained)
        if model.shortlist and proposer:
            model.shortlist.load_state_dict(proposer.state_dict())
        return model

    def forward(self, inputs: Inputs, labels: Labels) -> Tensor:
        examples = inputs["examples"]
        random = Random(int(torch.randint(1 << 62, ())))
        listed: list[dict[int, float]] = [{} for _ in examples]
        for row, index, value in zip(*(part.tolist() for part in labels[:3]), strict=True):
            listed[row][index] = value
        asked = [
            self._sample(example, types, proposed, random)
            for example, types, proposed in zip(examples, listed, self._proposed(examples), strict=True)
        ]
        questions = [ranking.question for row in asked for ranking in row]
        odds = iter(self.entailment(questions).split([len(question.labels) for question in questions]))
        losses = []
        for ranking, *dependencies in asked:
            loss = self._loss(next(odds), ranking)
            for dependency in dependencies:
                loss = loss + self.spec["dependency_weight"] * self._loss(next(odds), dependency)
            losses.append(loss)
        return torch.stack(losses)

    def scorer(self, names: list[str] | None = None) -> Scorer:
        labels = [self.entailment.label(name) for name in names or self._names]
        askable = list(range(len(names))) if names else self._askable
        propose = self.shortlist.scorer(names) if self.shortlist else None
        count = len(askable) if names and len(names) <= SHORT_LIST else self.spec["candidates"]
        blend = self.spec["blend"] if propose else 0.0

        def score(inputs: Inputs) -> Tensor:
            examples = inputs["examples"]
            columns = torch.tensor(askable, device=self.entailment.backbone.device).expand(len(examples), -1)
            prior = torch.zeros(columns.shape, device=columns.device)
            if propose and (blend or count < len(askable)):
                prior, best = self._run_shortlist(propose, examples)[:, askable].topk(
                    min(count, len(askable))
                )
                columns = columns.gather(1, best)
            questions = [
                self.entailment.question(example)._replace(labels=[labels[column] for column in row])
                for example, row in zip(examples, columns.tolist(), strict=True)
            ]
            odds = self.entailment(questions).view_as(prior).lerp(prior.logit(eps=1e-6), blend)
            return odds.new_zeros(len(examples), len(labels)).scatter(1, columns, odds.sigmoid())

        return score

    def read_once(self, example: Example) -> None:
        self.entailment(
            [self.entailment.question(example)._replace(labels=[self.entailment.label("person")])]
        )
        if self.shortlist:
            self.shortlist.read_once(example)

    def prepare_to_predict(self) -> None:
        if self.shortlist:
            self.shortlist.prepare_to_predict()

    def drop_shortlist(self) -> None:
        self.shortlist = None

    def quantisable(self) -> list[torch.nn.Module]:
        backbone = self.entailment.backbone
        own = [backbone.base_model.encoder] if is_packable(backbone) else []
        return own + (self.shortlist.quantisable() if self.shortlist else [])

    def _loss(self, odds: Tensor, ranking: _Ranking) -> Tensor:
        is_true = torch.arange(len(odds), device=odds.device) < ranking.true_count
        loss = ranking_loss(odds.sigmoid(), is_true, self.spec["margin"])
        if ranking.proposed is None:
            return loss
        # Among near misses, ranking within each mention does not make the scores fit one threshold.
        targets = is_true.float().lerp(odds.new_tensor(ranking.proposed), _SHORTLIST_TARGET)
        return loss + functional.binary_cross_entropy_with_logits(odds, targets)

    def _sample(
        self, example: Example, listed: dict[int, float], proposed: dict[int, float], random: Random
    ) -> list[_Ranking]:
        """A row's question, and perhaps one on label dependency."""
        gold = [i for i, value in listed.items() if value >= _TRUE_FROM and self.task.types[i] != OTHER]
        drawn = random.sample(self._askable, min(len(self._askable), len(listed) + _UNIFORM_FALSE))
        uniform = [index for index in drawn if index not in listed]
        near = [index for index in proposed if index not in listed and self.task.types[index] != OTHER]
        true = random.sample(gold, min(len(gold), _MOST_TRUE if self.shortlist else 1))
        false = uniform[:1]
        if self.shortlist:
            # The likeliest half every time, since those are the ones that the threshold has to part.
            sure, rest = near[: _PROPOSED_FALSE // 2], near[_PROPOSED_FALSE // 2 :]
            false = sure + random.sample(rest, min(len(rest), len(sure))) + uniform[:_UNIFORM_FALSE]
        question = self.entailment.question(example)
        scores = [proposed.get(index, 0) for index in true + false] if self.shortlist else None
        asked = [_Ranking(question._replace(labels=self._labels(true + false)), len(true), scores)]
        pairs = [(lower, upper) for lower in gold for upper in gold if self._is_below(lower, upper)]
        if pairs and uniform and self.spec["dependency_weight"]:
            lower, upper, stranger = self._labels([*random.choice(pairs), uniform[-1]])
            implied = question._replace(premise=question.hypothesis(lower), labels=[upper, stranger])
            asked.append(_Ranking(implied, 1))
        return asked

    def _labels(self, indices: list[int]) -> list[list[int]]:
        return [self.entailment.label(self._names[index]) for index in indices]

    def _is_below(self, lower: int, upper: int) -> bool:
        below, above = self.task.types[lower], self.task.types[upper]
        if self.task.ontology != "ufet":
            return above in parents(below)
        return BINS.index(bin_of(below)) > BINS.index(bin_of(above))

    def _run_shortlist(self, propose: Scorer, examples: list[Example]) -> Tensor:
        assert self.shortlist is not None
        with torch.no_grad():
            return propose(to_device(self.shortlist.eval().encode(examples), self.entailment.backbone.device))

    def _proposed(self, examples: list[Example]) -> list[dict[int, float]]:
        """Each training row's shortlist, best first. A row that comes again is not scored again."""
        if self.shortlist is None:
            return [{} for _ in examples]
        if len(self._proposals) > _REMEMBERED_ROWS:
            self._proposals.clear()
        if new := [example for example in examples if example not in self._proposals]:
            scores = self._run_shortlist(self.shortlist.scorer(), new)
            best = scores.topk(min(self.spec["candidates"], scores.shape[1]))
            for example, columns, values in zip(
                new, best.indices.tolist(), best.values.tolist(), strict=True
            ):
                self._proposals[example] = dict(zip(columns, values, strict=True))
        return [self._proposals[example] for example in examples]

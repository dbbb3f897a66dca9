"""What every model offers, and what those that score all types in one pass share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from schemas.errors import UfetError
from schemas.example import Example
from schemas.vocabulary import BINS, FINE, bin_of
from typing_model.models.parts.implications import Implications
from typing_model.models.parts.losses import typing_loss
from typing_model.prediction.label_sets import built_in_ontology, nouns_meaning
from typing_model.run_folder import require_vocabulary
from typing_model.settings import Settings
from typing_model.training.loader import Encode, Inputs, Labels

Scorer = Callable[[Inputs], Tensor]
_NAMES_FITTED = 3000
_TYPES_A_MENTION = 5
_TAUGHT_HEAD_RATE = 5.0


@dataclass(frozen=True)
class Task:
    types: list[str]
    ontology: str = "ufet"
    descriptions: dict[str, str] = field(default_factory=dict)

    def names(self) -> list[str]:
        """The types as words, with a noun for each of an ontology's paths."""
        ontology = built_in_ontology(self.types) if self.ontology != "ufet" else None
        return [nouns_meaning(name, ontology)[0] for name in self.types]


class TypingModel(nn.Module):
    always_answers: ClassVar[bool] = True  # the best type is predicted even when it is under the threshold
    suits_bf16: ClassVar[bool] = True  # for prediction
    has_short_batches: ClassVar[bool] = False  # so that a thread may take one: Ctrl-C has to wait for it
    is_calibrated: ClassVar[bool] = False  # training fits `spec["calibration"]` on the dev rows
    borrowed: frozenset[str] = frozenset()  # weights that the Hub keeps, and that are not stored
    bins: Tensor | None
    encode: Encode  # holds no weights, since loader workers get a copy

    def __init__(self, task: Task, spec: dict[str, Any]) -> None:
        """Build the model with its weights unset. `spec` is saved with it, as JSON."""
        super().__init__()
        self.task, self.spec = task, spec
        bins = torch.tensor([BINS.index(bin_of(name)) for name in task.types])
        self.register_buffer("bins", bins if task.ontology == "ufet" else None, persistent=False)

    @classmethod
    def create(cls, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        """A model ready to train. `sample` has some of its training rows."""
        raise NotImplementedError

    @classmethod
    def continued(cls, start: TypingModel, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        """A model ready to train, with the weights of `start`."""
        require_vocabulary(f"--init {settings.init}", start.task.types, task.types)
        model = cls.create(task, settings, sample)
        try:
            model.load_state_dict(start.state_dict())
        except RuntimeError as error:
            raise UfetError(
                f"--init {settings.init}: a model whose weights do not fit; give the "
                "--model, --backbone, --vectors and --shortlist that it was trained with"
            ) from error
        return model

    def forward(self, inputs: Inputs, labels: Labels) -> Tensor:
        """Each row's loss."""
        raise NotImplementedError

    def scorer(self, names: list[str] | None = None) -> Scorer:
        """A function from inputs to the probabilities of the model's own types, or of any names.

        Names have descriptions after a colon only if the model `judges` them.
        """
        raise NotImplementedError

    def judges(self, names: list[str] | None = None) -> bool:
        """Whether `scorer` says which of these names are true, and not which would be listed."""
        return False

    def first_threshold(self, names: list[str] | None = None) -> float:
        """For `scorer`, until dev rows give a better one."""
        if self.judges(names):
            return 0.15  # a likely type is a better answer than none, so the best lies well under a half
        # On true probabilities, F1 is best near half of its own value.
        return 0.25 if self.is_calibrated else 0.5

    def calibrated(self, logits: Tensor) -> Tensor:
        scale, shift = self.spec.get("calibration", (1.0, 0.0))
        return (logits * scale).add_(shift)

    def prepare_to_train(self, precision: str) -> None:
        """Called once, before the first step."""

    def prepare_to_predict(self) -> None:
        """Called on a model that will be neither trained nor saved."""

    def learning_rate_factor(self, parameter_name: str) -> float:
        return 1.0

    def quantisable(self) -> list[nn.Module]:
        """The parts whose linear layers may run in int8."""
        return []

    def read_once(self, example: Example) -> None:
        """Run every quantisable part on one example."""
        raise NotImplementedError

    def free_names(self) -> list[str]:
        """The names that cost nothing more to score."""
        return []

    def expect_rule_rows_alone(self) -> None:
        """In a user's own list the two finer bins mean nothing, and would deny each other negatives."""
        if self.bins is not None and 2 * len(set(FINE).intersection(self.task.types)) < len(FINE):
            self.bins.clamp_(max=BINS.index("fine"))

    def expect_teacher_rows(self) -> None:
        """Called before training if a stage will have teacher or written rows alone."""

    def drop_shortlist(self) -> None:
        """Score every type from now on, if the model did not already."""


class OnePassModel(TypingModel):
    """A mention becomes one vector, and each type's logit is its product with that type's vector."""

    has_short_batches = True
    positive_weight: ClassVar[float] = 1.0

    def __init__(self, task: Task, spec: dict[str, Any], width: int) -> None:
        super().__init__(task, spec)
        self.types = nn.Linear(width, len(task.types))
        self.implications = Implications(len(task.types), spec.get("implications", []))

    def features(self, inputs: Inputs) -> Tensor:
        raise NotImplementedError

    def embed_names(self, names: list[str]) -> Tensor:
        """A vector for each type name, from its words alone."""
        raise NotImplementedError

    def logits(self, inputs: Inputs) -> Tensor:
        return self._apply_types(self.features(inputs), self.types.weight, self.types.bias)

    def forward(self, inputs: Inputs, labels: Labels) -> Tensor:
        return typing_loss(self.logits(inputs), labels, self.bins, self.positive_weight)

    def scorer(self, names: list[str] | None = None) -> Scorer:
        if names is None:
            return lambda inputs: self.calibrated(self.implications(self.logits(inputs))).sigmoid()
        rows, columns = self._rows_for(names)

        def score(inputs: Inputs) -> Tensor:
            logits = self._apply_types(self.features(inputs), rows[:, :-1], rows[:, -1])
            return self.calibrated(self.implications(logits)[:, columns]).sigmoid()

        return score

    def read_once(self, example: Example) -> None:
        self.features(self.encode([example]))

    def free_names(self) -> list[str]:
        return self.task.names()

    @torch.no_grad()
    def start_types(self, vectors: Tensor, biases: Tensor, sample: Sequence[Example]) -> None:
        """Set the types' weights, with the biases shifted so that a few types pass for each mention."""
        self.types.weight.copy_(vectors)
        self.types.bias.copy_(biases)
        logits = self.eval().logits(self.encode(sample[:32]))
        passing = min(_TYPES_A_MENTION, -(-len(vectors) // 20))
        self.types.bias.sub_(logits.flatten().topk(passing * len(logits)).values[-1])

    @staticmethod
    def _apply_types(features: Tensor, vectors: Tensor, biases: Tensor) -> Tensor:
        # bf16 has too few digits for a logit that is the small difference of a large product and its bias.
        with torch.autocast(features.device.type, enabled=False):
            return nn.functional.linear(features.float(), vectors, biases)

    @torch.no_grad()
    def _rows_for(self, names: list[str]) -> tuple[Tensor, list[int]]:
        """Weights and bias for the known types and then for new names, and each name's row.

        A new name gets what a ridge regression on the known ones gives.
        """
        rows = torch.cat([self.types.weight, self.types.bias[:, None]], dim=1)
        known = self.task.names()
        index = {name: place for place, name in enumerate(known)}
        if new := [name for name in names if name not in index]:
            stride = -(-len(known) // _NAMES_FITTED)
            seen, targets = self.embed_names(known[::stride]), rows[::stride]
            centre, mean_row = seen.mean(0), targets.mean(0)
            gram = (seen - centre).T @ (seen - centre)
            gram.diagonal().add_(0.05 * gram.diagonal().mean() + 1e-6)
            mapping = torch.linalg.solve(gram, (seen - centre).T @ (targets - mean_row))
            rows = torch.cat([rows, (self.embed_names(new) - centre) @ mapping + mean_row])
            index |= {name: len(known) + place for place, name in enumerate(new)}
        return rows, [index[name] for name in names]


class SentenceEncoderModel(OnePassModel):
    """Its type vectors start as the encoder's own vectors for their names."""

    head_rate = 1.0

    def __init__(self, task: Task, spec: dict[str, Any], width: int) -> None:
        super().__init__(task, spec, width)
        self.norm = nn.LayerNorm(width)
        # Starts as nothing, and learns the way from a mention's own meaning to its kinds.
        self.widen = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        for parameter in self.widen[-1].parameters():
            nn.init.zeros_(parameter)

    def started(self, sample: Sequence[Example]) -> Self:
        names = self.eval().embed_names(self.task.names())
        vectors = nn.functional.normalize(names - names.mean(0))
        self.start_types(vectors, torch.zeros(len(vectors)), sample)
        return self

    def mention_state(self, inputs: Inputs) -> Tensor:
        raise NotImplementedError

    def features(self, inputs: Inputs) -> Tensor:
        mention = self.norm(self.mention_state(inputs))
        return mention + self.widen(mention)

    def learning_rate_factor(self, parameter_name: str) -> float:
        if parameter_name == "types.bias":
            return 50.0
        return self.head_rate if parameter_name.startswith(("types.", "norm.", "widen.")) else 1.0

    def expect_teacher_rows(self) -> None:
        """Crowd rows alone are soon overfitted. A teacher's many soft targets are hard to fit at all."""
        self.head_rate = _TAUGHT_HEAD_RATE
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0.0


def mean_rows(table: Tensor, lists: Sequence[Sequence[int]]) -> Tensor:
    """For each list, the mean of those rows of `table`; zeros for an empty one."""
    ids = torch.tensor([i for row in lists for i in row], dtype=torch.long, device=table.device)
    starts = torch.tensor([0, *map(len, lists[:-1])], device=table.device).cumsum(0)
    return nn.functional.embedding_bag(ids, table, starts, mode="mean").float()

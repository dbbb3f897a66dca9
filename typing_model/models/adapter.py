"""`adapter`: a few low-rank weights over a frozen masked language model, which fills in a mention's blank.

A type's vector is the mean of its name's word pieces and is never trained, so any new name has one too.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import batched
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from schemas.errors import UfetError
from schemas.example import Example
from schemas.vocabulary import SHORT_LIST
from typing_model.hardware import to_device
from typing_model.models.interface import Scorer, Task, TypingModel, mean_rows
from typing_model.models.parts import low_rank
from typing_model.models.parts.implications import Implications, count_implications
from typing_model.models.parts.losses import typing_loss
from typing_model.models.parts.pretrained import Pretrained
from typing_model.models.parts.questions import Questions
from typing_model.models.parts.reader import Reader
from typing_model.models.parts.truth import Name, Truth, truth_loss, verdict_matrix
from typing_model.settings import Settings
from typing_model.training.loader import Inputs, Labels

_RANK, _HABIT_RANK = 16, 32
_SEVERAL_PIECES_PENALTY = 2.0
_TRUTH_WEIGHT = 2.0
_STEPS_A_NAME_IS_KEPT = 200  # in training; reading each list anew would cost more than the sentences do
_NAMES_A_BATCH = 256
_RATES = {"head.": 0.2, "type_bias": 16.0, ".pull": 16.0, "habits.1.bias": 16.0}
# The dense layer, the norm and the bias of the language model's head, in RoBERTa and in BERT.
_HEADS = (
    ("lm_head.dense", "lm_head.layer_norm", "lm_head.bias"),
    ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions.bias"),
)


class Adapter(TypingModel):
    has_short_batches = True
    is_calibrated = True
    encode: Questions
    vectors: Tensor
    centre: Tensor
    rarity: Tensor

    def __init__(self, task: Task, spec: dict[str, Any], pretrained: Pretrained | None = None) -> None:
        super().__init__(task, spec)
        if spec["revision"]:
            pretrained = pretrained or Pretrained(spec["backbone"], spec["revision"])
        self.encode = Questions(pretrained.tokenizer if pretrained else spec["tokenizer"])
        self.reader = Reader(spec["config"], self.encode.question_ids(), answers=1)
        if pretrained:
            self.reader.take_pretrained(pretrained.tensors)
        self.reader.requires_grad_(False)
        for layer in self.reader.layers[spec["frozen_layers"] :]:
            low_rank.adapt(layer, spec["rank"])
            layer.pull.requires_grad_(True)
        width, count = spec["config"]["hidden_size"], len(task.types)
        norm = nn.LayerNorm(width, spec["config"]["layer_norm_eps"])
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU(), norm)
        self.type_bias = nn.Parameter(torch.zeros(count))
        # How people's lists differ from a writer's, so that neither unlearns the other.
        self.habits = nn.Sequential(nn.Linear(width, _HABIT_RANK, bias=False), nn.Linear(_HABIT_RANK, count))
        self.implications = Implications(count, spec.get("implications", []))
        self.truth = Truth(width)
        self.register_buffer("rarity", torch.zeros(count))
        self.register_buffer("vectors", None, persistent=False)
        self.register_buffer("centre", None, persistent=False)
        self._names: dict[str, Tensor] = {}
        self._steps = 0
        # The Hub keeps a pinned backbone. One from a folder is stored with the model.
        frozen = [name for name, value in self.named_parameters() if not value.requires_grad]
        self.borrowed = frozenset(frozen if spec["revision"] else ())
        self.register_state_dict_post_hook(_leave_out_borrowed)
        self.register_load_state_dict_pre_hook(_put_back_borrowed)
        self.register_load_state_dict_post_hook(Adapter._set_vectors)

    @classmethod
    def create(cls, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        pretrained = Pretrained(settings.backbone_name).pinned()
        head = pretrained.is_readable and next((h for h in _HEADS if h[2] in pretrained.tensors), None)
        if not head:
            raise UfetError(f"--backbone {pretrained.name}: not a BERT or RoBERTa masked language model")
        depth = pretrained.config["num_hidden_layers"]
        spec = pretrained.describe() | {"rank": _RANK, "frozen_layers": depth // (3 if depth > 12 else 4)}
        model = cls(task, spec | {"implications": count_implications(task.types, sample)}, pretrained)
        model._start(pretrained.tensors, head, sample)
        return model

    @classmethod
    def continued(cls, start: TypingModel, task: Task, settings: Settings, sample: Sequence[Example]) -> Self:
        """The same model, and so the same revision of its backbone."""
        if not isinstance(start, cls) or settings.backbone not in (None, start.spec["backbone"]):
            return super().continued(start, task, settings, sample)
        start.spec.pop("calibration", None)
        if table := count_implications(task.types, sample):
            start.spec["implications"], start.implications = table, Implications(len(task.types), table)
        return start

    @torch.no_grad()
    def _start(
        self, tensors: dict[str, Tensor], head: tuple[str, str, str], sample: Sequence[Example]
    ) -> None:
        """From the language model's own guess, shifted so that about one type is likely for a mention."""
        for module, name in ((self.head[0], head[0]), (self.head[2], head[1])):
            module.load_state_dict({kind: tensors[f"{name}.{kind}"] for kind in ("weight", "bias")})
        for parameter in self.habits[1].parameters():
            parameter.zero_()
        self._set_vectors()
        pieces = self.encode.ids_of(self.task.names())
        penalties = torch.tensor([_SEVERAL_PIECES_PENALTY * (len(name) > 1) for name in pieces])
        self.type_bias.copy_(mean_rows(tensors[head[2]][:, None], pieces)[:, 0] - penalties)
        logits = self._listed(self.features(self.encode(sample[:64])))
        self.type_bias.sub_(logits.flatten().topk(len(logits)).values[-1])
        counts = Counter(name for example in sample for name in example.types)
        shares = torch.tensor([counts[name] / len(sample) for name in self.task.types])
        self.rarity.copy_((shares + 1e-3).log().square())

    def _set_vectors(self, *_: object) -> None:
        vectors = mean_rows(self.reader.words.detach(), self.encode.ids_of(self.task.names()))
        self.centre = vectors.mean(0)  # without it, a logit is the small difference of two large numbers
        self.vectors = vectors - self.centre

    def features(self, inputs: Inputs) -> Tensor:
        return self.head(self.reader(**inputs)[:, 0])

    def forward(self, inputs: Inputs, labels: Labels) -> Tensor:
        features = self.features(inputs)
        losses = typing_loss(self._listed(features, ~labels.by_writer[:, None]), labels, self.bins, 1.0)
        self.age_names()
        entries, verdicts = verdict_matrix(labels.verdicts)
        if not entries:
            return losses
        logits = self.truth(features, self._rows_for(entries))
        return losses + _TRUTH_WEIGHT * truth_loss(logits, verdicts.to(logits.device))

    def scorer(self, names: list[str] | None = None) -> Scorer:
        logits = self.logits_of(names)
        return lambda inputs: logits(inputs).sigmoid()

    def logits_of(self, entries: list[str] | None) -> Callable[[Inputs], Tensor]:
        if entries is None:
            return lambda inputs: self.calibrated(self.implications(self._listed(self.features(inputs))))
        if self.judges(entries):
            rows = self._rows_for(entries)
            return lambda inputs: self.truth(self.features(inputs), rows)
        index = {name: column for column, name in enumerate(self.task.names())}
        new = [name for name in entries if name not in index]
        index |= {name: len(self.task.types) + place for place, name in enumerate(new)}
        columns, vectors = [index[name] for name in entries], self._word_vectors(new)
        bias = self.type_bias.detach().median()

        def logits(inputs: Inputs) -> Tensor:
            features = self.features(inputs)
            others = functional.linear(features, vectors).float() + bias
            return self.calibrated(
                self.implications(torch.cat([self._listed(features), others], 1))[:, columns]
            )

        return logits

    def judges(self, names: list[str] | None = None) -> bool:
        """Only a model that was trained on verdicts does."""
        return names is not None and len(names) <= SHORT_LIST and bool(self.truth.name_bias.weight.any())

    def age_names(self) -> None:
        """Called at each step of training."""
        self._steps += 1
        if self._steps % _STEPS_A_NAME_IS_KEPT == 0:
            self._names.clear()

    def _rows_for(self, entries: list[str]) -> Tensor:
        if not self.training:
            return self._read_names(entries)
        if new := [entry for entry in entries if entry not in self._names]:
            self._names.update(zip(new, self._read_names(new), strict=True))
        return torch.stack([self._names[entry] for entry in entries])

    def _listed(self, features: Tensor, by_people: Tensor | float = 1.0) -> Tensor:
        """The logit that each type would be listed."""
        return (
            functional.linear(features, self.vectors).float()
            + self.type_bias
            + self.habits(features) * by_people
        )

    def _word_vectors(self, texts: Sequence[str]) -> Tensor:
        return (
            mean_rows(self.reader.words, self.encode.ids_of(texts)) - self.centre
            if texts
            else self.vectors[:0]
        )

    @torch.no_grad()
    def _read_names(self, entries: list[str]) -> Tensor:
        """What `Truth` takes. A name is also typed as a mention, which tells what kind of thing it names."""
        found = []
        for names in batched(map(Name.of, entries), _NAMES_A_BATCH, strict=False):
            texts = [
                text for n in names for text in (n.words, n.heads[0], n.description or n.words, *n.heads)
            ]
            words = functional.pad(self._word_vectors(texts), (0, 1)).unflatten(0, (len(names), -1))
            alone = [Example(": ".join(filter(None, name[:2])), 0, len(name.words)) for name in names]
            kinds = self._listed(self.features(to_device(self.encode(alone), words.device)), 0.0).sigmoid()
            shares = functional.normalize(torch.stack([kinds, kinds * self.rarity], 1), p=1, dim=-1)
            summaries = torch.cat([shares @ self.vectors, shares @ self.type_bias[:, None]], -1)
            found.append(torch.cat([words[:, :3], summaries.float(), words[:, 3:]], 1))
        return torch.cat(found)

    def learning_rate_factor(self, parameter_name: str) -> float:
        return next((rate for part, rate in _RATES.items() if part in parameter_name), 1.0)

    def prepare_to_train(self, precision: str) -> None:
        if precision == "bf16" and self.borrowed:  # or each step would convert them again
            for module in self.reader.modules():
                if isinstance(module, nn.Linear):
                    module.bfloat16()

    def prepare_to_predict(self) -> None:
        low_rank.merge(self.reader)

    def quantisable(self) -> list[nn.Module]:
        return [self.reader.layers]

    def read_once(self, example: Example) -> None:
        self.features(self.encode([example]))

    def free_names(self) -> list[str]:
        return self.task.names()


def _leave_out_borrowed(model: Any, state: dict[str, Tensor], prefix: str, _: Any) -> None:
    for name in model.borrowed:
        state.pop(prefix + name, None)


def _put_back_borrowed(model: Any, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    state.update({prefix + name: model.get_parameter(name) for name in model.borrowed})

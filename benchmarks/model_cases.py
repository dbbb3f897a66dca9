"""Loading, training and prediction beside the plain way to do each. Each function gives rows a second."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import pyarrow.dataset
import torch
from tokenizers import Tokenizer
from torch.utils.data import DataLoader

from schemas.example import Example
from schemas.manifest import Manifest
from schemas.tokens import tokenize
from typing_model import Predictor
from typing_model.groups import RowStream, shards_by_group
from typing_model.hardware import choose_device, to_device
from typing_model.models.interface import TypingModel
from typing_model.models.parts import encoder
from typing_model.settings import Settings
from typing_model.store import load_model
from typing_model.training.loader import Labels, StageBatches
from typing_model.training.plan import Stage
from typing_model.training.trainer import Machine, Trainer

LOADED_ROWS = 200_000
LEAST_SECONDS = 5
GPU_BATCH_FACTOR = 16


class Setting(NamedTuple):
    shards: str
    model: str
    device: str | None
    size: int

    def stream(self, group: str, split: str = "train") -> RowStream:
        return RowStream(self.shards, shards_by_group(Manifest.read(self.shards), split)[group], seed=0)

    @property
    def batch_size(self) -> int:
        return self.size * (GPU_BATCH_FACTOR if choose_device(self.device).type == "cuda" else 1)


def rate_of(steps: Iterable[Any], rows: int, cycle: int = 1) -> float:
    """The first step warms up. The clock stops after a whole number of cycles."""
    began, done = 0.0, 0
    for done, _ in enumerate(steps):
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        began = began or time.perf_counter()
        if done % cycle == 0 and time.perf_counter() - began > LEAST_SECONDS:
            break
    return done * rows / (time.perf_counter() - began)


def load(setting: Setting) -> float:
    """On one core, from the files to padded batches."""
    torch.set_num_threads(1)
    model, streams = load_model(setting.model)[0], {"head_word": setting.stream("head_word")}
    stage = Stage("main", LOADED_ROWS // setting.size, {"head_word": setting.size})
    began = time.perf_counter()
    steps = sum(1 for _ in StageBatches(stage, streams, {}, model.task.types, model.encode).from_step(0))
    return steps * setting.size / (time.perf_counter() - began)


def load_peer(setting: Setting) -> float:
    """With the rows already in memory: tokenise each batch, pad it, and look up its types."""
    torch.set_num_threads(1)
    model = load_model(setting.model)[0]
    table = pyarrow.dataset.dataset(f"{setting.shards}/shards/source=head_word/split=train")
    rows = table.head(LOADED_ROWS // 10, columns=["text", "types"]).to_pylist()
    columns = {name: column for column, name in enumerate(model.task.types)}
    subwords = Tokenizer.from_str(model.spec["tokenizer"]) if "tokenizer" in model.spec else None

    def ids_of(text: str) -> list[int]:
        return (
            subwords.encode(text).ids if subwords else [model.spec["words"].get(w, 0) for w in tokenize(text)]
        )

    def collate(batch: list[dict[str, Any]]) -> Any:
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids_of(row["text"])) for row in batch], True)
        return ids, [[columns[name] for name in row["types"]] for row in batch]

    return rate_of(DataLoader(rows, setting.size, shuffle=True, collate_fn=collate), setting.size)


def train(setting: Setting) -> float:
    model, header, _ = load_model(setting.model)
    stage, machine = (
        Stage("main", 10_000, {"crowd": setting.batch_size}),
        Machine.start(setting.device, "auto", None),
    )
    trainer = Trainer(model, Settings(header.model), [stage], {"crowd": setting.stream("crowd")}, machine)
    # Batches are sorted by length within rounds, so less than a round would be a biased sample.
    return rate_of(islice(trainer.steps(), 15, None), stage.batch_size, cycle=16)


def plain_model(setting: Setting) -> TypingModel:
    """The same weights through transformers' own forward pass, with a text pair for each of LITE's labels."""
    encoder.PACKABLE.clear()
    model = load_model(setting.model)[0].to(choose_device(setting.device))
    model.spec["shared"] = False
    return model


def train_peer(setting: Setting) -> float:
    model, device, size = plain_model(setting).train(), choose_device(setting.device), setting.batch_size
    optimiser = torch.optim.AdamW(parameter for parameter in model.parameters() if parameter.requires_grad)
    columns = {name: column for column, name in enumerate(model.task.types)}

    def step(batch: Sequence[Example]) -> None:
        listed = torch.tensor([(row, columns[name]) for row, e in enumerate(batch) for name in e.types]).T
        labels = Labels(*listed, torch.ones(listed.shape[1]), *torch.zeros(3, len(batch), dtype=torch.bool))
        model(
            to_device(model.encode(batch), device), Labels(**to_device(labels._asdict(), device))
        ).mean().backward()
        optimiser.step()
        optimiser.zero_grad()

    rows = setting.stream("crowd").sample(LOADED_ROWS)
    return rate_of(map(step, DataLoader(rows, size, collate_fn=list, drop_last=True)), size)


def _prediction_rate(setting: Setting, score: Callable[[Sequence[Example]], object]) -> float:
    rows = setting.stream("crowd", "dev").sample(LOADED_ROWS)
    calls = [
        rows[start : start + setting.size] for start in range(0, len(rows) - setting.size + 1, setting.size)
    ]
    return rate_of(map(score, [rows[:8], *calls]), setting.size)


def predict(setting: Setting) -> float:
    return _prediction_rate(setting, Predictor.load(setting.model, setting.device).predict)


def predict_peer(setting: Setting) -> float:
    model, device = plain_model(setting), choose_device(setting.device)
    scorer = model.scorer()

    @torch.inference_mode()
    def score(rows: Sequence[Example]) -> None:
        for start in range(0, len(rows), 32):
            (scorer(to_device(model.encode(rows[start : start + 32]), device)) > 0.5).nonzero().tolist()

    return _prediction_rate(setting, score)

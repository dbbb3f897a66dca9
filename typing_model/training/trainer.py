"""The training loop, the same for every model. It yields each step; saving and logging stand outside it."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import torch
from torch import Tensor, distributed, nn

from schemas.errors import UfetError
from typing_model.groups import RowStream
from typing_model.hardware import autocast, choose_device, has_bf16, to_device
from typing_model.models.interface import TypingModel
from typing_model.settings import Settings
from typing_model.training.loader import Batch, Labels, StageBatches
from typing_model.training.plan import RULE_GROUPS, WHOLE_GROUPS, Stage

_WARM_UP_SHARE = 0.06
_WEIGHT_DECAY = 0.01
_GRADIENT_NORM = 1.0
_GPU_WORKERS = 2
_OPTIMISER = "optimiser."


@dataclass(frozen=True)
class Machine:
    """This process's device, and its place among those that `torchrun` started."""

    device: torch.device
    precision: str
    workers: int
    rank: int = 0
    processes: int = 1

    @classmethod
    def start(cls, device: str | None, precision: str, workers: int | None) -> Machine:
        chosen = choose_device(device)
        processes = int(os.environ.get("WORLD_SIZE", 1))
        if processes > 1:
            if chosen.type == "cuda":
                chosen = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
                torch.cuda.set_device(chosen)
            # The others wait while the first process evaluates and saves.
            backend = "nccl" if chosen.type == "cuda" else "gloo"
            distributed.init_process_group(backend, timeout=timedelta(hours=6))
        if precision == "auto":
            precision = "bf16" if has_bf16(chosen) else "fp32"
        if workers is None:
            workers = _GPU_WORKERS if chosen.type == "cuda" else 0
        return cls(chosen, precision, workers, distributed.get_rank() if processes > 1 else 0, processes)

    def wait_for_all(self) -> None:
        if self.processes > 1:
            distributed.barrier()

    def say(self, line: str) -> None:
        if self.rank == 0:
            print(line, file=sys.stderr)

    def close(self) -> None:
        if self.processes > 1:
            distributed.destroy_process_group()


@dataclass(frozen=True)
class StepResult:
    step: int  # steps done, over all stages
    stage: Stage
    loss: Tensor  # left on the device: reading it would make a GPU wait


def schedule(step: int, steps: int) -> float:
    """The share of the learning rate at a step of a stage: up in a straight line, then down."""
    warm_up = max(1, round(steps * _WARM_UP_SHARE))
    return min((step + 1) / warm_up, (steps - step) / max(1, steps - warm_up))


class Trainer:
    def __init__(
        self,
        model: TypingModel,
        settings: Settings,
        stages: list[Stage],
        streams: dict[str, RowStream],
        machine: Machine,
    ) -> None:
        if any(stage.batch_size < machine.processes for stage in stages):
            raise UfetError(f"--batch-size: a step needs a row for each of the {machine.processes} processes")
        if set(streams) <= set(RULE_GROUPS):
            model.expect_rule_rows_alone()
        if any(set(stage.draws) <= set(WHOLE_GROUPS) for stage in stages):
            model.expect_teacher_rows()
        model.prepare_to_train(machine.precision)
        self.model = model.to(machine.device)
        self.settings, self.stages, self.streams, self.machine = settings, stages, streams, machine
        self.parameters = {name: value for name, value in model.named_parameters() if value.requires_grad}
        by_factor: dict[float, list[Tensor]] = {}
        for name, parameter in self.parameters.items():
            by_factor.setdefault(model.learning_rate_factor(name), []).append(parameter)
        groups = [{"params": parameters, "factor": factor} for factor, parameters in by_factor.items()]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
        self.parallel: nn.Module = model
        if machine.processes > 1:
            self.parallel = nn.parallel.DistributedDataParallel(
                model, broadcast_buffers=False, find_unused_parameters=True
            )

    def steps(self, done: int = 0) -> Iterator[StepResult]:
        """Train from step `done` to the end of the plan."""
        first, machine = 0, self.machine
        used: Counter[str] = Counter()
        for stage in self.stages:
            batches = StageBatches(
                *(stage, self.streams, dict(used), self.model.task.types, self.model.encode),
                seed=self.settings.seed,
                rank=machine.rank,
                processes=machine.processes,
            )
            if (start := max(0, done - first)) < stage.steps:
                loaded = batches.from_step(start, machine.workers, pin_memory=machine.device.type == "cuda")
                for step, batch in enumerate(loaded, start):
                    # Seeded anew at each step, so that a checkpoint needs no generator's state.
                    entropy = np.random.SeedSequence([self.settings.seed, first + step, machine.rank])
                    torch.manual_seed(int(entropy.generate_state(1)[0]))
                    loss = self._step(batch, stage, stage.rate_share * schedule(step, stage.steps))
                    yield StepResult(first + step + 1, stage, loss)
            first += stage.steps
            used.update({group: rows * stage.steps for group, rows in stage.draws.items()})

    def _step(self, batch: Batch, stage: Stage, rate_share: float) -> Tensor:
        device, defaults = self.machine.device, self.settings.defaults
        for group in self.optimiser.param_groups:
            group["lr"] = (
                (self.settings.learning_rate or defaults.learning_rate) * rate_share * group["factor"]
            )
        labels = Labels(**to_device(batch.labels._asdict(), device))
        self.model.train()
        with autocast(device, self.machine.precision):
            losses = self.parallel(to_device(batch.inputs, device), labels)
        if "crowd" in stage.draws:
            losses = losses * torch.where(labels.by_rule, defaults.rule_loss_weight, 1.0)
        # Gradients are averaged over the processes, whose shares of a batch may differ by a row.
        loss = losses.sum() * self.machine.processes / stage.batch_size
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters.values(), _GRADIENT_NORM)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return loss.detach()

    def optimiser_state(self) -> dict[str, Tensor]:
        return {
            f"{_OPTIMISER}{key}.{name}": value.cpu()
            for name, parameter in self.parameters.items()
            for key, value in self.optimiser.state.get(parameter, {}).items()
        }

    def restore_optimiser(self, tensors: dict[str, Tensor]) -> None:
        for stored, value in tensors.items():
            key, _, name = stored.removeprefix(_OPTIMISER).partition(".")
            self.optimiser.state[self.parameters[name]][key] = value.to(self.machine.device, copy=True)

"""How many steps to train, and how many rows of each group go into a step."""

import math
from dataclasses import dataclass, replace

from schemas.errors import UfetError
from typing_model.settings import Settings

RULE_GROUPS = ("head_word", "linking", "knowledge")
WHOLE_GROUPS = ("teacher", "written")  # a model gave each of their rows all its types
_CPU_PASSES = 5  # over a small corpus; a large one reaches the model's limit on rows first
_PRETRAIN_BATCH_FACTOR = 2
_LEAST_STEPS = 1000  # batches grow only while a stage keeps this many
_MOST_SCALED = 9  # past three times its own rate, a pretrained model is apt to diverge


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int
    draws: dict[str, int]  # rows a step from each group
    rate_share: float = 1.0  # of the learning rate

    @property
    def batch_size(self) -> int:
        return sum(self.draws.values())


def make_plan(settings: Settings, sizes: dict[str, int], on_gpu: bool, processes: int = 1) -> list[Stage]:
    """An optional stage on distant rows alone, then the main one. `sizes` has each group's rows."""
    defaults = settings.defaults
    batch_size = settings.batch_size or (on_gpu and defaults.gpu_batch_size) or defaults.batch_size
    sizes = {group: rows for group, rows in sizes.items() if settings.weights.get(group) != 0}
    if not sizes:
        raise UfetError("no training rows: the build has none, or --without and --weight leave them all out")
    pretraining = _pretraining(settings, sizes, batch_size, on_gpu)
    stages = [pretraining] if pretraining else []
    if "crowd" in sizes or not pretraining or settings.epochs is not None:
        taught = pretraining is not None and _is_taught(pretraining.draws)
        stages = [*stages, _main_stage(settings, sizes, batch_size, on_gpu, taught)]
    if settings.max_steps is not None:
        first = settings.max_steps * sum(s.steps for s in stages[:-1]) // sum(s.steps for s in stages)
        shares = [first, settings.max_steps - first][-len(stages) :]
        stages = [replace(stage, steps=steps) for stage, steps in zip(stages, shares, strict=True)]
    elif settings.batch_size is None:
        most = processes * (defaults.gpu_widening if on_gpu else 1)
        stages = [
            _widened(stage, most, sizes, scales_rate=settings.learning_rate is None) for stage in stages
        ]
    return [stage for stage in stages if stage.steps]


def _widened(stage: Stage, most: int, sizes: dict[str, int], scales_rate: bool) -> Stage:
    """The same rows in fewer, larger steps. Adam's best rate grows with the square root of the batch."""
    times = max(1, min(most, stage.steps // _LEAST_STEPS))
    draws = {group: min(rows * times, sizes[group]) for group, rows in stage.draws.items()}
    rate_share = stage.rate_share * (min(times, _MOST_SCALED) ** 0.5 if scales_rate else 1)
    return Stage(stage.name, math.ceil(stage.steps / times), draws, rate_share)


def _draws(weights: dict[str, float], sizes: dict[str, int], batch_size: int) -> dict[str, int]:
    """A tiny group gives each of its rows at most once a step."""
    used = {group: weight for group, weight in weights.items() if weight and group in sizes}
    return {group: min(sizes[group], max(1, round(batch_size * weight))) for group, weight in used.items()}


def _distant_weights(settings: Settings, sizes: dict[str, int]) -> dict[str, float]:
    """Written rows, and a teacher's for a model that takes them, each at the same pace; else rule rows."""
    takes_teacher = settings.defaults.cpu_teacher_rows or "teacher" in settings.weights
    rules = {group: 1 for group in RULE_GROUPS if group in sizes}
    whole = {group: sizes[group] for group in WHOLE_GROUPS if group in sizes}
    if not takes_teacher and sum(sizes[group] for group in rules) > sizes.get("teacher", 0):
        whole.pop("teacher", None)
    weights = {group: share * settings.weights.get(group, 1) for group, share in (whole or rules).items()}
    return {group: weight / sum(weights.values()) for group, weight in weights.items()}


def _is_taught(draws: dict[str, int]) -> bool:
    return not draws.keys().isdisjoint(WHOLE_GROUPS)


def _pretraining(settings: Settings, sizes: dict[str, int], batch_size: int, on_gpu: bool) -> Stage | None:
    draws = _draws(_distant_weights(settings, sizes), sizes, batch_size * _PRETRAIN_BATCH_FACTOR)
    defaults, rows = settings.defaults, settings.pretrain_rows
    if rows is None:
        taught = _is_taught(draws)
        if not taught and "crowd" not in sizes:
            return None  # rule rows are all there is, so they get the main stage's larger amount
        limit = defaults.cpu_teacher_rows if taught else defaults.cpu_rule_rows
        whole = round(sum(sizes[group] for group in draws) * (defaults.teacher_passes if taught else 1))
        rows = min(whole, defaults.gpu_rows if on_gpu and limit else limit)
    return Stage("pretraining", math.ceil(rows / sum(draws.values())), draws) if rows and draws else None


def _main_stage(
    settings: Settings, sizes: dict[str, int], batch_size: int, on_gpu: bool, taught: bool
) -> Stage:
    defaults = settings.defaults
    weights = defaults.weights | settings.weights
    is_mostly_taught = sum(sizes.get(group, 0) for group in WHOLE_GROUPS) > sum(
        sizes.get(g, 0) for g in weights
    )
    if ("crowd" not in sizes and (defaults.crowd_epochs or is_mostly_taught)) or not weights.keys() & sizes:
        weights = _distant_weights(settings, sizes)
    draws = _draws(weights, sizes, batch_size)
    if "crowd" in draws and defaults.crowd_epochs:
        leader, passes = "crowd", (taught and defaults.crowd_epochs_after_teacher) or defaults.crowd_epochs
    else:
        leader = max(draws, key=lambda group: sizes[group] / draws[group])
        passes = max(1, _CPU_PASSES * min(1, defaults.cpu_rows / sizes[leader]))
        if leader == "crowd":
            passes *= 6  # a model trained from scratch on few rows alone
    rows = sizes[leader] * (passes if settings.epochs is None else settings.epochs)
    if settings.epochs is None:
        limit = defaults.gpu_rows if on_gpu else defaults.cpu_rows
        rows = min(rows, limit * draws[leader] / max(batch_size, draws[leader]))
    rate_share = defaults.rate_after_teacher if taught and leader == "crowd" else 1.0
    return Stage("main", math.ceil(rows / draws[leader]), draws, rate_share)


def describe(stages: list[Stage], sizes: dict[str, int]) -> list[str]:
    """A line for each stage, with the share of each group's rows that it will see."""

    def share(stage: Stage, group: str) -> str:
        passes = stage.steps * stage.draws[group] / sizes[group]
        amount = f"{passes:.1f} passes over" if passes >= 1 else f"{passes:.1%} of"
        return f"{stage.draws[group]} {group} ({amount} {sizes[group]:,} rows)"

    return [
        f"{stage.name}: {stage.steps:,} steps of {', '.join(share(stage, group) for group in stage.draws)}"
        for stage in stages
    ]

"""A training run from end to end: plan it, resume it, and keep its best and last models."""

import math
import sys
import time
from collections import Counter
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any

import orjson
import torch
from tensorboardX import SummaryWriter
from tqdm import tqdm

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.manifest import Manifest
from typing_model import run_folder
from typing_model.evaluation import judging, metrics
from typing_model.groups import RowStream, shards_by_group
from typing_model.locate import model_file
from typing_model.models.interface import Task, TypingModel
from typing_model.prediction.predictor import Predictor
from typing_model.run_folder import BEST, LAST, METRICS, TENSORBOARD
from typing_model.settings import GROUPS, Settings
from typing_model.store import DEFAULT_THRESHOLD, Header, load_model, model_class, save_model
from typing_model.training.calibration import calibrate
from typing_model.training.plan import Stage, describe, make_plan
from typing_model.training.trainer import Machine, Trainer

_DEV_ROWS = 10_000
_SAMPLE_ROWS = 100_000
_MOST_EVALUATIONS, _MOST_LOSS_LINES = 20, 100
_ROWS_TRAINED_A_DEV_ROW = 16  # between evaluations, which then take under a tenth of the time


def train(
    shards: str,
    out: str,
    settings: Settings,
    *,
    device: str | None = None,
    precision: str = "auto",
    workers: int | None = None,
    checkpoint_seconds: float = 300,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Train into the folder `out`, or resume there. Returns what its training.json records."""
    if unused := settings.unused_options():
        raise UfetError(f"--{unused[0].replace('_', '-')} does not apply to --model {settings.model}")
    manifest = Manifest.read(shards)
    groups = shards_by_group(manifest, "train", settings.without)
    sizes = {group: sum(shard.rows for shard in members) for group, members in groups.items()}
    machine = Machine.start(device, precision, workers)
    stages = make_plan(settings, sizes, on_gpu=machine.device.type != "cpu")
    record = _describe_run(manifest, settings, stages)
    earlier = run_folder.read_record(out) or {}
    same_run = not overwrite and earlier.get("fingerprint") == record["fingerprint"]
    up_to_date = same_run and earlier["finished"] and files.exists(f"{out}/{BEST}")
    resuming = same_run and files.exists(f"{out}/{LAST}") and not earlier["finished"]
    if earlier and not overwrite and any(files.exists(f"{out}/{name}") for name in (BEST, LAST)):
        advice = "; choose another --out, or replace its model with --overwrite"
        run_folder.require_vocabulary(out, earlier["types"], manifest.types, advice)
    machine.wait_for_all()  # so that every process has seen the folder as it was

    def say(line: str) -> None:
        if machine.rank == 0:
            print(line, file=sys.stderr)

    if up_to_date:
        say(f"{out} is up to date")
        machine.stop()
        return earlier
    amount = "as asked" if (settings.epochs, settings.max_steps) != (None, None) else "by default"
    say(f"Training {settings.model} on {machine.device} in {machine.precision}; {amount} on this device:")
    say("\n".join(f"  {line}" for line in describe(stages, sizes)) or "  no steps")
    streams = {
        group: RowStream(
            shards,
            groups[group],
            settings.seed * len(GROUPS) + GROUPS.index(group),
            settings.defaults.reads_once,
        )
        for group in ({group for stage in stages for group in stage.draws} or groups)
    }
    dev_shards = shards_by_group(manifest, "dev").get("crowd")
    dev = RowStream(shards, dev_shards, seed=0).sample(_DEV_ROWS) if dev_shards else []
    if not dev:
        say(f"No labelled dev rows: the last model is kept, with the fixed threshold {DEFAULT_THRESHOLD}")

    if resuming:
        model, header, optimiser_state = load_model(f"{out}/{LAST}")
        say(f"Resuming after step {header.progress['step']:,}")
    else:
        model, header = _new_model(Task(manifest.types, manifest.ontology), settings, streams)
        optimiser_state = {}
    trainer = Trainer(model, settings, stages, streams, machine)
    trainer.restore_optimiser(optimiser_state)
    del optimiser_state
    if machine.rank == 0:
        # The checkpoint goes first: beside the new record it would pass for this run's.
        if not resuming:
            files.remove(f"{out}/{LAST}")
        run_folder.write_record(out, record)
        run_folder.remove_unfinished_files(out)
        with closing(_Keeper(out, trainer, header, dev)) as keeper:
            record |= {"finished": True, "best": keeper.run(checkpoint_seconds)}
        run_folder.write_record(out, record)
        keeper.save_last(with_optimiser=False)
    else:
        for _ in trainer.steps(header.progress["step"]):
            pass
    machine.wait_for_all()
    machine.stop()
    return record


def _describe_run(manifest: Manifest, settings: Settings, stages: list[Stage]) -> dict[str, Any]:
    taught = any("teacher" in stage.draws for stage in stages)
    models = [model_file(folder) for folder in (settings.init, settings.shortlist) if folder]
    decisive = {
        "settings": asdict(settings) | {"defaults": asdict(settings.defaults)},
        "stages": [asdict(stage) for stage in stages],
        "build": [manifest.fingerprint, manifest.types, manifest.teacher if taught else None],
        "shards": [asdict(shard) for shard in manifest.shards if taught or shard.source != "teacher"],
        "files": [run_folder.file_fingerprint(path) for path in [*models, settings.vectors] if path],
    }
    return {
        "fingerprint": run_folder.fingerprint_of(decisive),
        "finished": False,
        "best": None,
        "settings": asdict(settings),
        "stages": decisive["stages"],
        "types": manifest.types,
    }


def _new_model(task: Task, settings: Settings, streams: dict[str, RowStream]) -> tuple[TypingModel, Header]:
    torch.manual_seed(settings.seed)
    labelled = [
        e for group in ("crowd", "written") if group in streams for e in streams[group].sample(_SAMPLE_ROWS)
    ]
    sample = labelled or [replace(example, types=()) for example in streams[min(streams)].sample(64)]
    seen = Counter(name for example in labelled for name in example.types)
    model = model_class(settings.model).create(task, settings, sample)
    if settings.init:
        start, start_header, _ = load_model(settings.init)
        run_folder.require_vocabulary(f"--init {settings.init}", start_header.types, task.types)
        try:
            model.load_state_dict(start.state_dict())
        except RuntimeError as error:
            raise UfetError(
                f"--init {settings.init}: a {start_header.model} model whose weights do not fit; give the "
                "--model, --backbone, --vectors and --shortlist that it was trained with"
            ) from error
        seen = Counter(start_header.seen) | seen
    progress: dict[str, Any] = {"step": 0, "best": None, "history": []}
    return model, Header(
        settings.model, task.types, task.ontology, model.spec, seen=dict(seen), progress=progress
    )


class _Keeper:
    """Watches the steps of the first process: logs them, evaluates, and saves."""

    def __init__(self, out: str, trainer: Trainer, header: Header, dev: list[Example]) -> None:
        self.out, self.trainer, self.header, self.dev = out, trainer, header, dev
        self.progress = header.progress
        self.board = None
        if files.is_local(out):
            folder = f"{files.absolute(out)}/{TENSORBOARD}"
            self.board = SummaryWriter(folder, purge_step=self.progress["step"] + 1, flush_secs=10)

    def run(self, checkpoint_seconds: float) -> dict[str, Any]:
        """Train to the end. Returns the best model's step and dev scores."""
        stages = self.trainer.stages
        total = sum(stage.steps for stage in stages)
        evaluated = self._evaluation_steps(stages, total)
        saved_at, losses = time.monotonic(), []
        with tqdm(total=total, initial=self.progress["step"], unit="step", disable=None) as bar:
            for result in self.trainer.steps(self.progress["step"]):
                self.progress["step"] = result.step
                losses.append(result.loss)
                bar.update()
                if result.step % max(1, total // _MOST_LOSS_LINES) == 0 or result.step == total:
                    loss = torch.stack(losses).mean().item()
                    losses.clear()
                    if not math.isfinite(loss):
                        raise UfetError(f"the loss is {loss} at step {result.step}; lower --learning-rate")
                    self._log({"stage": result.stage.name, "loss": loss})
                    bar.set_postfix(loss=f"{loss:.2f}")
                if result.step in evaluated:
                    self._evaluate()
                if time.monotonic() - saved_at >= checkpoint_seconds:
                    self.save_last(with_optimiser=True)
                    saved_at = time.monotonic()
        self._evaluate()
        return self.progress["best"]

    def save_last(self, with_optimiser: bool) -> None:
        state = self.trainer.optimiser_state() if with_optimiser else None
        save_model(f"{self.out}/{LAST}", self.trainer.model, self.header, state)

    def close(self) -> None:
        if self.board:
            self.board.close()

    def _evaluation_steps(self, stages: list[Stage], total: int) -> set[int]:
        """Evenly spaced steps of the last stage, short of its end."""
        if not stages or not self.dev:
            return set()
        last = stages[-1]
        affordable = last.steps * last.batch_size // (_ROWS_TRAINED_A_DEV_ROW * len(self.dev))
        count = min(_MOST_EVALUATIONS, affordable, last.steps // 50)
        return {total - last.steps * part // count for part in range(1, count)}

    def _evaluate(self) -> None:
        """Choose a threshold on the dev rows, and keep the model if it is the best so far."""
        model, machine = self.trainer.model.eval(), self.trainer.machine
        scores: dict[str, float] = {}
        if self.dev:
            model.spec.pop("calibration", None)
            predictor = Predictor(model, self.header, machine.device, machine.precision)
            judged = judging.judge(predictor, predictor.scored(self.dev))
            if model.is_calibrated:
                model.spec["calibration"], judged = calibrate(judged, predictor.types)
            predictor.threshold = self.header.threshold = judging.tune_threshold(predictor, judged)
            scores = metrics.macro_scores(judging.outcomes_of(predictor, judged))
            self._log({f"dev_{name}": value for name, value in scores.items()})
            tqdm.write(f"step {self.progress['step']:,}: dev F1 {scores['f1']:.1%}", file=sys.stderr)
        best = self.progress["best"]
        if best is None or scores["f1"] >= best["f1"]:
            self.progress["best"] = {
                "step": self.progress["step"],
                "threshold": self.header.threshold,
                **scores,
            }
            save_model(
                f"{self.out}/{BEST}", model, replace(self.header, progress={}), halved=bool(model.borrowed)
            )

    def _log(self, values: dict[str, Any]) -> None:
        step, history = self.progress["step"], self.progress["history"]
        history.append({"step": step, **values})
        with files.write_atomically(f"{self.out}/{METRICS}") as stream:
            stream.writelines(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in history)
        for name, value in values.items():
            if self.board and isinstance(value, float):
                self.board.add_scalar(name, value, step)

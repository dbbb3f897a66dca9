"""What happens between steps: logging, evaluation on the dev rows, and saving."""

import math
import sys
import time
from dataclasses import replace
from typing import Any

import orjson
import torch
from tensorboardX import SummaryWriter
from tqdm import tqdm

from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.lock import Confirm
from typing_model.evaluation import judging, metrics
from typing_model.prediction.predictor import Predictor
from typing_model.run_folder import BEST, LAST, METRICS, TENSORBOARD
from typing_model.store import Header, save_model
from typing_model.training.calibration import calibrate
from typing_model.training.plan import Stage
from typing_model.training.trainer import Trainer

_MOST_EVALUATIONS, _MOST_LOSS_LINES = 20, 100
_SECONDS_BEFORE_AN_ESTIMATE = 60  # for a log, which has no progress bar
_ROWS_TRAINED_A_DEV_ROW = 16  # between evaluations, which then take under a tenth of the time


class Keeper:
    """Watches the steps of the first process: logs them, evaluates, and saves."""

    def __init__(
        self, out: str, trainer: Trainer, header: Header, dev: list[Example], confirm: Confirm
    ) -> None:
        self.out, self.trainer, self.header, self.dev = out, trainer, header, dev
        self.progress, self.confirm = header.progress, confirm
        if not dev:
            trainer.machine.say(
                f"No labelled dev rows: the last model is kept, with the threshold {header.threshold:.2g}"
            )
        self.board = None
        if files.is_local(out):
            folder = f"{files.absolute(out)}/{TENSORBOARD}"
            self.board = SummaryWriter(folder, purge_step=self.progress["step"] + 1, flush_secs=10)

    def run(self, checkpoint_seconds: float) -> dict[str, Any]:
        """Train to the end. Returns the best model's step and dev scores."""
        stages = self.trainer.stages
        total = sum(stage.steps for stage in stages)
        evaluated = self._evaluation_steps(stages, total)
        began = saved_at = time.monotonic()
        first, losses, is_estimated = self.progress["step"], [], False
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
                if not is_estimated and (spent := time.monotonic() - began) > _SECONDS_BEFORE_AN_ESTIMATE:
                    minutes = spent * (total - result.step) / (result.step - first) / 60
                    tqdm.write(f"About {math.ceil(minutes):,} more minutes at this pace", file=sys.stderr)
                    is_estimated = True
                if result.step in evaluated:
                    self._evaluate()
                if time.monotonic() - saved_at >= checkpoint_seconds:
                    self.save_last(with_optimiser=True)
                    saved_at = time.monotonic()
        self._evaluate()
        return self.progress["best"]

    def save_last(self, with_optimiser: bool) -> None:
        self.confirm()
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
            self.confirm()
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

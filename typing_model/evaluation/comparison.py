"""Several runs on the same mentions: their mean and spread, and whether a difference is more than chance."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

import numpy as np

from typing_model.evaluation.metrics import FIRST_TYPE, Outcome, Tally
from typing_model.evaluation.names import systems_of

RESAMPLES = 10_000
_CONFIDENCE = 0.95
_WEIGHTS_AT_ONCE = 1 << 22
_AVERAGED = ("precision", "recall", "f1", "mrr", "accuracy", "micro_f1", FIRST_TYPE)
_COMPARED = ("f1", "micro_f1", "accuracy", FIRST_TYPE)


def compare(reports: dict[str, dict[str, Any]], outcomes: Mapping[str, Sequence[Outcome]]) -> dict[str, Any]:
    """One run's report as it is; for several, the reports with each system set against the first."""
    if len(reports) == 1:
        return next(iter(reports.values()))
    shared = [name for name in _AVERAGED if all(name in report for report in reports.values())]

    def spread(runs: list[str]) -> dict[str, Any]:
        values = {name: [reports[run][name] for run in runs] for name in shared}
        return {
            "mean": {name: fmean(each) for name, each in values.items()},
            "sd": {name: stdev(each) for name, each in values.items()} if len(runs) > 1 else None,
        }

    systems = systems_of(list(reports))
    tallies = {system: [Tally.of(outcomes[run]) for run in runs] for system, runs in systems.items()}
    baseline, *others = systems
    return {
        "runs": reports,
        **spread(list(reports)),
        "systems": {system: {"runs": runs, **spread(runs)} for system, runs in systems.items()},
        "comparisons": [
            {"system": system, "baseline": baseline, "metric": name, **figures}
            for system in others
            for name, figures in paired_bootstrap(tallies[system], tallies[baseline]).items()
            if name in shared
        ],
    }


def paired_bootstrap(system: Sequence[Tally], baseline: Sequence[Tally]) -> dict[str, dict[str, Any]]:
    """For each metric, how far the system's mean lies above the baseline's, with interval and p-value.

    A resample draws one set of mentions for both. It also draws each side's runs, since a difference
    that another seed would undo is no difference.
    """
    random = np.random.default_rng(0)
    # Mentions that fared alike in every run are one draw with a count, so large files cost little more.
    alike, counts = np.unique(np.concatenate([*system, *baseline]), axis=1, return_counts=True)
    runs = [Tally(*rows) for rows in np.split(alike, len(system) + len(baseline))]
    sides = [(1, runs[: len(system)]), (-1, runs[len(system) :])]

    def draw(frequencies: np.ndarray, size: int) -> np.ndarray:
        return random.multinomial(frequencies.sum(), frequencies / frequencies.sum(), size).astype(float)

    def differences(weights: np.ndarray, draws_runs: bool) -> np.ndarray:
        total = np.zeros((len(_COMPARED), len(weights)))
        for sign, side in sides:
            once = np.ones(len(side), int)
            shares = (draw(once, len(weights)).T if draws_runs else once) / len(side)
            for share, run in zip(shares, side, strict=True):
                figures = run.figures(weights)
                total += sign * share * np.array([figures[name] for name in _COMPARED])
        return total.round(12)  # so that equal runs tie

    step = max(1, _WEIGHTS_AT_ONCE // len(counts))
    sizes = [min(step, RESAMPLES - start) for start in range(0, RESAMPLES, step)]
    drawn = np.hstack([differences(draw(counts, size), draws_runs=True) for size in sizes])
    observed = differences(counts[None], draws_runs=False)[:, 0]
    tail = (1 - _CONFIDENCE) / 2
    return {
        name: {
            "difference": float(difference),
            "interval": np.quantile(row, [tail, 1 - tail]).tolist(),
            "p_value": min(1.0, 2 * (1 + int(min((row <= 0).sum(), (row >= 0).sum()))) / (1 + RESAMPLES)),
        }
        for name, difference, row in zip(_COMPARED, observed, drawn, strict=True)
    }

"""An evaluation as one page, with plots and the worst errors."""

from typing import Any

from schemas import outputs, pages
from typing_model.evaluation import tables
from typing_model.evaluation.result import Result

PAGE = outputs.Kind("evaluation page", pages.html("evaluate"))
_CURVE_POINTS = 100
_ERRORS_SHOWN = 30


def write_page(output: outputs.Output, report: dict[str, Any], results: dict[str, Result]) -> None:
    runs = [_run(name, result, report.get("runs", {}).get(name, report)) for name, result in results.items()]
    comparisons = tables.comparison_tables(report)
    pages.write(
        output, "typing_model.evaluation", "evaluation.html.jinja", runs=runs, comparisons=comparisons
    )


def _run(name: str, result: Result, report: dict[str, Any]) -> dict[str, Any]:
    ranking = result.ranking
    thresholds = sorted({*ranking.thresholds(_CURVE_POINTS).tolist(), result.threshold})
    return {
        "name": name,
        "totals": tables.totals(report),
        "scores": tables.score_rows(report),
        "curve": [(each["recall"], each["precision"]) for each in map(ranking.figures_at, thresholds)],
        "in_use": (report["recall"], report["precision"]),
        "calibration": [(each.mean_score, each.share_right) for each in ranking.calibration()],
        "types": result.by_type(),
        "errors": result.worst(_ERRORS_SHOWN),
    }

"""A report as rows of text, for the terminal and for the page."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.table import Table

from schemas.vocabulary import BINS
from typing_model.evaluation.metrics import FIRST_TYPE

type Rows = list[list[str]]  # the first holds the headings

_COLUMNS = {"precision": "P", "recall": "R", "f1": "F1", "mrr": "MRR"}
_TOTALS = {
    FIRST_TYPE: "first type or none",
    "accuracy": "strict accuracy",
    "micro_f1": "micro F1",
    "calibration_error": "calibration error",
}
_TITLES = _COLUMNS | _TOTALS


def figure(name: str, value: float) -> str:
    return f"{value:.3f}" if name == "mrr" else f"{100 * value:.1f}"


def score_rows(report: dict[str, Any]) -> Rows:
    shown = [name for name in _COLUMNS if name in report]
    classes = {name.replace("_", "-"): report[name] for name in BINS}
    classes |= {f"{kind}s": scores for kind, scores in report.get("by_kind", {}).items()}
    classes |= {f"{often} in training": scores for often, scores in report.get("by_frequency", {}).items()}
    # A class that is neither gold nor predicted is left out.
    rows = {"all": report} | {title: scores for title, scores in classes.items() if any(scores.values())}
    return [
        ["", *(_COLUMNS[name] for name in shown)],
        *([title, *(figure(name, scores[name]) for name in shown)] for title, scores in rows.items()),
    ]


def totals(report: dict[str, Any]) -> str:
    mentions = f"{report['examples']:,} mentions"
    if typeless := report.get("typeless_examples"):
        mentions += f" ({typeless:,} of no type, of which {report['typeless_accuracy']:.1%} got none)"
    figures = [f"{title} {figure(name, report[name])}" for name, title in _TOTALS.items() if name in report]
    if "threshold" in report:
        figures.append(f"threshold {report['threshold']:.3f}")
    return f"{mentions}; {', '.join(figures)}"


def comparison_tables(report: dict[str, Any]) -> Iterator[tuple[str, Rows]]:
    """Titles and rows for a report on several runs; none for one."""
    if "runs" not in report:
        return
    systems = report["systems"]
    if len(systems) == len(report["runs"]):  # they may still be seeds, under names that do not say so
        systems = systems | {"all": report}
    shown = [name for name in ("precision", "recall", "f1", FIRST_TYPE) if name in report["mean"]]
    rows = [["", "runs", *(_TITLES[name] for name in shown)]]
    for title, system in systems.items():
        statistics = [each for each in (system["mean"], system["sd"]) if each]
        cells = (" ± ".join(figure(name, each[name]) for each in statistics) for name in shown)
        rows.append([title, str(len(system["runs"])), *cells])
    yield "Mean ± standard deviation", rows
    if report["comparisons"]:
        rows = [["", "", "difference", "95% interval", "p"]]
        for row in report["comparisons"]:
            difference, low, high = (f"{100 * value:+.1f}" for value in (row["difference"], *row["interval"]))
            p_value = f"{row['p_value']:.3f}" if row["p_value"] >= 0.001 else "<0.001"
            rows.append([row["system"], _TITLES[row["metric"]], difference, f"{low} to {high}", p_value])
        yield f"Paired bootstrap against {report['comparisons'][0]['baseline']}", rows


def print_report(report: dict[str, Any], to_stderr: bool = False) -> None:
    console = Console(markup=False, highlight=False, emoji=False, stderr=to_stderr)

    def show(title: str, rows: Rows) -> None:
        table = Table(box=None)
        for index, heading in enumerate(rows[0]):
            table.add_column(
                heading, justify="right" if index else "left", overflow="fold", no_wrap=index > 0
            )
        for row in rows[1:]:
            table.add_row(*row)
        if title:
            console.print(f"\n{title}", style="bold", soft_wrap=True)
        console.print(table)

    for name, run in report.get("runs", {"": report}).items():
        show(name, score_rows(run))
        console.print(totals(run), soft_wrap=True)
    for title, rows in comparison_tables(report):
        show(title, rows)

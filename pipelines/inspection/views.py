"""An inspection as tables for a terminal, or as one self-contained page."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pipelines.inspection import Inspection
from schemas import pages
from schemas.outputs import Kind, Output
from schemas.tables import SPLITS

PAGE = Kind("inspection page", pages.html("inspect"))
_CURVE_POINTS = 200
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def types_to_cover(coverage: list[float], share: float = 0.8) -> int:
    return bisect_left(coverage, share - 1e-9) + 1


def print_inspection(inspection: Inspection) -> None:
    console = Console(highlight=False)

    def show(headers: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for index, header in enumerate(headers):
            table.add_column(header, justify="right" if index else "left", overflow="fold")
        for row in rows:
            table.add_row(*(f"{cell:,}" if isinstance(cell, int) else _plain(cell) for cell in row))
        if table.row_count:
            console.print(table, "")

    if inspection.filters:
        console.print(_plain(f"Only rows of {' and '.join(inspection.filters)}"), end="\n\n")
    if not inspection.rows:
        console.print("No rows.\n")
    show(["Source", *SPLITS], ([source, *splits.values()] for source, splits in inspection.rows.items()))
    show(["Corpus", "rows"], inspection.corpora.items())
    show(["Dropped from the whole build", "count"], inspection.drops.items())
    show(
        ["Bin", "types with an example", "of"], ([name, *counts] for name, counts in inspection.bins.items())
    )
    show(
        ["Source", "types", "types that cover 80% of labels"],
        ([source, len(curve), types_to_cover(curve)] for source, curve in inspection.coverage.items()),
    )
    show(["Type", "rows"], inspection.top_types.items())
    for source, samples in inspection.samples.items():
        console.print(f"Random {source} rows", style="bold")
        for sample in samples:
            mention = _plain(f"{{{sample.mention}}}", "bold cyan")
            console.print(Text.assemble("  ", _plain(sample.before), mention, _plain(sample.after)))
            console.print(_plain(f"    {', '.join(sample.types)} ({sample.corpus})", "green"))
        console.print()
    for note in inspection.notes:
        console.print(_plain(note))


def _plain(text: str, style: str = "") -> Text:
    """Corpus text must reach the terminal as text, not as markup or escape codes."""
    return Text(_CONTROL_CHARACTERS.sub(" ", text), style)


def write_page(inspection: Inspection, output: Output) -> None:
    decades = math.ceil(math.log10(max([10, *map(len, inspection.coverage.values())])))
    curves = {name: _curve_points(curve, decades) for name, curve in inspection.coverage.items()}
    values = {"splits": SPLITS, "decades": decades, "curves": curves, "types_to_cover": types_to_cover}
    pages.write(output, "pipelines.inspection", "inspection.html.jinja", **vars(inspection), **values)


def _curve_points(coverage: list[float], decades: int) -> list[tuple[float, float]]:
    """Points between 0 and 1, evenly spread on a logarithmic axis of ranks."""
    ranks = sorted({round(len(coverage) ** (step / _CURVE_POINTS)) for step in range(_CURVE_POINTS + 1)})
    return [(math.log10(rank) / decades, coverage[rank - 1]) for rank in ranks]

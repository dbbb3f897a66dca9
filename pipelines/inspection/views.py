"""An inspection as tables for a terminal, or as one self-contained page."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pipelines.inspection import Inspection, Sample
from schemas import pages
from schemas.outputs import Kind, Output
from schemas.registry import SPLITS

PAGE = Kind("inspection page", pages.html("inspect"))
_CURVE_POINTS = 200
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def types_to_cover(coverage: list[float], share: float = 0.8) -> int:
    return bisect_left(coverage, share - 1e-9) + 1


def labeller_rows(inspection: Inspection) -> list[list[str]]:
    """Headings and cells. There are none if they would only repeat the counts of rows."""
    if not any(each.taught or each.share is not None for each in inspection.labellers):
        return []
    return [["Labels from", "coverage", "rows", "also taught", "conflicts"]] + [
        [
            each.source if each.name == each.source else f"{each.source} {each.name}",
            "" if each.share is None else f"{each.share:.1%}",
            f"{each.rows:,}",
            f"{each.taught:,}",
            f"{each.conflicts:,} ({each.conflicts / each.taught:.0%})" if each.taught else "",
        ]
        for each in inspection.labellers
    ]


def print_inspection(inspection: Inspection, is_lookup: bool = False) -> None:
    """A look-up shows its rows and their counts, and nothing of the build as a whole."""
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
        console.print(_plain(f"Only rows with {' and '.join(inspection.filters)}"), end="\n\n")
    if not inspection.rows:
        console.print("No rows.\n")
    show(["Source", *SPLITS], ([source, *splits.values()] for source, splits in inspection.rows.items()))
    if not is_lookup:
        show(["Corpus", "rows"], inspection.corpora.items())
        show(["Dropped from the whole build", "count"], inspection.drops.items())
        show(["Bin", "types with an example", "of"], ([name, *n] for name, n in inspection.bins.items()))
        show(
            ["Source", "types", "types that cover 80% of labels"],
            ([source, len(curve), types_to_cover(curve)] for source, curve in inspection.coverage.items()),
        )
        if labellers := labeller_rows(inspection):
            show(labellers[0], labellers[1:])
        show(["Type", "rows"], inspection.top_types.items())
    for source, samples in inspection.samples.items():
        total = sum(inspection.rows[source].values())
        console.print(f"{source} rows: {len(samples):,} of {total:,}", style="bold")
        for sample in samples:
            _print_sample(console, sample)
        console.print()
    for note in [] if is_lookup else inspection.notes:
        console.print(_plain(note))


def _print_sample(console: Console, sample: Sample) -> None:
    mention = _plain(f"{{{sample.mention}}}", "bold cyan")
    console.print(Text.assemble("  ", _plain(sample.before), mention, _plain(sample.after)))
    givers = ", ".join([sample.corpus, *sample.givers])
    console.print(_plain(f"    {', '.join(sample.types) or 'no type'} ({givers})", "green"))
    if sample.taught is not None:
        console.print(_plain(f"    teacher: {', '.join(sample.taught) or 'none of these'}", "yellow"))
    origin = ", ".join(filter(None, [sample.path, sample.place or sample.doc_id]))
    console.print(_plain(f"    {sample.id}  {sample.split}  {origin}", "dim"), soft_wrap=True)


def _plain(text: str, style: str = "") -> Text:
    """Corpus text must reach the terminal as text, not as markup or escape codes."""
    return Text(_CONTROL_CHARACTERS.sub(" ", text), style)


def write_page(inspection: Inspection, output: Output) -> None:
    decades = math.ceil(math.log10(max([10, *map(len, inspection.coverage.values())])))
    curves = {name: _curve_points(curve, decades) for name, curve in inspection.coverage.items()}
    values: dict[str, Any] = {
        "splits": SPLITS,
        "decades": decades,
        "curves": curves,
        "types_to_cover": types_to_cover,
    }
    values["labeller_rows"] = labeller_rows(inspection)
    pages.write(output, "pipelines.inspection", "inspection.html.jinja", **vars(inspection), **values)


def _curve_points(coverage: list[float], decades: int) -> list[tuple[float, float]]:
    """Points between 0 and 1, evenly spread on a logarithmic axis of ranks."""
    ranks = sorted({round(len(coverage) ** (step / _CURVE_POINTS)) for step in range(_CURVE_POINTS + 1)})
    return [(math.log10(rank) / decades, coverage[rank - 1]) for rank in ranks]

"""An inspection as tables for a terminal, or as one self-contained page."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from importlib.resources import files as package_files

import jinja2
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pipelines.inspection import Inspection
from schemas import files
from schemas.errors import UfetError
from schemas.tables import SPLITS

_PAGE_MARK = '<meta name="generator" content="ufet inspect">'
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


def render_page(inspection: Inspection) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["commas"] = "{:,}".format
    environment.filters["types_to_cover"] = types_to_cover
    source = (package_files("pipelines.inspection") / "data" / "inspection.html.jinja").read_text(
        encoding="utf-8"
    )
    decades = math.ceil(math.log10(max([10, *map(len, inspection.coverage.values())])))
    curves = {name: _curve_points(curve, decades) for name, curve in inspection.coverage.items()}
    return environment.from_string(source).render(
        vars(inspection), splits=SPLITS, decades=decades, curves=curves
    )


def _curve_points(coverage: list[float], decades: int) -> list[tuple[float, float]]:
    """Points between 0 and 1, evenly spread on a logarithmic axis of ranks."""
    ranks = sorted({round(len(coverage) ** (step / _CURVE_POINTS)) for step in range(_CURVE_POINTS + 1)})
    return [(math.log10(rank) / decades, coverage[rank - 1]) for rank in ranks]


def write_page(inspection: Inspection, path: str) -> None:
    if files.exists(path):
        with files.open_raw(path) as stream:
            head = stream.read(1024)
        if head and _PAGE_MARK.encode() not in head:
            raise UfetError(f"{path}: exists, and `ufet inspect` did not write it. Name another file.")
    with files.write_atomically(path) as stream:
        stream.write(render_page(inspection).encode())

"""The `fetch`, `inspect` and `export` commands. Each imports its work late, to keep `--help` quick."""

from typing import Any

import click

from schemas.registry import SOURCES


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--out", default="data", show_default=True, metavar="DIR", help="Inputs are saved in DIR/NAME.")
@click.option("--mirror", metavar="URL", help="Another server that holds the publisher's files.")
def fetch(names: tuple[str, ...], out: str, mirror: str | None) -> None:
    """Download public inputs and models. With no NAME, list them."""
    from pipelines import fetch as fetching

    if not names:
        for name, about in fetching.catalogue().items():
            click.echo(f"{name:16}{about}")
    for name in names:
        fetched = fetching.fetch(name, out, mirror)
        click.echo("\n".join(fetched.paths))
        if fetched.usage:
            click.echo(f"Use it with: {fetched.usage}", err=True)


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--type", "type_name", metavar="TYPE", help="Only rows that have this type.")
@click.option(
    "--source", type=click.Choice(list(SOURCES), case_sensitive=False), help="Only rows of this source."
)
@click.option("--row", metavar="ID", help="Only the row with this id.")
@click.option("--phrase", metavar="TEXT", help="Only rows whose sentence holds this, in any case.")
@click.option("--conflicts", is_flag=True, help="Only rows of whose types the teacher gave none.")
@click.option(
    "--examples", type=click.IntRange(0), default=5, show_default=True, help="Rows from each source."
)
@click.option("--top", type=click.IntRange(0), default=20, show_default=True, help="Frequent types to list.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Chooses the random rows.")
@click.option("--html", metavar="FILE", help="Also write one self-contained page, with plots.")
def inspect(folder: str, html: str | None, **options: Any) -> None:
    """Show what a build holds, or look up rows and the files that they came from."""
    from pipelines.inspection import inspect_build
    from pipelines.inspection.views import PAGE, print_inspection, write_page
    from schemas.outputs import claim

    with claim((html, PAGE)) as (page,):
        inspection = inspect_build(folder, **options)
        if not (page and page.is_stream):
            print_inspection(inspection, is_lookup=bool(options["row"] or options["phrase"]))
        if page:
            write_page(inspection, page)
            click.echo(f"Wrote {html}", err=True)


@click.command()
@click.argument("folder", metavar="DIR|MODEL")
@click.option(
    "--format",
    type=click.Choice(["ufet", "onnx"], case_sensitive=False),
    default="ufet",
    show_default=True,
    help="ufet: a build as the UFET release's JSON lines. onnx: a model with its tokenizer and types.",
)
@click.option("--out", required=True, metavar="FOLDER", help="Where the files go.")
@click.option("--without", multiple=True, metavar="CORPUS", help="ufet: leave out a corpus. Repeats.")
@click.option("--types", metavar="FILE", help="onnx: labels to use in place of the model's own.")
def export(folder: str, format: str, out: str, without: tuple[str, ...], types: str | None) -> None:
    """Write a build, or a model, in a form that other programs read."""
    if without if format == "onnx" else types:
        raise click.UsageError("--without is for --format ufet, and --types for --format onnx.")
    if format == "onnx":
        from typing_model.onnx_export import export_onnx

        sizes, unit = export_onnx(folder, out, types), "bytes"
    else:
        from pipelines.export import export_ufet

        sizes, unit = export_ufet(folder, out, without), "lines"
    for name, size in sizes.items():
        click.echo(f"{size:>13,} {unit}  {out.rstrip('/')}/{name}")

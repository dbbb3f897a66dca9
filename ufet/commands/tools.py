"""The `fetch`, `inspect` and `export` commands. Each imports its work late, to keep `--help` quick."""

import click

# Repeated from schemas.tables, which imports pyarrow.
_SOURCES = ("head_word", "wiki_definition", "kb", "crowd", "teacher", "written")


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
@click.option("--source", type=click.Choice(_SOURCES, case_sensitive=False), help="Only rows of this source.")
@click.option(
    "--examples", type=click.IntRange(0), default=5, show_default=True, help="Rows from each source."
)
@click.option("--top", type=click.IntRange(0), default=20, show_default=True, help="Frequent types to list.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Chooses the random rows.")
@click.option("--html", metavar="FILE", help="Also write one self-contained page, with plots.")
def inspect(
    folder: str,
    type_name: str | None,
    source: str | None,
    examples: int,
    top: int,
    seed: int,
    html: str | None,
) -> None:
    """Show what a build holds: counts, drops, types and random rows."""
    from pipelines.inspection import inspect_build
    from pipelines.inspection.views import PAGE, print_inspection, write_page
    from schemas.outputs import claim

    with claim((html, PAGE)) as (page,):
        inspection = inspect_build(folder, type_name, source, examples, top, seed)
        if not (page and page.is_stream):
            print_inspection(inspection)
        if page:
            write_page(inspection, page)
            click.echo(f"Wrote {html}", err=True)


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--format",
    type=click.Choice(["ufet"], case_sensitive=False),
    default="ufet",
    expose_value=False,
    help="The UFET release's JSON lines and types.txt.",
)
@click.option("--out", required=True, metavar="FOLDER", help="Where the files go.")
@click.option(
    "--without", multiple=True, metavar="CORPUS", help="Leave out a corpus, such as gigaword. Repeats."
)
def export(folder: str, out: str, without: tuple[str, ...]) -> None:
    """Write a build in the layout that existing research code reads."""
    from pipelines.export import export_ufet

    for name, lines in export_ufet(folder, out, without).items():
        click.echo(f"{lines:>12,}  {out.rstrip('/')}/{name}")

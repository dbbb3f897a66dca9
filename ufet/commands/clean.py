"""The `clean` command."""

import click


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--dry-run", is_flag=True, help="Only say what would be freed.")
def clean(folder: str, dry_run: bool) -> None:
    """Free the mining and the teacher rows that a build keeps but does not use."""
    from rich.filesize import decimal

    from pipelines.dataset.clean import clean as clean_dataset

    freed = clean_dataset(folder, dry_run)
    for entry in freed:
        click.echo(f"{decimal(entry.size):>10}  {entry.what} ({entry.files:,} files)")
    total = decimal(sum(entry.size for entry in freed))
    click.echo(f"{'Would free' if dry_run else 'Freed'} {total}." if freed else "There is nothing to free.")

"""What `build` and `teach` print when they end."""

from collections import Counter

from rich import box
from rich.console import Console
from rich.table import Column, Table

from schemas.manifest import Manifest
from schemas.registry import SPLITS


def print_summary(manifest: Manifest, headline: str, with_drops: bool = True) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if with_drops and manifest.drops:
        drops = Table("corpus", "dropped as", Column("count", justify="right"), box=box.SIMPLE_HEAD)
        for name, count in sorted(manifest.drops.items(), key=lambda item: (item[0].split(":")[0], -item[1])):
            drops.add_row(*name.split(": ", 1), f"{count:,}")
        console.print(drops)
    if with_drops and manifest.coverage:
        table = Table("source", "given by", Column("mentions", justify="right"), "", box=box.SIMPLE_HEAD)
        for entry in manifest.coverage:
            share = entry["labelled"] / max(entry["offered"], 1)
            table.add_row(entry["source"], entry["name"], f"{entry['labelled']:,}", f"{share:.1%}")
        console.print(table)
    rows: Counter[tuple[str, str]] = Counter()
    for shard in manifest.shards:
        rows[shard.source, shard.split] += shard.rows
    if rows:
        table = Table("source", *(Column(split, justify="right") for split in SPLITS), box=box.SIMPLE_HEAD)
        for source in dict.fromkeys(source for source, _ in rows):
            table.add_row(source, *(f"{rows[source, split]:,}" for split in SPLITS))
        console.print(table)
    for line in [*(manifest.notes if with_drops else []), headline]:
        console.print(line, soft_wrap=True)

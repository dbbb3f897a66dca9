"""From mining's tables to plain rows, and from its tally to Beam's counters."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from apache_beam.metrics import Metrics

from extractors import mining
from extractors.records import Record
from extractors.tree import Parser
from schemas import parquet

type Row = dict[str, Any]

NAMESPACE = "ufet"
PARAGRAPH_BREAK = "\n\n"
_COLUMNS = ["doc_id", "place", "text", "start", "end", "head_start", "head_end", "kind"]


def count(name: str, amount: int = 1) -> None:
    Metrics.counter(NAMESPACE, name).inc(amount)


def count_drop(reason: str, amount: int = 1) -> None:
    count(f"dropped_{reason}", amount)


def mention_rows(records: Iterable[Record], parser: Callable[[], Parser], column: str) -> Iterator[Row]:
    """The mentions that no rule doubts, with the shards' columns and one more of mining's."""
    tally = mining.Tally()
    for table in mining.mine(records, parser, tally):
        tally.drops.update(parquet.value_counts(table["doubt"].drop_null()))
        kept = table.filter(table["doubt"].is_null())
        count("mentions", len(kept))
        yield from kept.select([*_COLUMNS, column]).to_pylist()
    for reason, amount in tally.drops.items():
        count_drop(reason, amount)

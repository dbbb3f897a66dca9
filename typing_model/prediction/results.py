"""From a source of passages to its results: one by one, on the terminal, or in a file."""

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click
from tqdm import tqdm

from schemas import outputs
from schemas.errors import UfetError
from typing_model.prediction import page, tables
from typing_model.prediction.loading import Types
from typing_model.prediction.passages import Passage, Source, typed

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor

PREDICTIONS = outputs.Kind("predictions", *tables.WRITERS, page.PAGE)


class Results(Iterator[dict[str, Any]]):
    """A dict for each mention, worked out as it is asked for. Or `save` them all."""

    def __init__(self, source: Source, load: Callable[[], Predictor], types: Types | None = None) -> None:
        self._source, self._load = source, load
        self._inputs = [*source.patterns, types if isinstance(types, str | os.PathLike) else None]
        self._remaining: Iterator[dict[str, Any]] | None = None

    def __next__(self) -> dict[str, Any]:
        if self._remaining is None:
            self._remaining = _rows(typed(self._source.passages(), self._load()))
        return next(self._remaining)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write .jsonl, .parquet, .csv or .html. Only an earlier file of predictions is replaced."""
        if self._remaining is not None:
            raise UfetError(f"{path}: some of these results are used up; ask for them anew to save them")
        with outputs.claim((path, PREDICTIONS), inputs=self._inputs) as (output,):
            assert output
            passages = self._checked(with_progress=not output.is_stream)
            if output.format is page.PAGE:
                page.write_page(output, passages)
                return
            with output.open() as stream:
                tables.WRITERS[output.format](stream, _rows(passages), self._source.columns)

    def print(self) -> None:
        for passage in self._checked(with_progress=False):
            for mention, types in zip(passage.mentions, passage.types, strict=True):
                click.echo(f"{click.style(mention.example.mention, bold=True)}: {page.with_scores(types)}")

    def _checked(self, with_progress: bool) -> Iterator[Passage]:
        characters = self._source.check()
        passages = typed(self._source.passages(), self._load())
        self._remaining = iter(())
        return _with_progress(passages, characters) if with_progress else passages


def _rows(passages: Iterator[Passage]) -> Iterator[dict[str, Any]]:
    return (row for passage in passages for row in passage.results())


def _with_progress(passages: Iterator[Passage], characters: int | None) -> Iterator[Passage]:
    mentions = 0
    # The model works in bursts, so the rate is the mean over the whole run.
    with tqdm(total=characters, unit=" characters", unit_scale=True, smoothing=0, disable=None) as bar:
        for passage in passages:
            mentions += len(passage.mentions)
            bar.set_postfix_str(f"{mentions:,} mentions", refresh=False)
            bar.update(len(passage.text))
            yield passage
        bar.total = bar.n

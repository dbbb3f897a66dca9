"""Compare the fast parser with stock spaCy on a corpus: their agreement, and their CPU time for each token.

python benchmarks/parser_agreement.py FILE [--reader gigaword|text] [--paragraphs N] [--also PIPELINE]
"""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

import click
import numpy as np
import spacy
from threadpoolctl import threadpool_limits

from downloads.spacy_models import spacy_model_folder
from extractors.parsers import load_parser, resolve_parser
from extractors.parsers.stock import tree_of
from extractors.readers import READERS
from extractors.records import Document
from extractors.tree import Parser, Tree

MEASURES = ("head and label", "tag", "lemma", "sentence start")
WARM_UP = ["The ferry left the harbour."]
Analysis = tuple[tuple[int, str], str, str, bool]


def paragraphs_of(path: str, reader: str) -> Iterator[str]:
    for unit in READERS[reader].plan(path):
        for record in READERS[reader].read(unit):
            if isinstance(record, Document):
                yield from record.paragraphs


def analyses(trees: Iterable[Tree]) -> list[tuple[str, Analysis]]:
    """Each word with one value for each of MEASURES. Heads are distances, so sentence breaks may differ."""
    return [
        (tree.words[i], ((head - i, tree.labels[i]), tree.tags[i], tree.lemmas[i], i == 0))
        for tree in trees
        for i, head in enumerate(tree.heads)
    ]


def agreement(ours: list[list[Tree]], theirs: list[list[Tree]]) -> dict[str, float]:
    """Percentages of their words. A paragraph that is split into other words counts as all wrong."""
    same, total = np.zeros(len(MEASURES)), 0
    for found, wanted in zip(map(analyses, ours), map(analyses, theirs), strict=True):
        total += len(wanted)
        if [word for word, _ in found] == [word for word, _ in wanted]:
            for (_, one), (_, other) in zip(found, wanted, strict=True):
                same += [a == b for a, b in zip(one, other, strict=True)]
    return dict(zip(MEASURES, 100 * same / total, strict=True))


def run_stock(paragraphs: list[str]) -> tuple[list[list[Tree]], float]:
    """`nlp.pipe` without NER. Turning its documents into trees is not timed."""
    nlp = spacy.load(spacy_model_folder("en_core_web_sm"), exclude=["ner"])
    list(nlp.pipe(WARM_UP))
    start = time.process_time()
    docs = list(nlp.pipe(paragraphs, batch_size=64))
    seconds = time.process_time() - start
    return [[tree_of(sentence, False) for sentence in doc.sents] for doc in docs], seconds


def run(parser: Parser, paragraphs: list[str]) -> tuple[list[list[Tree]], float]:
    list(parser.parse(WARM_UP))
    start = time.process_time()
    trees = list(parser.parse(paragraphs))
    return trees, time.process_time() - start


@click.command(help=__doc__)
@click.argument("path")
@click.option("--reader", type=click.Choice(["gigaword", "text"]), default="gigaword", show_default=True)
@click.option("--paragraphs", "limit", type=click.IntRange(1), default=3000, show_default=True)
@click.option("--also", multiple=True, help="Another spaCy pipeline to time and compare.")
def main(path: str, reader: str, limit: int, also: tuple[str, ...]) -> None:
    paragraphs = list(islice(paragraphs_of(path, reader), limit))
    if not paragraphs:
        raise click.ClickException(f"{path}: no paragraphs")
    with threadpool_limits(1):
        stock, seconds = run_stock(paragraphs)
        tokens = sum(len(tree.words) for trees in stock for tree in trees)
        click.echo(f"stock en_core_web_sm: {1e6 * seconds / tokens:.1f} µs a token, {tokens:,} tokens")
        for model in (None, *also):
            trees, seconds = run(load_parser(resolve_parser(model=model)), paragraphs)
            shares = ", ".join(f"{name} {share:.3f}%" for name, share in agreement(trees, stock).items())
            click.echo(f"{model or 'fast path'}: {1e6 * seconds / tokens:.1f} µs a token; same {shares}")


if __name__ == "__main__":
    main()

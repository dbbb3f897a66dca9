"""Reading, building and labelling, and what a user would otherwise run. Each function gives a rate."""

import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from extractors.readers import READERS
from extractors.records import Document, LineCount, Record, Skipped, WrongFormatError
from pipelines.build.settings import Filters
from pipelines.runners.options import cores
from schemas import files
from schemas.manifest import Manifest

READ_PEERS = {
    "gigaword": "lxml's HTML parser",
    "text": "splitting lines",
    "wikipedia": "mwparserfromhell",
    "wikilinks": "gzip alone",
    "web": "lxml's text_content",
}
PEER_SHARE = 10  # a slow peer gets one item in so many


def records(corpus: str, paths: list[str]) -> Iterator[Record]:
    reader = READERS[corpus]
    for path in paths:
        with suppress(WrongFormatError):
            for unit in reader.plan(path):
                yield from (
                    record for record in reader.read(unit) if not isinstance(record, Skipped | LineCount)
                )


def rate_of(items: Iterable[object]) -> float:
    began = time.perf_counter()
    return sum(1 for _ in items) / (time.perf_counter() - began)


def read(corpus: str, paths: list[str], limit: int | None) -> float:
    next(records(corpus, paths))  # imports the reader's libraries
    return rate_of(islice(records(corpus, paths), limit))


def read_peer(corpus: str, paths: list[str], limit: int | None) -> float:
    import mwparserfromhell
    from lxml import etree, html

    def wikitexts() -> Iterator[str]:
        for path in paths:
            with files.open_bytes(path) as stream, suppress(etree.XMLSyntaxError):
                for _, element in etree.iterparse(stream, tag="{*}text", resolve_entities=False):
                    yield element.text or ""
                    element.clear()

    if corpus == "wikipedia":
        texts = list(islice(wikitexts(), 0, limit, 1 if limit else PEER_SHARE))
        return rate_of(
            (code.filter_wikilinks(), code.strip_code()) for code in map(mwparserfromhell.parse, texts)
        )
    # These peers know no records, so they take whole files and are credited with the reader's count.
    count, began = sum(1 for _ in records(corpus, paths)), time.perf_counter()
    for path in paths:
        with files.open_bytes(path) as stream:
            content = stream.read()
        if corpus == "text":
            content.decode(errors="replace").splitlines()
        elif corpus != "wikilinks":
            html.fromstring(content).text_content()
    return count / (time.perf_counter() - began)


def build(corpus: str, paths: list[str], out: str, *more: str) -> float:
    """The whole command, with its start-up."""
    command = [sys.executable, "-m", "ufet", "build", "--out", out, f"--{corpus}", *paths, *more]
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - began
    return Manifest.read(out).counts["words"] / seconds


def label_again(corpus: str, paths: list[str], out: str) -> float:
    if not files.exists(f"{out}/manifest.json"):
        build(corpus, paths, out)
    return build(corpus, paths, out, "--vocabulary-size=8000")


def parse_with_spacy(corpus: str, paths: list[str]) -> float:
    """One process's rate, with loading left out, times the cores."""
    import spacy

    from downloads.spacy_models import spacy_model_folder

    documents = (record for record in records(corpus, paths) if isinstance(record, Document))
    paragraphs = [paragraph for document in documents for paragraph in document.paragraphs]
    sample = paragraphs[:: max(1, len(paragraphs) // 2000)]
    nlp = spacy.load(spacy_model_folder("en_core_web_sm"), exclude=["ner"])
    words = sum(paragraph.count(" ") + 1 for paragraph in sample)
    return rate_of(nlp.pipe(sample, batch_size=64)) * words / len(sample) * cores()


def label_with_duckdb(out: str) -> float:
    """Vocabulary, duplicates and both caps in SQL: less than the label stage does, and in memory."""
    import duckdb

    query = """
        copy (
            with typed as (
                select distinct on (span_key) *, candidates[1] as type from read_parquet($mentions)
                where kind = 'nominal' and doubt is null and candidates[1] in (select unnest($types))
            ), capped as (
                from typed
                qualify row_number() over (partition by type, phrase_key order by span_key) <= $phrase
            )
            from capped qualify row_number() over (partition by type order by span_key) <= $type
        ) to $target (compression zstd)
    """
    manifest, began = Manifest.read(out), time.perf_counter()
    paths = {"mentions": f"{out}/mentions/*.parquet", "target": f"{out}-duckdb.parquet"}
    caps = {"phrase": Filters.max_per_mention, "type": Filters.max_per_type}
    duckdb.execute(query, paths | caps | {"types": manifest.types})
    return manifest.counts["words"] / (time.perf_counter() - began)

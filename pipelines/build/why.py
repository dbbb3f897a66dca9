"""What became of a sentence's mentions in a finished build, and why."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from extractors.records import place_in_file
from extractors.rules import DOUBTS
from pipelines.build.steps.typer import Typer
from pipelines.dataset.folder import BuildFolder
from pipelines.dataset.held_out import SENTENCE_END, HeldOut
from pipelines.dataset.trace import origin_of
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.manifest import Manifest
from schemas.ontology import OTHER, load_ontology
from schemas.tables import MENTION
from schemas.tokens import sentence_key
from schemas.vocabulary import read_types

REASONS = DOUBTS | {
    "row": "it is a row of this build",
    "duplicate": "the same sentence and mention gave a row from another place",
    "held_out_sentence": "the sentence is in a dev or test file, or in text that --exclude names",
    "not_in_vocabulary": "the vocabulary has none of its nouns",
    "mention_cap": "--max-per-mention rows with this very mention were kept already",
    "type_cap": "--max-per-type rows of its type were kept already",
    "other_share": "the ontology has no place for it, and there are enough negatives",
    "no_rule": "no rule types a name or a pronoun; a teacher, a gazetteer or a function can",
    "link_not_kept": "its target has no type of the vocabulary, its anchor is no name, or a cap is full",
}
_SPAN = ("text", "start", "end")


class Fate(NamedTuple):
    sentence: str
    mention: str
    kind: str
    reason: str  # a key of REASONS, or a reader's doubt about a link
    nouns: list[str]  # as mined
    rows: list[dict[str, Any]]  # those with this span, each with its `source` and `split`
    path: str | None
    place: str | None


def why_no_row(dataset: str, sentence: str) -> list[Fate]:
    """A fate for each mined mention of the sentence, whatever its case and punctuation.

    The sentence may also be a part of a mined one, or several. This reads the cache and the shards once.
    """
    folder = BuildFolder(dataset)
    manifest = Manifest.read(folder.path)
    if not (sentence := " ".join(sentence.split())):
        raise UfetError("The sentence is empty.")
    mentions = list(_mined(folder, manifest, sentence))
    if not mentions:
        return []
    rows = _rows_like(folder, manifest, mentions)
    is_held = HeldOut.read(folder.resolve(str(manifest.held_out_file))).holds(
        pa.array(m["text"] for m in mentions)
    )
    types_of, fates, seen = _typer(manifest), [], set()
    for mention, held in zip(mentions, is_held, strict=True):
        own = [row for row in rows if all(row[name] == mention[name] for name in _SPAN)]
        copy = tuple(mention[name] for name in (*_SPAN, "doc_id", "file", "place", "kind"))
        if own:
            is_its = any(all(row.get(n) == mention[n] for n in ("doc_id", "file", "place")) for row in own)
            reason = "row" if is_its and copy not in seen else "duplicate"
        elif mention["doubt"] or held:
            reason = mention["doubt"] or "held_out_sentence"
        elif mention["kind"] == "nominal":
            reason = _why_no_head_word(mention, types_of(mention), rows, manifest)
        else:
            reason = "link_not_kept" if mention["kind"] == "link" else "no_rule"
        seen.add(copy)
        about = mention["text"], _phrase(mention), mention["kind"], reason, mention["candidates"], own
        fates.append(Fate(*about, *origin_of(manifest, mention)))
    return fates


def _why_no_head_word(
    mention: dict[str, Any], types: list[str], rows: list[dict[str, Any]], manifest: Manifest
) -> str:
    if not types:
        return "not_in_vocabulary"
    alike = sum(
        row["source"] == "head_word" and _phrase(row).lower() == _phrase(mention).lower() for row in rows
    )
    if 0 < manifest.settings["max_per_mention"] <= alike:
        return "mention_cap"
    return "other_share" if types == [OTHER] else "type_cap"


def _phrase(row: dict[str, Any]) -> str:
    return row["text"][row["start"] : row["end"]]


def _mined(folder: BuildFolder, manifest: Manifest, sentence: str) -> Iterator[dict[str, Any]]:
    keys = pa.array(set(map(sentence_key, [sentence, *SENTENCE_END.split(sentence)])), pa.uint64())
    for entry in manifest.mention_files:
        if not files.exists(path := folder.resolve(entry["path"])):
            raise UfetError(f"{path}: is gone. Run `ufet build` again to restore it.")
        for table in parquet.read_groups(path):
            is_meant = pc.or_(
                pc.is_in(table["sentence_key"], keys), pc.match_substring(table["text"], sentence)
            )
            for mention in table.filter(is_meant).to_pylist():
                place = mention.get("place") and place_in_file(mention["place"], entry["lines_before"])
                yield mention | {"corpus": entry["corpus"], "file": entry.get("file"), "place": place}


def _rows_like(
    folder: BuildFolder, manifest: Manifest, mentions: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """The rows that have one of these phrases as their mention."""
    phrases = {_phrase(mention).lower() for mention in mentions}
    rows = []
    for shard in manifest.shards:
        for table in parquet.read_groups(folder.resolve(shard.path)):
            lengths = pc.subtract(table["end"], table["start"])
            table = table.filter(
                pc.is_in(lengths, pa.array({m["end"] - m["start"] for m in mentions}, pa.int32()))
            )
            is_alike = [_phrase(span).lower() in phrases for span in table.select(_SPAN).to_pylist()]
            found = table.filter(pa.array(is_alike, pa.bool_())).to_pylist()
            rows += [row | {"source": shard.source, "split": shard.split} for row in found]
    return rows


def _typer(manifest: Manifest) -> Callable[[dict[str, Any]], list[str]]:
    ontology = given = None
    if manifest.ontology != "ufet":
        ontology = load_ontology(manifest.settings.get("ontology_file") or manifest.ontology)
        given = read_types(manifest.settings["types"]) if manifest.settings["types"] else None
    typer = Typer(ontology, manifest.types, given)

    def types_of(mention: dict[str, Any]) -> list[str]:
        table = pa.Table.from_pylist([mention], MENTION)
        return typer.mined(table).types[0].as_py()

    return types_of

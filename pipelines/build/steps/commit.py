"""The last step: turn the job's files and counts into the folder's manifest.

It runs where the other steps do, so a job on a cluster leaves a dataset even if its launcher is gone.
"""

from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

import orjson
import pyarrow.compute as pc

from pipelines.build.job import BuildJob
from pipelines.build.steps import gather, row_keys, shards, thin
from pipelines.dataset.card import dataset_card
from pipelines.dataset.folder import BuildFolder
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.manifest import Manifest, Shard
from schemas.registry import CORPORA
from schemas.vocabulary import types_text

_MOST_SHOWN = 5


def plan(job: BuildJob) -> list[str]:
    return [job.out]


def run(job: BuildJob, out: str) -> None:
    folder, request = BuildFolder(out), job.read("request")
    manifest, broken = _manifest(job, request)
    # The user's types need not be words of the text: a teacher can still give them to its mentions.
    can_be_taught = manifest.counts.get("offered mentions") and (job.ontology or job.read("given_types"))
    if not (manifest.shards or manifest.entity_files or can_be_taught):
        raise UfetError(_why_nothing(manifest))
    names = [*(shard.path for shard in manifest.shards), *manifest.entity_files, gather.held_out_name(job)]
    _take_up_teaching(folder, manifest)
    if can_be_taught and not manifest.shards:
        manifest.notes.append("No mention has one of these types as its head word. `ufet teach` labels them.")
    side_files = {
        "types.txt": types_text(manifest.types),
        "README.md": dataset_card(manifest),
        "broken.jsonl": "".join(orjson.dumps(entry).decode() + "\n" for entry in broken),
    }
    folder.commit(manifest, job.work, names, side_files, request["replaces"])
    folder.sweep(manifest)


def _manifest(job: BuildJob, request: dict[str, Any]) -> tuple[Manifest, list[dict[str, str]]]:
    """With the broken records."""
    mined, entities = job.read("mined"), job.read("entities")
    counts, drops, broken = _mining_tally(job, mined)
    counts["entities"] = entities["entities"]
    drops.update({f"wikipedia: {reason}": count for reason, count in entities["drops"].items()})
    labelled = job.read_all(map(row_keys.labelled_name, range(len(row_keys.unit_groups(job)))))
    kept = job.read_all(map(thin.kept_name, range(row_keys.bucket_count(job))))
    for result in (*labelled, *kept, job.read("shards")):
        drops.update(result["drops"])
    counts["offered mentions"] = sum(result["offered"] for result in labelled)
    unknown, users_types = (
        _unknown_labels(labelled),
        {name for result in labelled for name in result["types"]},
    )
    shard_markers = [shards.marker(job, task.shard) for task in shards.plan(job)]
    manifest = Manifest(
        types=list(dict.fromkeys([*job.read("vocabulary"), *sorted(users_types)])),
        descriptions={name: text for name, text in (job.read("given_types") or {}).items() if text},
        shards=[Shard(**entry) for entry in files.at_once(files.read_json, shard_markers)],
        ontology=job.ontology.name if job.ontology else "ufet",
        fingerprint=job.fingerprint,
        settings={
            **asdict(job.filters),
            **request["settings"],
            "held_out_digest": job.read("held_out")["digest"],
            "export_threshold": _export_threshold(job),
        },
        parser=asdict(job.parser) if job.parser else {},
        inputs=request["inputs"],
        counts=dict(+counts),
        drops=dict(sorted((+drops).items())),
        notes=_notes(job, request["skipped"], broken, unknown),
        unknown_labels=unknown,
        coverage=_coverage(job, labelled, counts["offered mentions"]),
        entity_files=entities["files"],
        mention_files=[
            {
                "path": job.cache.table(unit.key, "mentions").removeprefix(f"{job.out}/"),
                "corpus": unit.corpus,
                "file": unit.file,
                "lines_before": mined[unit.key]["lines_before"],
                **{
                    kind: mined[unit.key]["counts"].get(f"{kind} mentions", 0)
                    for kind in ("nominal", "name", "pronoun")
                },
            }
            for unit, _ in job.tables("mentions")
        ],
        mined_keys=list(mined),
        held_out_file=gather.held_out_name(job),
    )
    return manifest, broken


def _export_threshold(job: BuildJob) -> float | None:
    """The threshold of teacher rows that were read from an export."""
    paths = [
        job.cache.table(unit.key, "labelled")
        for unit, _ in job.tables("labelled")
        if unit.source == "teacher"
    ]
    found = (pc.max(parquet.read_table(path, ["threshold"])[0]).as_py() for path in paths)
    return max(filter(None, found), default=None)


def _take_up_teaching(folder: BuildFolder, manifest: Manifest) -> None:
    """Teacher rows stay while they fit the build, and come back when it fits them again."""
    if earlier := folder.manifest():
        folder.shelf.record(earlier)
    if not folder.shelf.restore(manifest) and earlier and earlier.teacher:
        manifest.notes.append(
            "The teacher shards were set aside, because the vocabulary, the mentions or the held-out "
            "sentences changed. Build as before to have them back, or run `ufet teach` again."
        )


def _mining_tally(
    job: BuildJob, mined: dict[str, Any]
) -> tuple[Counter[str], Counter[str], list[dict[str, str]]]:
    counts: Counter[str] = Counter()
    drops: Counter[str] = Counter()
    broken = []
    for unit in job.units():
        marker = mined[unit.key]
        counts.update(marker["counts"], units=unit.is_parsed)
        drops.update({f"{unit.corpus}: {reason}": count for reason, count in marker["drops"].items()})
        broken += [
            {"file": unit.path, "place": place, "reason": reason} for place, reason in marker["broken"]
        ]
    return counts, drops, broken


def _unknown_labels(labelled: list[dict[str, Any]]) -> dict[str, dict[str, int]]:
    unknown: dict[str, Counter[str]] = defaultdict(Counter)
    for result in labelled:
        for path, labels in result["unknown"].items():
            unknown[path].update(labels)
    return {path: dict(labels.most_common()) for path, labels in unknown.items() if labels}


def _coverage(job: BuildJob, labelled: list[dict[str, Any]], offered: int) -> list[dict[str, Any]]:
    return [
        {
            "source": source,
            "name": name,
            "labelled": sum(result["labelled"].get(name, 0) for result in labelled),
            "offered": offered,
        }
        for source, name in job.read("knowledge")["labellers"]
    ]


def _notes(
    job: BuildJob,
    skipped: list[str],
    broken: list[dict[str, str]],
    unknown: dict[str, dict[str, int]],
) -> list[str]:
    notes = [f"Skipped {cause}" for cause in skipped]
    corpora = {unit.corpus for unit in job.units()}
    if job.links and "wikipedia" not in corpora:
        notes += [
            f"--{corpus} gave head words alone: its links need the definitions of --wikipedia."
            for corpus in CORPORA
            if corpus in corpora and CORPORA[corpus].has_links
        ]
    if job.ontology and (names := list(job.ontology.names.values())):
        notes.append(
            f"{job.ontology.name}: entries with capitals ({', '.join(names[:_MOST_SHOWN])}) type only what "
            "is written so. Write common nouns in lower case, and give names as a --gazetteer."
        )
    notes += ["Set aside {file}, {place}: {reason}".format(**entry) for entry in broken[:_MOST_SHOWN]]
    if len(broken) > _MOST_SHOWN:
        notes.append("The other broken records are listed in broken.jsonl.")
    for path, labels in unknown.items():
        shown = ", ".join(f"{label} ({count:,})" for label, count in list(labels.items())[:_MOST_SHOWN])
        more = f", and {len(labels) - _MOST_SHOWN:,} more in manifest.json" * (len(labels) > _MOST_SHOWN)
        notes.append(f"{path}: unknown labels were left out: {shown}{more}")
    return notes


def _why_nothing(manifest: Manifest) -> str:
    names = ", ".join(dict.fromkeys(entry["argument"] for entry in manifest.inputs))
    causes = ", ".join(
        f"{reason} ({count:,})" for reason, count in Counter(manifest.drops).most_common(_MOST_SHOWN)
    )
    why = f"All was dropped: {causes}" if causes else "No noun phrase, definition or labelled row was found"
    return " ".join([f"{names}: gave no example and no entity. {why}.", *manifest.notes[:_MOST_SHOWN]])

"""Turn a finished job's files and counts into the folder's manifest."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import orjson
import pyarrow.compute as pc

from pipelines.build.inputs import Input
from pipelines.build.job import BuildJob
from pipelines.build.settings import BuildSettings
from pipelines.build.steps import gather, row_keys, shards, thin
from pipelines.dataset.card import dataset_card
from pipelines.dataset.folder import BuildFolder
from pipelines.versions import labelling_version, mining_version
from schemas import files, parquet
from schemas.errors import UfetError
from schemas.keys import fingerprint
from schemas.manifest import Manifest, Shard
from schemas.vocabulary import types_text

_MOST_SHOWN = 5


def commit_build(
    folder: BuildFolder,
    job: BuildJob,
    settings: BuildSettings,
    inputs: list[Input],
    skipped: list[str],
    earlier: Manifest | None,
) -> Manifest:
    mined, entities, dealt, held_out, types = (
        files.read_json(f"{job.work}/{name}.json")
        for name in ("mined", "entities", "shards", "held_out", "vocabulary")
    )
    counts, drops, broken = _mining_tally(job, mined)
    counts["entities"] = entities["entities"]
    drops.update({f"wikipedia: {reason}": count for reason, count in entities["drops"].items()})
    drops.update(dealt["drops"])
    unknown = _add_labelling_drops(job, drops)
    shard_markers = [shards.marker(job, shard) for shard in shards.plan(job)]
    given_types = files.read_json(f"{job.work}/given_types.json") or {}
    manifest = Manifest(
        types=types,
        descriptions={name: description for name, description in given_types.items() if description},
        shards=[Shard(**entry) for entry in files.at_once(files.read_json, shard_markers)],
        ontology=job.ontology.name if job.ontology else "ufet",
        fingerprint=job.fingerprint,
        settings={
            **asdict(job.filters),
            "links": job.links,
            "types": settings.types,
            "mining_version": mining_version(),
            "labelling_version": labelling_version(),
            "held_out_digest": held_out["digest"],
            "export_threshold": _export_threshold(job),
        },
        parser=asdict(job.parser) if job.parser else {},
        inputs=[asdict(entry) for entry in inputs],
        counts=dict(+counts),
        drops=dict(sorted((+drops).items())),
        notes=_notes(inputs, job, skipped, broken, unknown),
        unknown_labels=unknown,
        entity_files=entities["files"],
        mention_files=[
            {
                "path": job.cache.table(piece, "mentions").removeprefix(f"{folder.path}/"),
                "corpus": piece.corpus,
                **{
                    kind: mined[piece.key]["counts"].get(f"{kind} mentions", 0)
                    for kind in ("name", "pronoun")
                },
            }
            for piece, _ in job.tables("mentions")
        ],
        mined_keys=list(mined),
        held_out_file=gather.held_out_name(job),
    )
    if not manifest.shards and not manifest.entity_files:
        raise UfetError(_why_nothing(manifest, inputs))
    new_files = [
        *(shard.path for shard in manifest.shards),
        *manifest.entity_files,
        gather.held_out_name(job),
    ]
    _carry_teacher(earlier, manifest, folder)
    side_files = {
        "types.txt": types_text(types),
        "README.md": dataset_card(manifest),
        "broken.jsonl": "".join(orjson.dumps(entry).decode() + "\n" for entry in broken),
    }
    folder.commit(manifest, job.work, new_files, side_files)
    return manifest


def _export_threshold(job: BuildJob) -> float | None:
    """The threshold of teacher rows that were read from an export."""
    paths = [
        job.cache.table(piece, "labelled") for piece, _ in job.tables("labelled") if piece.source == "teacher"
    ]
    found = (pc.max(parquet.read_table(path, ["threshold"])[0]).as_py() for path in paths)
    return max(filter(None, found), default=None)


def teaching_basis(manifest: Manifest) -> str:
    """All that teacher rows rest on. While it stays the same, they hold no stale or held-out sentence."""
    mentions = sorted(entry["path"].rpartition("/")[2] for entry in manifest.mention_files)
    settings = [manifest.settings[name] for name in ("held_out_digest", "dev_share", "test_share")]
    return fingerprint(manifest.types, mentions, settings)


def _carry_teacher(earlier: Manifest | None, manifest: Manifest, folder: BuildFolder) -> None:
    if earlier is None or earlier.teacher is None:
        return
    taught = [shard for shard in earlier.shards if shard.path in earlier.teacher["files"]]
    is_whole = all(parquet.is_whole(folder.resolve(shard.path)) for shard in taught)
    if is_whole and teaching_basis(earlier) == teaching_basis(manifest):
        manifest.shards += taught
        manifest.teacher = earlier.teacher
    else:
        manifest.notes.append(
            "The teacher shards were removed, because the vocabulary, the mentions or the held-out sentences "
            "changed. Run `ufet teach` again."
        )


def _mining_tally(
    job: BuildJob, mined: dict[str, Any]
) -> tuple[Counter[str], Counter[str], list[dict[str, str]]]:
    counts: Counter[str] = Counter()
    drops: Counter[str] = Counter()
    broken = []
    for piece in job.pieces():
        marker = mined[piece.key]
        counts.update(marker["counts"], units=piece.is_parsed)
        drops.update({f"{piece.corpus}: {reason}": count for reason, count in marker["drops"].items()})
        broken += [
            {"file": piece.path, "place": place, "reason": reason} for place, reason in marker["broken"]
        ]
    return counts, drops, broken


def _add_labelling_drops(job: BuildJob, drops: Counter[str]) -> dict[str, dict[str, int]]:
    """Returns the unknown labels of each file."""
    unknown = {}
    pieces = row_keys.pieces_with_rows(job)
    markers = (f"{row_keys.labelled_stem(job, number)}.json" for number in range(len(pieces)))
    for piece, result in zip(pieces, files.at_once(files.read_json, markers), strict=True):
        drops.update({f"{piece.corpus}: {reason}": count for reason, count in result["drops"].items()})
        if result["unknown"]:
            unknown[piece.path] = dict(Counter(result["unknown"]).most_common())
    for bucket in thin.plan(job):
        drops.update(files.read_json(f"{thin.kept_stem(job, bucket)}.json"))
    return unknown


def _notes(
    inputs: list[Input],
    job: BuildJob,
    skipped: list[str],
    broken: list[dict[str, str]],
    unknown: dict[str, dict[str, int]],
) -> list[str]:
    notes = [f"Skipped {cause}" for cause in skipped]
    corpora = {entry.corpus for entry in inputs}
    if job.links and "wikipedia" not in corpora:
        notes += [
            f"--{corpus} gave head words alone: its links need the definitions of --wikipedia."
            for corpus in sorted(corpora & {"wikilinks", "web"})
        ]
    notes += ["Set aside {file}, {place}: {reason}".format(**entry) for entry in broken[:_MOST_SHOWN]]
    if len(broken) > _MOST_SHOWN:
        notes.append("The other broken records are listed in broken.jsonl.")
    for path, labels in unknown.items():
        shown = ", ".join(f"{label} ({count:,})" for label, count in list(labels.items())[:_MOST_SHOWN])
        more = f", and {len(labels) - _MOST_SHOWN:,} more in manifest.json" * (len(labels) > _MOST_SHOWN)
        notes.append(f"{path}: unknown labels were left out: {shown}{more}")
    return notes


def _why_nothing(manifest: Manifest, inputs: list[Input]) -> str:
    names = ", ".join(dict.fromkeys(entry.argument for entry in inputs))
    causes = ", ".join(
        f"{reason} ({count:,})" for reason, count in Counter(manifest.drops).most_common(_MOST_SHOWN)
    )
    why = f"All was dropped: {causes}" if causes else "No noun phrase, definition or labelled row was found"
    return " ".join([f"{names}: gave no example and no entity. {why}.", *manifest.notes[:_MOST_SHOWN]])

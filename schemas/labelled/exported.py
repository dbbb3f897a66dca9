"""The extra keys of a line that `ufet export` wrote, by which a build gets its shard row back."""

import re
from typing import Any, TypeIs

from schemas.example import Example, ExampleWithColumns
from schemas.labelled.offsets import RecordError
from schemas.tables import MENTION_KINDS

_ROW_ID = re.compile(r"[0-9a-f]{16}")
_VERDICTS = ("true_types", "false_types")
_TEXT_COLUMNS = ("corpus", "doc_id", "entity", "file", "place")


def with_exported_columns(example: Example, record: dict[str, Any]) -> Example:
    """People edit exports, so a key counts only while it agrees with the line's tokens and labels."""
    if not (_ROW_ID.fullmatch(example.id) and isinstance(record.get("corpus"), str)):
        return example
    columns = {name: record[name] for name in _TEXT_COLUMNS if type(record.get(name)) is str}
    if record.get("kind") in MENTION_KINDS:
        columns["kind"] = record["kind"]
    if [record.get(name) for name in ("text", "start", "end")] == [example.text, example.start, example.end]:
        columns["id"] = example.id
        match record:
            case {"head_start": int(start), "head_end": int(end)} if 0 <= start <= end <= len(example.text):
                columns |= {"head_start": start, "head_end": end}
    if _are_name_lists(given_by := record.get("given_by")) and len(given_by) == len(example.types):
        columns["given_by"] = given_by
    columns |= {name: record[name] for name in _VERDICTS if _are_name_lists([record.get(name)])}
    columns |= _soft_targets(record, example.types)
    return ExampleWithColumns(example.text, example.start, example.end, example.types, example.id, columns)


def _soft_targets(record: dict[str, Any], labels: tuple[str, ...]) -> dict[str, Any]:
    match record:
        case {"types": list(types), "scores": list(scores), "threshold": float(threshold) | int(threshold)}:
            if len(types) != len(scores) or not all(map(_is_scored_type, types, scores, strict=False)):
                raise RecordError("`scores` must hold a number from 0 to 1 for each of `types`")
            if labels == tuple(name for name, score in zip(types, scores, strict=True) if score >= threshold):
                return {"types": types, "scores": scores, "threshold": threshold}
    return {}


def _are_name_lists(value: Any) -> TypeIs[list[list[str]]]:
    return type(value) is list and all(type(row) is list and {*map(type, row)} <= {str} for row in value)


def _is_scored_type(name: Any, score: Any) -> bool:
    return type(name) is str and name.split() == [name] and type(score) in (int, float) and 0 <= score <= 1

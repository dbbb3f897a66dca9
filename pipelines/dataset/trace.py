"""From a row back to its input."""

from collections.abc import Mapping
from typing import Any

from schemas.manifest import Manifest


def origin_of(manifest: Manifest, row: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """The path and the place, as far as they are known.

    A row that came through an export has only the name of its first file. One of format 1 has neither.
    """
    name = row.get("file")
    own = (
        entry["path"]
        for entry in manifest.inputs
        if (entry["corpus"], entry.get("name", "")) == (row["corpus"], name)
    )
    return next(own, name), row.get("place")

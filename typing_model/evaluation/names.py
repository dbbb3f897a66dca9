"""What the names of several models say: which are seeds of one system, and where each one's files go."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from schemas.errors import UfetError

_SEED = re.compile(r"(?:^|[/._-])seed[-_=]?\d+(?![^\W_])", re.IGNORECASE)
_SUFFIXES = re.compile(r"(?:\.\w+)?(?:\.(?:gz|bz2|xz|zst))?$", re.IGNORECASE)


def refuse_repeats(names: Sequence[str]) -> None:
    if not names:
        raise UfetError("nothing to score: the list is empty")
    seen = set()
    for name in names:
        if (plain := os.path.normpath(name)) in seen:
            raise UfetError(f"{name}: is named twice")
        seen.add(plain)


def systems_of(names: Sequence[str]) -> dict[str, list[str]]:
    """Names that differ only in a part such as `seed-3` are runs of one system."""
    systems: dict[str, list[str]] = {}
    for name in names:
        systems.setdefault(_SEED.sub("", name.rstrip("/")) or ".", []).append(name)
    return {system if len(runs) > 1 else runs[0]: runs for system, runs in systems.items()}


def path_for_each(path: str | None, models: Sequence[str]) -> list[str | None]:
    """With several models, p.json becomes p.base.json and p.compact-seed-0.json."""
    if path is None or len(models) == 1:
        return [path] * len(models)
    if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        raise UfetError(f"{path}: several models need a file each; give a plain file's name to start from")
    plain = [PurePosixPath("/", model.removesuffix(".safetensors")) for model in models]
    shared = posixpath.commonpath(model.parent for model in plain)
    tags = [re.sub(r"\W+", "-", str(model.relative_to(shared))).strip("-") for model in plain]
    suffix = _SUFFIXES.findall(path)[0]
    # With no suffix, a dot would make the model's name one.
    return [f"{path.removesuffix(suffix)}{'.' if suffix else '-'}{tag}{suffix}" for tag in tags]

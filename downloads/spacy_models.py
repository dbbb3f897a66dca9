"""Where a spaCy pipeline's files are, fetched on first use. spaCy itself is not imported."""

import importlib.util
import os
from functools import partial
from pathlib import Path

from downloads.cache import cache_folder, fetch_once
from schemas.errors import UfetError

SPACY_MODEL_VERSION = "3.8.0"
# SHA-256 of each pipeline's package on conda-forge.
SPACY_MODELS = {
    "en_core_web_sm": "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "en_core_web_md": "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
}


def spacy_model_folder(name: str) -> str:
    """The folder that holds config.cfg: from a path, an installed package or the cache, in that order."""
    if os.path.isdir(name):
        if folder := _pipeline_in(Path(name)):
            return folder
        raise UfetError(f"{name}: not a spaCy pipeline (the folder has no config.cfg and meta.json)")
    package = importlib.util.find_spec(name) if name.isidentifier() else None
    if package and package.origin and (folder := _pipeline_in(Path(package.origin).parent)):
        return folder
    if name not in SPACY_MODELS:
        raise UfetError(
            f"{name}: no such folder or installed spaCy pipeline. Install it with "
            f"`python -m spacy download {name}`, or name one that ufet fetches: {', '.join(SPACY_MODELS)}."
        )
    target = cache_folder() / "spacy" / f"{name}-{SPACY_MODEL_VERSION}"
    advice = f"install it with `python -m spacy download {name}`"
    fetch_once(f"spaCy's {name}", target, partial(_download, name), advice)
    if folder := _pipeline_in(target):
        return folder
    raise UfetError(f"{target}: the cached pipeline is damaged. Delete this folder and run again.")


def _pipeline_in(folder: Path) -> str | None:
    """A package keeps its pipeline one level down, in NAME-VERSION."""
    for candidate in [folder, *sorted(folder.glob(f"{folder.name}-*"))]:
        if (candidate / "config.cfg").is_file() and (candidate / "meta.json").is_file():
            return str(candidate.resolve())
    return None


def _download(name: str, work: Path) -> Path:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    # A thread of its own, because a notebook's thread already runs an event loop.
    with ThreadPoolExecutor(1) as pool:
        package = pool.submit(asyncio.run, _unpack_from_conda_forge(name, work)).result()
    return package / "site-packages" / name / f"{name}-{SPACY_MODEL_VERSION}"


async def _unpack_from_conda_forge(name: str, work: Path) -> Path:
    from rattler import Gateway
    from rattler.networking import Client
    from rattler.package_streaming import download_and_extract
    from tqdm import tqdm

    checksum = bytes.fromhex(SPACY_MODELS[name])
    spec = f"spacy-model-{name} =={SPACY_MODEL_VERSION}"
    (records,) = await Gateway(work / "index").query(["conda-forge"], ["noarch"], [spec], recursive=False)
    record = next((record for record in records if record.sha256 == checksum), None)
    if record is None:
        raise LookupError("no package there has the expected checksum")
    with tqdm(total=record.size, desc=name, unit="B", unit_scale=True, disable=None) as progress:
        await download_and_extract(Client(), record.url, work / "package", checksum)
        progress.update(record.size)
    return work / "package"

"""`ufet fetch`: the public inputs and the models, by name."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import NamedTuple

from downloads.http import Download, download, read_page
from downloads.spacy_models import SPACY_MODELS, spacy_model_folder
from downloads.wikimedia import dump_files
from schemas import files
from schemas.errors import UfetError
from typing_model.locate import PACKAGED
from typing_model.settings import MODELS

_BACKBONES = {name: defaults.backbone for name, defaults in MODELS.items() if defaults.backbone}
_FIGER_MAP = (
    "https://raw.githubusercontent.com/xiaoling/figer/cec0d29baaadd6c893195988884ee340261388a4"
    "/src/main/resources/edu/washington/cs/figer/analysis/types.map"
)
_FIGER_DATA = (
    "https://drive.usercontent.google.com/download?id=0B52yRXcdpG6MMnRNV3dTdGdYQ2M&export=download&confirm=t"
)


class PublicInput(NamedTuple):
    about: str
    usage: str  # the flags that read it, with {} for its folder
    downloads: Callable[[str | None, Path], list[Download]]  # given the mirror, if any, and the folder


def _ufet(mirror: str | None, _: Path) -> list[Download]:
    base, name = mirror or "https://nlp.cs.washington.edu/entity_type/data", "ultrafine_acl18.tar.gz"
    return [Download(f"{base}/{name}", name, member="release")]


def _wikilinks(mirror: str | None, _: Path) -> list[Download]:
    base = mirror or "http://iesl.cs.umass.edu/downloads/wiki-link/context-only"
    sums = _md5_list(f"{base}/md5sum", r"\d{3}\.gz")
    return [Download(f"{base}/{name}", name, ("md5", md5)) for name, md5 in sums.items()]


def _figer(mirror: str | None, _: Path) -> list[Download]:
    urls = {"types.map": _FIGER_MAP, "train.data.gz": _FIGER_DATA}
    return [Download(f"{mirror}/{name}" if mirror else url, name) for name, url in urls.items()]


def _glove(mirror: str | None, _: Path) -> list[Download]:
    base, name = f"{mirror or 'https://huggingface.co'}/stanfordnlp/glove", "glove.840B.300d.zip"
    # Under raw/ stands the file's Git LFS pointer, which has its checksum.
    digest = re.search(r"sha256:([0-9a-f]{64})", read_page(f"{base}/raw/main/{name}"))
    if not digest:
        raise UfetError(f"{base}/raw/main/{name}: gives no checksum; the publisher may have moved the file")
    return [Download(f"{base}/resolve/main/{name}", name, ("sha256", digest[1]), "glove.840B.300d.txt")]


def _md5_list(url: str, name_pattern: str) -> dict[str, str]:
    """The server chooses these names, so only those of the expected shape are taken."""
    lines = re.findall(rf"^([0-9a-f]{{32}}) +\*?({name_pattern})\s*$", read_page(url), re.MULTILINE)
    if not lines:
        raise UfetError(f"{url}: lists none of the expected files; the publisher may have moved them")
    return {name: digest for digest, name in lines}


INPUTS = {
    "ufet": PublicInput(
        "The UFET release: crowd labels, types, distant labels and OntoNotes",
        "--crowd {0}/release/crowd/train.json --crowd {0}/release/crowd/dev.json "
        "--types {0}/release/ontology/types.txt",
        _ufet,
    ),
    "simplewiki": PublicInput(
        "The newest finished dump of Simple English Wikipedia",
        "--wikipedia {0}",
        partial(dump_files, "simplewiki"),
    ),
    "enwiki": PublicInput(
        "The newest finished dump of English Wikipedia", "--wikipedia {0}", partial(dump_files, "enwiki")
    ),
    "wikilinks": PublicInput("UMass's Wikilinks, with contexts", "--wikilinks {0}", _wikilinks),
    "figer": PublicInput(
        "FIGER's training data and types.map",
        "--figer {0}/train.data.gz --freebase-map {0}/types.map",
        _figer,
    ),
    "glove": PublicInput(
        "GloVe's 840B vectors, for the BiLSTM models", "--vectors {0}/glove.840B.300d.txt", _glove
    ),
}


class Fetched(NamedTuple):
    paths: list[str]
    usage: str = ""


def catalogue() -> dict[str, str]:
    """What each name stands for."""
    return {
        **{name: entry.about for name, entry in INPUTS.items()},
        **dict.fromkeys(SPACY_MODELS, "A spaCy pipeline, for parsing"),
        **dict.fromkeys(PACKAGED, "That model's backbone, at its pinned revision"),
        **{name: f"{backbone}, for `train --model {name}`" for name, backbone in _BACKBONES.items()},
    }


def fetch(name: str, out: str = "data", mirror: str | None = None) -> Fetched:
    """Inputs go to `out`/NAME. Models go to the cache from which building and training load them."""
    name = name.lower()
    if entry := INPUTS.get(name):
        if not files.is_local(out):
            raise UfetError(f"{out}: `ufet fetch` writes to a local folder; copy the files from there")
        folder = Path(out, name).expanduser()
        items = entry.downloads(mirror and mirror.rstrip("/"), folder)
        paths = [str(download(item, folder)) for item in items]
        return Fetched(paths, entry.usage.format(folder))
    if name not in catalogue():
        close = get_close_matches(name, catalogue(), n=1)
        advice = f"did you mean {close[0]}?" if close else f"the names are {', '.join(catalogue())}"
        raise UfetError(f"nothing to fetch is called {name!r}; {advice}")
    if mirror:
        raise UfetError(
            f"{name}: --mirror is for inputs. For a mirror of the Hugging Face Hub, set HF_ENDPOINT."
        )
    if name in PACKAGED:
        from typing_model.store import read_header

        spec = read_header(name).spec
        return Fetched([_backbone(spec["backbone"], spec["revision"])])
    return Fetched([spacy_model_folder(name) if name in SPACY_MODELS else _backbone(_BACKBONES[name])])


def _backbone(name: str, revision: str | None = None) -> str:
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(
            name,
            revision=revision,
            allow_patterns=["*.json", "*.txt", "*.safetensors"],
            ignore_patterns=["*/*"],
        )
    except Exception as error:  # the Hub client's errors share no narrower base class
        cause = str(error).strip().partition("\n")[0]
        raise UfetError(f"{name}: could not be fetched from the Hugging Face Hub ({cause})") from error

"""spaCy and Stanza behind one tree type. Settle the settings once at launch; load them in each worker."""

import hashlib
import importlib.metadata
import os
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import xxhash

from downloads.cache import cache_folder, fetch_once
from downloads.spacy_models import spacy_model_folder
from extractors.tree import Parser
from schemas.errors import UfetError

PARSERS = ("spacy", "stanza")
DEVICES = ("auto", "cpu", "cuda")
ARITHMETICS = ("int16", "fp32")
DEFAULT_MODELS = {"spacy": "en_core_web_sm", "stanza": "default"}
# The fast path is written for these very files, en_core_web_sm 3.8.0, under whatever name they come.
_FAST_DIGEST = "43852d680ce62352"
_NOT_MODEL_FILES = (".", "README", "LICENSE", "meta.json", "accuracy.json")
_loading = threading.Lock()


@dataclass(frozen=True, slots=True)
class ParserSettings:
    """All that decides which trees a text gets."""

    parser: str
    model: str  # a name, or the absolute path of a folder
    digest: str  # of the model's files
    arithmetic: str  # int16 is the fast path
    device: str


def resolve_parser(
    parser: str = "spacy", model: str | None = None, device: str | None = None, arithmetic: str | None = None
) -> ParserSettings:
    """Fetch the model if need be. On device "auto", spaCy takes the CPU and Stanza a GPU if there is one."""
    device = device or "auto"
    _require("parser", parser, PARSERS)
    _require("device", device, DEVICES)
    if parser == "spacy" and device == "auto":
        device = "cpu"
    model = model or DEFAULT_MODELS[parser]
    digest = _digest(_model_files(parser, model))
    has_fast_path = digest == _FAST_DIGEST and device == "cpu"
    arithmetic = arithmetic or ("int16" if has_fast_path else "fp32")
    _require("arithmetic", arithmetic, ARITHMETICS)
    if arithmetic == "int16" and not has_fast_path:
        raise UfetError(f"{model}: int16 is only for en_core_web_sm 3.8.0 on the CPU; use fp32")
    return ParserSettings(
        parser, os.path.abspath(model) if os.path.isdir(model) else model, digest, arithmetic, device
    )


def uses_gpu(settings: ParserSettings) -> bool:
    """Whether it would, on this machine."""
    if settings.device != "auto":
        return settings.device == "cuda"
    import torch

    return torch.cuda.is_available()


def load_parser(settings: ParserSettings) -> Parser:
    """The process's one parser for these settings. Threads may share it. It computes on one core."""
    with _loading:
        return _load(settings)


@cache
def _load(settings: ParserSettings) -> Parser:
    folder = _model_files(settings.parser, settings.model)
    if _digest(folder) != settings.digest:
        raise UfetError(f"{folder}: this is not the model that the build was started with")
    if settings.parser == "stanza":
        from extractors.parsers.stanza_parser import StanzaParser

        package = None if os.path.isdir(settings.model) else settings.model
        return StanzaParser(folder.parent, settings.digest, package, uses_gpu(settings))
    if settings.arithmetic == "int16":
        from extractors.parsers.fast.parser import FastSpacy

        return FastSpacy(str(folder), settings.digest)
    from extractors.parsers.stock import StockSpacy

    return StockSpacy(settings.model, str(folder), settings.device)


def _require(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UfetError(f"{value}: no such {name}; choose from {', '.join(choices)}")


def _model_files(parser: str, model: str) -> Path:
    return Path(spacy_model_folder(model)) if parser == "spacy" else _stanza_folder(model) / "en"


def _stanza_folder(model: str) -> Path:
    """A folder laid out as Stanza's downloads are: the user's own, or one of its packages, fetched."""
    try:
        version = importlib.metadata.version("stanza")
    except importlib.metadata.PackageNotFoundError as error:
        raise UfetError("Stanza is not installed. Install ufet with its extra: ufet[stanza]") from error
    if os.path.isdir(model):
        if not (Path(model, "resources.json").is_file() and Path(model, "en").is_dir()):
            raise UfetError(f"{model}: not a folder of Stanza models (it needs resources.json and en/)")
        return Path(model).absolute()
    if not model.replace("-", "_").isidentifier():
        raise UfetError(f"{model}: no such folder of Stanza models")

    def download(work: Path) -> Path:
        from extractors.parsers import stanza_parser

        return stanza_parser.download(model, work / model)

    advice = "run `stanza.download('en', FOLDER)` on another machine and name that folder as the model"
    return fetch_once(
        f"Stanza's {model} models", cache_folder() / "stanza" / version / model, download, advice
    )


def _digest(folder: Path) -> str:
    digest = xxhash.xxh3_64()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.name.startswith(_NOT_MODEL_FILES):
            with path.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()

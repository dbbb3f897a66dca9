"""Stanza's English pipeline, which gives Universal Dependencies."""

import shutil
from pathlib import Path
from typing import Any

import stanza
import torch
from stanza.models.common.foundation_cache import FoundationCache

from downloads.cache import cache_folder, make_once
from extractors.parsers import checkpoints
from extractors.parsers.batches import BatchedParser
from extractors.parsers.lemmas import mended
from extractors.tree import Tree
from schemas import files
from schemas.errors import UfetError

PROCESSORS = "tokenize,pos,lemma,depparse"  # Stanza adds its splitter of contractions where one is listed
_NEEDED_FOLDERS = (*PROCESSORS.split(","), "mwt", "pretrain", "forward_charlm", "backward_charlm")


def download(package: str, folder: Path) -> Path:
    stanza.download("en", str(folder), package=package, processors=PROCESSORS)
    if not any(folder.glob("en/depparse/*.pt")):  # Stanza itself only warns
        raise LookupError("Stanza lists no English package of that name")
    return folder


class _Pipeline(stanza.Pipeline):
    """Told to download no models, Stanza would also bar the transformer that `default_accurate` needs."""

    @property
    def foundation_cache(self) -> FoundationCache:
        return self._foundations

    @foundation_cache.setter
    def foundation_cache(self, foundations: FoundationCache) -> None:
        self._foundations = FoundationCache(foundations, local_files_only=False)


def load_pipeline(folder: Path, digest: str, package: str | None, use_gpu: bool) -> stanza.Pipeline:
    """`digest` stands for the folder's model files. With no `package`, the one that the folder holds."""
    try:
        return _Pipeline(
            "en",
            str(_loadable(folder, digest)),
            package=package or _package_in(folder),
            processors=PROCESSORS,
            resources_filepath=str(folder / "resources.json"),
            download_method=None,
            use_gpu=use_gpu,
            logging_level="ERROR",
        )
    except Exception as error:  # a damaged model can raise almost anything
        raise UfetError(f"{folder}: Stanza cannot load English models from here ({error})") from error


def _loadable(folder: Path, digest: str) -> Path:
    """The folder, or a copy of it in the cache whose files torch will load."""
    models = [path for name in _NEEDED_FOLDERS for path in folder.glob(f"en/{name}/*.pt")]

    def copy(work: Path) -> Path:
        for path in models:
            target = work / "models" / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            (checkpoints.convert if checkpoints.is_old(path) else shutil.copyfile)(path, target)
        return work / "models"

    if any(map(checkpoints.is_old, models)):
        return make_once(cache_folder() / "stanza" / "converted" / digest, copy)
    return folder


def _package_in(folder: Path) -> str:
    packages = files.read_json(str(folder / "resources.json"))["en"].get("packages", {})
    for name in sorted(packages, key=lambda name: (not name.startswith("default"), name)):
        if all(
            (folder / f"en/{step}/{packages[name].get(step)}.pt").exists() for step in ("pos", "depparse")
        ):
            return name
    return "default"


class StanzaParser(BatchedParser):
    # The parser's memory grows with the square of a sentence's length.
    piece_characters = 2_000

    def __init__(self, folder: Path, digest: str, package: str | None, use_gpu: bool) -> None:
        super().__init__()
        if use_gpu and not torch.cuda.is_available():
            raise UfetError("Stanza was asked to use a GPU, but PyTorch finds none")
        self._pipeline = load_pipeline(folder, digest, package, use_gpu)

    def parse_batch(self, texts: list[str]) -> list[list[Tree]]:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            documents = self._pipeline.bulk_process(texts)
        finally:
            torch.set_num_threads(threads)  # training may follow in this process
        return [
            [to_tree(sentence, document.text) for sentence in document.sentences] for document in documents
        ]


def to_tree(sentence: Any, text: str) -> Tree:
    """Words are cut from `text`, because Stanza may respell them."""
    kept: list[tuple[Any, int, int]] = []  # Stanza's word, and where it starts and ends
    places = {}
    for token in sentence.tokens:
        if sum(len(word.text) for word in token.words) == token.end_char - token.start_char:
            start = token.start_char
            for word in token.words:
                places[word.id] = len(kept)
                kept.append((word, start, start + len(word.text)))
                start += len(word.text)
        else:  # its words do not spell the token, so the one nearest the root stands for them all
            places |= {word.id: len(kept) for word in token.words}
            kept.append((min(token.words, key=_depth), token.start_char, token.end_char))
    first, last = kept[0][1], kept[-1][2]
    words = [text[start:end] for _, start, end in kept]
    tags = [word.xpos or "XX" for word, _, _ in kept]
    return Tree(
        text[first:last],
        words,
        [start - first for _, start, _ in kept],
        tags,
        [mended(words[i], tags[i], word.lemma or words[i]) for i, (word, _, _) in enumerate(kept)],
        [places[word.head or word.id] for word, _, _ in kept],
        [word.deprel if word.head else "root" for word, _, _ in kept],
        universal=True,
    )


def _depth(word: Any) -> int:
    depth = 0
    while word.head:
        word, depth = word.sent.words[word.head - 1], depth + 1
    return depth

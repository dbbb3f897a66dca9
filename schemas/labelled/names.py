"""What a labelled file's name says about its split and its source."""

import re

_SPLITS = ("train", "dev", "test")
_OTHER_NAMES = dict.fromkeys(("val", "valid", "validation"), "dev")
# The release's `el_` files mix definition and knowledge-base labels; `el_kb_` and those below are ufet's.
_PREFIXES = {
    "head_word": "headword_",
    "kb": "el_kb_",
    "wiki_definition": "el_",
    "teacher": "teacher_",
    "written": "written_",
    "gazetteer": "gazetteer_",
    "function": "function_",
}


def split_of(argument: str) -> tuple[str, str | None]:
    """The path and the split of `PATH:split`; the split is None if the argument names none."""
    path, _, split = argument.rpartition(":")
    return (path, split.lower()) if path and split.lower() in _SPLITS else (argument, None)


def split_in_name(path: str) -> str | None:
    """The split that stands as a word in the file's name, unless there are several."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", _file_name(path))
    splits = {_OTHER_NAMES.get(word, word) for word in map(str.lower, words)}.intersection(_SPLITS)
    return splits.pop() if len(splits) == 1 else None


def release_source(path: str) -> str | None:
    """The source of a distantly supervised file of the UFET release or of an export, by its name."""
    name = _file_name(path).lower()
    for source, prefix in _PREFIXES.items():
        if re.match(rf"{prefix}({'|'.join(_SPLITS)})(?![a-z])", name):
            return source
    return "head_word" if re.match(r"headwords?[._]", name) else None


def release_file_name(source: str, split: str) -> str:
    """The name from which `release_source` and `split_in_name` get the two back."""
    return f"{_PREFIXES.get(source, '')}{split}.json"


def _file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]

"""Labelling functions in the user's own Python file. Its text travels with the job, so any worker has it."""

import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from pipelines.build.knowledge import Mention
from schemas.code import source_digest
from schemas.errors import UfetError
from schemas.keys import fingerprint
from schemas.vocabulary import normalise_type

_PREFIXES = ("label_", "lf_")  # the second is Snorkel's custom
_MODULE = "ufet_labelling_functions"


class Function:
    source = "function"

    def __init__(self, name: str, path: str, call: Callable[[Mention], Any]) -> None:
        self.name, self.path, self._call = name, path, call

    def label(self, mentions: Sequence[Mention]) -> Iterator[tuple[int, Sequence[str]]]:
        mention = None
        with _running(self.path, lambda: f" It came from {self.name}, on {mention and mention.text!r}."):
            for number, mention in enumerate(mentions):
                if (answer := self._call(mention)) is not None and (labels := _labels(answer)):
                    yield number, labels


def _labels(answer: Any) -> list[str]:
    if answer is False:  # as `return condition and "doctor"` gives
        return []
    names: list[Any] = [answer] if isinstance(answer, str | int) else list(answer)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"return a type's name, a list of names, or None, and not {answer!r:.60}")
    labels = [label for label in map(normalise_type, names) if label]
    return sorted(labels) if isinstance(answer, set | frozenset) else labels  # a set's order is by chance


def load_functions(path: str, source: str) -> tuple[list[Function], str]:
    """With a digest of the code, and of the words and numbers that it holds once it has run."""
    # Dataclasses look their module up by name.
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = path
    with _running(path, str):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    named = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    found = [
        Function(name, path, f) for name, f in named.items() if name.startswith(_PREFIXES) and callable(f)
    ]
    if not found:
        raise UfetError(f"{path}: holds no function whose name begins with {' or '.join(_PREFIXES)}")
    return found, fingerprint(source_digest(source.encode()), _plain(named))


def _plain(value: Any, depth: int = 6) -> Any:
    """So that a build is not up to date when a list that the file reads has changed."""
    match value:
        case str() | int() | float():
            return repr(value)
        case re.Pattern():
            return repr((value.pattern, value.flags))
        case dict() if depth:
            return _plain(frozenset(str(_plain(item, depth - 1)) for item in value.items()), 1)
        case list() | tuple() if depth:
            return [_plain(item, depth - 1) for item in value]
        case set() | frozenset() if depth:
            return sorted(str(_plain(item, depth - 1)) for item in value)
    return None


@contextmanager
def _running(path: str, context: Callable[[], str]) -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        raise UfetError(f"{path}, line {error.lineno}: not Python ({error.msg})") from None
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise UfetError(f"{place}: {type(error).__name__}: {error}.{context()}") from None

"""A digest of the code that decides a result, so that nobody has to raise a version by hand."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import xxhash

from schemas.keys import fingerprint

ROOT = Path(__file__).parent.parent
PACKAGES = ("schemas", "downloads", "extractors", "typing_model", "pipelines", "ufet")
# These carry, store or compute as they are told. Any other import is taken to decide something.
_PLUMBING = tuple(
    """
    downloads pipelines.runners pipelines.versions schemas.code schemas.errors schemas.lock schemas.outputs
    schemas.registry apache_beam aiohttp botocore brotli click filelock fsspec gcsfs google huggingface_hub
    indexed_bzip2 isal llvmlite msgpack numba numpy orjson packaging psutil pyarrow rich s3fs safetensors
    stamina tenacity tensorboardX threadpoolctl thrift torch tqdm xopen xxhash
    """.split()  # noqa: SIM905
)


class _Module(NamedTuple):
    digest: str
    imports: frozenset[str]


def code_digest(*modules: str, without: Iterable[str] = (), data: Iterable[str] = ()) -> str:
    """Of these modules, all of ufet that they import, and the versions of the libraries that those import.

    Comments, docstrings and layout do not count. Imports of `without`, or of anything in it, are not
    followed. `data` has globs, from the root of the packages, for files that the code reads.
    """
    barred = tuple(f"{name}." for name in (*_PLUMBING, *without))
    found: dict[str, str] = {}
    waiting = set(modules)
    while waiting:
        name = waiting.pop()
        if path := _path_of(name):
            found[name], imports = _read(path.read_bytes())
            imported = (_module_of(each) for each in imports if not f"{each}.".startswith(barred))
            waiting.update(each for each in imported if each not in found)
        elif name in modules:
            raise ModuleNotFoundError(name)
        elif name not in sys.stdlib_module_names:
            found[name] = _library_version(name)
    paths = sorted(path for pattern in data for path in ROOT.glob(pattern) if path.is_file())
    return fingerprint(found, [path.read_text("utf-8") for path in paths])


def source_digest(source: bytes) -> str:
    """Of one file of Python, likewise."""
    return _read(source).digest


def _path_of(module: str) -> Path | None:
    stem = ROOT.joinpath(*module.split("."))
    # Once installed, ufet's packages stand among the libraries.
    if module.partition(".")[0] not in PACKAGES:
        return None
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


def _module_of(imported: str) -> str:
    """Ufet's module, or the library, that holds this dotted name."""
    while "." in imported and not _path_of(imported):
        imported = imported.rpartition(".")[0]
    return imported


@cache
def _read(source: bytes) -> _Module:
    tree = ast.parse(source, optimize=2)  # which takes out the docstrings
    return _Module(xxhash.xxh3_64_hexdigest(ast.dump(tree).encode()), frozenset(_imports(tree.body)))


def _imports(statements: Iterable[ast.AST]) -> Iterator[str]:
    for node in statements:
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names):
                yield from (f"{module}.{alias.name}" for alias in names)
            case ast.If(ast.Name("TYPE_CHECKING")) | ast.expr():
                pass
            case _:
                yield from _imports(ast.iter_child_nodes(node))


@cache
def _library_version(module: str) -> str:
    try:
        return metadata.version(module)
    except metadata.PackageNotFoundError:
        if not (spec := find_spec(module)) or not spec.origin:
            return ""
        # As markdown_it is in markdown_it_py. Asking every library what it holds takes half a second.
        beside = Path(spec.origin).parent.parent.glob(f"*{module}*.dist-info", case_sensitive=False)
        found = [metadata.Distribution.at(path).version for path in beside]
        return " ".join(
            sorted(found or map(metadata.version, metadata.packages_distributions().get(module, [])))
        )

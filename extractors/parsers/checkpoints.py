"""Stanza saves its models in torch's format from before version 1.6, which torch now loads only by running
the file's pickle. This reads that format as plain data, and writes the zip format, which torch loads safely.

The old format is five pickles (a magic number, a version, facts of the machine, the checkpoint, the keys of
its storages), and then for each storage its length and its bytes.
"""

import pickle
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import torch

from schemas.errors import UfetError

_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


@dataclass(slots=True)
class _Storage:
    dtype: torch.dtype
    values: torch.Tensor | None = None


@dataclass(slots=True)
class _View:
    """Stands for a tensor, so that nothing in the file can act on a real one. It is saved as that tensor."""

    storage: _Storage
    offset: int
    size: tuple[int, ...]
    stride: tuple[int, ...]

    def __reduce_ex__(self, protocol: Any) -> Any:
        assert self.storage.values is not None, "a storage has no bytes"
        return self.storage.values.as_strided(self.size, self.stride, self.offset).__reduce_ex__(protocol)


_ALLOWED: dict[str, Callable[..., Any]] = {
    "collections.OrderedDict": OrderedDict,
    "collections.Counter": Counter,
    "__builtin__.set": set,
    "__builtin__.bytes": lambda: b"",
    "_codecs.encode": lambda text, _: text.encode("latin-1"),  # how this version of pickle spells bytes
    "torch.Size": tuple,
    "torch.device": torch.device,
    "torch._utils._rebuild_tensor_v2": lambda *arguments: _View(*arguments[:4]),
    "torch._utils._rebuild_parameter": lambda view, *_: view,
}


class _PlainData(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], storages: dict[str, _Storage]) -> None:
        super().__init__(stream, encoding="utf-8")
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        if module in ("torch", "torch.cuda") and name in _DTYPES:
            return name
        if make := _ALLOWED.get(f"{module}.{name}"):
            return lambda *arguments: make(*arguments)  # a pickle can set attributes of what it is given
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not plain data")

    def persistent_load(self, identity: Any) -> _Storage:
        kind, name, key, _device, _length, view = identity
        if kind != "storage" or view is not None:
            raise pickle.UnpicklingError("it refers to something that is no whole storage")
        return self._storages.setdefault(key, _Storage(_DTYPES[name]))


def is_old(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) != b"PK\x03\x04"


def convert(source: Path, target: Path) -> None:
    try:
        with source.open("rb") as stream:
            checkpoint = _read(stream, source.stat().st_size)
        torch.save(checkpoint, target)
    except OSError:
        raise
    except Exception as error:  # a damaged pickle can raise almost anything
        raise UfetError(f"{source}: not a model file that can be loaded safely ({error})") from error


def _read(stream: IO[bytes], file_bytes: int) -> Any:
    storages: dict[str, _Storage] = {}
    parts = (_PlainData(stream, storages).load() for _ in range(5))
    if next(parts) != _MAGIC_NUMBER or sys.byteorder != "little":
        raise ValueError("it is not in a format of torch's that this machine reads")
    *_, checkpoint, keys = parts
    for storage in (storages[key] for key in keys):
        size = int.from_bytes(stream.read(8), "little") * storage.dtype.itemsize
        if stream.tell() + size > file_bytes:
            raise ValueError("it is cut short")
        storage.values = torch.empty(size // storage.dtype.itemsize, dtype=storage.dtype)
        stream.readinto(storage.values.view(torch.uint8).numpy())  # type: ignore[attr-defined]
    return checkpoint

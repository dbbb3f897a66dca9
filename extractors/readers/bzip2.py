"""Reading a bzip2 file from any offset.

Its blocks are independent, and each begins with a 48-bit number at some bit of the file. So a dump can
be shared among workers whether it has one stream or many, with no index and no pass over it beforehand.
"""

import io
from collections.abc import Iterator
from typing import IO

import indexed_bzip2

_BLOCK, _STREAM_END = 0x314159265359, 0x177245385090
_MAGIC_BITS, _CHECKSUM_BITS = 48, 32
_READ_BYTES = 1 << 19
_LONGEST_BLOCK_BITS = 8 * 3_000_000  # 900 kB of content cannot grow to this
_LONGEST_STREAM_GAP_BITS = 120  # the end mark, its checksum, padding and the next stream's header
# At each of the eight bit positions, five whole bytes lie inside the number.
_PATTERNS = [
    ((magic << (8 - shift)).to_bytes(7)[1:6], shift, magic)
    for magic in (_BLOCK, _STREAM_END)
    for shift in range(8)
]


def _bits(data: bytes, start: int, stop: int) -> int:
    return int.from_bytes(data[start // 8 : (stop + 7) // 8]) >> (-stop % 8) & ((1 << (stop - start)) - 1)


def _marks(data: bytes, since: int) -> list[tuple[int, int]]:
    """The bit offset and value of each magic number in `data`, from byte `since` on."""
    found = []
    for pattern, shift, magic in _PATTERNS:
        at = since
        while (at := data.find(pattern, at + 1)) > 0:
            bit = (at - 1) * 8 + shift
            if bit + _MAGIC_BITS <= 8 * len(data) and _bits(data, bit, bit + _MAGIC_BITS) == magic:
                found.append((bit, magic))
    return sorted(found)


def _decompress(data: bytes, start: int, stop: int) -> bytes | None:
    """The block between two bit offsets, wrapped as a stream of its own; None if it is not a sound block."""
    checksum = _bits(data, start + _MAGIC_BITS, start + _MAGIC_BITS + _CHECKSUM_BITS)
    body = (_bits(data, start, stop) << _MAGIC_BITS | _STREAM_END) << _CHECKSUM_BITS | checksum
    length = stop - start + _MAGIC_BITS + _CHECKSUM_BITS
    stream = b"BZh9" + (body << (-length % 8)).to_bytes((length + 7) // 8)
    try:
        with indexed_bzip2.open(io.BytesIO(stream), parallelization=1) as reader:
            return reader.read()
    except ValueError, RuntimeError:
        return None


def blocks(raw: IO[bytes], offset: int) -> Iterator[tuple[int, bytes]]:
    """The byte offset and content of each block that begins at or after `offset`."""
    raw.seek(offset)
    data, start, kind, failures = b"", -1, _STREAM_END, 0
    while more := raw.read(_READ_BYTES):
        since = max(0, len(data) - 6)
        data += more
        for bit, magic in _marks(data, since):
            if bit <= start:
                continue
            if kind == _BLOCK:
                content = _decompress(data, start, bit)
                if content is None:
                    # About one dump in a thousand holds a magic number by chance. Two in a block is damage.
                    if (failures := failures + 1) > 1:
                        raise OSError(f"damaged bzip2 data after byte {offset + start // 8}")
                    continue
                yield offset + start // 8, content
            elif start >= 0 and bit - start > _LONGEST_STREAM_GAP_BITS:
                raise OSError(f"damaged bzip2 data after byte {offset + start // 8}")
            start, kind, failures = bit, magic, 0
        if start > 0:
            data, offset, start = data[start // 8 :], offset + start // 8, start % 8
        if 8 * len(data) > _LONGEST_BLOCK_BITS:
            raise OSError(f"damaged bzip2 data after byte {offset}")
    if failures:
        raise OSError(f"damaged bzip2 data after byte {offset}")
    if kind == _BLOCK:
        raise EOFError("its last bzip2 block is not whole")

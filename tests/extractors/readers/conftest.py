import bz2
import gzip
import lzma

import pytest

from extractors.readers import READERS, units
from extractors.records import LineCount, place_in_file

_COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text or bytes to a new file, compressed as its name says, and give its path."""

    def save(name, content, compress=True):
        path = tmp_path_factory.mktemp("input") / name
        data = content.encode() if isinstance(content, str) else content
        path.write_bytes(_COMPRESSORS.get(path.suffix, bytes)(data) if compress else data)
        return str(path)

    return save


@pytest.fixture(scope="session")
def read(read_units):
    """Every record of a file, placed as a build places it. With `unit_bytes`, there must be several units."""

    def read(source, path, unit_bytes=None, links=True):
        with pytest.MonkeyPatch.context() as patch:
            if unit_bytes:
                patch.setattr(units, "UNIT_BYTES", unit_bytes)
            planned = READERS[source].plan(path)
        assert len(planned) > 1 or not unit_bytes
        return read_units(source, planned, links)

    return read


@pytest.fixture(scope="session")
def read_units():
    def read_units(source, planned, links=True):
        records, lines = [], 0
        for record in (record for unit in planned for record in READERS[source].read(unit, links)):
            if isinstance(record, LineCount):
                lines += record.lines
            elif hasattr(record, "place"):
                records.append(record._replace(place=place_in_file(record.place, lines)))
            else:
                records.append(record)
        return records

    return read_units

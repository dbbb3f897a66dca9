import bz2
import errno
import gzip
import lzma
import os
from compression import zstd

import orjson
import pytest

from schemas import files
from schemas.errors import UfetError


def test_a_folder_or_glob_gives_its_visible_files_sorted(tmp_path):
    for name in ("b.txt", "a.txt", "sub/c.txt", ".hidden", ".git/d.txt", "odd[1].json"):
        files.write_json(f"{tmp_path}/{name}", 0)

    def expand(pattern):
        return [path.removeprefix(f"{tmp_path}/") for path in files.expand(f"{tmp_path}/{pattern}")]

    assert expand("") == ["a.txt", "b.txt", "odd[1].json", "sub/c.txt"]
    assert expand("*.txt") == ["a.txt", "b.txt"]
    assert expand("s*") == ["sub/c.txt"]
    assert expand("odd[1].json") == ["odd[1].json"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(UfetError, match="empty: the folder holds no files"):
        expand("empty")


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_compression_is_told_by_content_and_a_cut_is_named(tmp_path, compress):
    path, lines = tmp_path / "plain.txt", [f"line {number}" for number in range(1000)]
    path.write_bytes(compress("\n".join(lines).encode()))
    assert list(files.read_lines(str(path))) == lines
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(UfetError, match=r"plain\.txt: the file is cut short"):
        list(files.read_lines(str(path)))
    path.write_bytes(path.read_bytes()[:7] + b"\xff" * 3000)
    with pytest.raises(UfetError, match=r"plain\.txt: cannot be read"):
        list(files.read_lines(str(path)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_are_the_same_across_chunks_encodings_and_endings(tmp_path, monkeypatch, encoding, ending):
    monkeypatch.setattr(files, "_CHUNK_BYTES", 3)
    lines = ["é🙂", "", "a\u2028b"]
    (tmp_path / "a").write_bytes("".join(line + ending for line in lines).encode(encoding))
    assert list(files.read_lines(f"{tmp_path}/a")) == lines


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[\n1,\n\xe9]", "line 3: not UTF-8"),
        (b"[\n1,,]", "line 2: not JSON"),
        (b"\n" + b"1" * 99, "2: longer"),
    ],
)
def test_a_bad_line_is_named(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 50)
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(UfetError, match=message):
        files.read_json(f"{tmp_path}/a")


@pytest.mark.parametrize(
    ("error", "raised"),
    [(OSError(errno.ENOSPC, "No space"), UfetError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_write_that_fails_leaves_the_earlier_file_alone(tmp_path, error, raised):
    path = f"{tmp_path}/a.json"
    files.write_json(path, "old")
    with pytest.raises(raised), files.write_atomically(path) as stream:
        stream.write(b'"new"')
        stream.flush()
        assert files.expand(str(tmp_path)) == [path] and files.read_json(path) == "old"
        raise error
    assert files.files_under(str(tmp_path)) == [path] and files.read_json(path) == "old"


def test_removing_what_is_not_there_is_no_error(tmp_path):
    files.write_json(f"{tmp_path}/a/b", 0)
    for _ in range(2):
        files.remove(f"{tmp_path}/a/b")
        files.remove_tree(f"{tmp_path}/a")
    assert not files.exists(f"{tmp_path}/a") and files.files_under(f"{tmp_path}/a") == []


def test_linked_folders_are_read_once_and_loops_end(tmp_path):
    for name in ("in/real/a.txt", "elsewhere/b.txt", "beside.txt"):
        files.write_json(f"{tmp_path}/{name}", 0)
    links = {"alias": "real", "more": "../elsewhere", "up": "..", "real/back": "..", "lost": "gone", "o": "o"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    (tmp_path / "elsewhere/return").symlink_to("../in")
    os.mkfifo(tmp_path / "in/pipe")
    for pattern in ("in", "in/**", "in/**/*.txt", "i?/**/*.txt"):
        skipped = []
        found = files.expand(f"{tmp_path}/{pattern}", skipped.append)
        assert found == [f"{tmp_path}/in/more/b.txt", f"{tmp_path}/in/real/a.txt"]
        assert sorted(cause.removeprefix(f"{tmp_path}/in/") for cause in skipped) == [
            *("lost: a link that leads nowhere", "o: a link that leads nowhere", "pipe: not a plain file")
        ]
    with pytest.raises(UfetError, match="a pipe or a device"):
        files.expand(f"{tmp_path}/in/pipe")


@pytest.mark.parametrize("name", ["r\udce9sum\udce9", "a::b", "100%41", "[1]*", "two\nlines ", "a\\b", "~"])
def test_an_odd_name_is_found_read_and_fit_for_json(tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / name)
    (tmp_path / name / name).write_text("Text.")
    for pattern in (str(tmp_path), "*"):
        (path,) = orjson.loads(orjson.dumps(files.expand(pattern)))
        assert (list(files.read_lines(path)), files.size(path), files.absolute(path)) == (["Text."], 5, path)


def test_bad_bytes_are_told_from_any_real_text():
    assert files.has_bad_bytes(files.decode(b"caf\xe9"))
    assert not files.has_bad_bytes(files.decode("café \ufffd 🙂".encode()))


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    (tmp_path / "a").touch(0o600)
    files.write_json(f"{tmp_path}/a", 0)
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600

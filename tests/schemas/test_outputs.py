import os
import stat

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from schemas import files, outputs
from schemas.errors import UfetError

KIND = outputs.Kind("predictions", outputs.json_lines("scores"), outputs.parquet("scores"))
OLD, NEW = b'{"scores": [1]}\n', b'{"scores": [2]}\n'


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, content=NEW, inputs=()):
    with outputs.claim((path, KIND), inputs=inputs) as (output,), output.open() as stream:
        stream.write(content)


@pytest.mark.parametrize("name", ["a", "a.jsonl", "A.JSON", "new/a.jsonl.gz", "a.json.zst", "a.bz2", "a.xz"])
def test_its_own_output_is_replaced_and_nothing_is_left_beside_it(tmp_path, name):
    for content in (b"", OLD, NEW):
        write(name, content)
    assert list(files.read_lines(name)) == [NEW.decode().strip()]
    assert ((tmp_path / name).read_bytes() != NEW) == name.endswith(("z", "zst", "bz2"))
    assert os.listdir((tmp_path / name).parent) == [os.path.basename(name)]


@pytest.mark.parametrize(
    "content", [b"My notes.\n", b'{"text": "gold"}\n', b"[1]", b"\n", b"\xff\x00", b"PAR1"]
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_another_file_is_refused_before_the_work(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UfetError, match=f"{name}: exists and holds no"), outputs.claim((name, KIND)):
        pytest.fail("the work began")
    assert (tmp_path / name).read_bytes() == content


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with outputs.claim(("a", KIND)) as (output,), pytest.raises(UfetError, match="exists"), output.open():
        (tmp_path / "a").write_text("Mine.")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine."]


def test_parquet_is_known_by_its_columns():
    pq.write_table(pa.table({"scores": [1]}), "ours.parquet")
    pq.write_table(pa.table({"salary": [1]}), "theirs.parquet")
    with outputs.claim(("ours.parquet", KIND), (None, KIND)) as (output, absent):
        assert (output.format.name, absent) == ("parquet", None)
    with pytest.raises(UfetError, match="not replaced"):
        write("theirs.parquet")


@pytest.mark.parametrize("name", ["a.csv", "a.txt.gz", "a.parquet.gz", "a.jsonl.zip"])
def test_a_suffix_of_another_format_is_refused(name):
    with pytest.raises(UfetError, match=r"use \.jsonl"):
        write(name)
    assert not os.listdir()


@pytest.mark.parametrize("spelling", ["./in/a.jsonl", "soft", "hard", "in", "in/*.jsonl", "linked/a.jsonl"])
def test_an_input_is_never_replaced(tmp_path, spelling):
    write("in/a.jsonl", OLD)
    os.symlink("in/a.jsonl", "soft")
    os.symlink("in", "linked")
    os.link("in/a.jsonl", "hard")
    with pytest.raises(UfetError, match="is also an input"):
        write(tmp_path / "in/a.jsonl", inputs=[None, "missing", spelling])
    assert (tmp_path / "in/a.jsonl").read_bytes() == OLD


def test_two_outputs_share_no_file_but_may_share_a_device():
    os.symlink("a", "b")
    with pytest.raises(UfetError, match="cannot hold both"), outputs.claim(("./a", KIND), ("b", KIND)):
        pass
    with outputs.claim((os.devnull, KIND), (os.devnull, KIND)) as (first, _), first.open() as stream:
        stream.write(NEW)
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)


def test_a_link_stays_and_its_target_is_written(tmp_path):
    os.symlink("target", "link")
    write("link", OLD)
    write("link")
    assert os.path.islink("link") and (tmp_path / "target").read_bytes() == NEW


def test_pipes_and_open_descriptors_are_written_to(tmp_path, capsysbinary):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write("pipe")
        assert reader.read() == NEW and (tmp_path / "pipe").is_fifo()
    (tmp_path / "log").write_bytes(b"Earlier.\n")
    with open("log", "ab") as log:
        write(f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log").read_bytes() == b"Earlier.\n" + NEW
    write("-")
    assert capsysbinary.readouterr().out == NEW


def test_one_writer_at_a_time_and_no_folder_for_a_file():
    with outputs.claim(("a", KIND)), pytest.raises(UfetError, match="another ufet job"):
        write("./a")
    write("a")
    with pytest.raises(UfetError, match="is a folder"):
        write(".")

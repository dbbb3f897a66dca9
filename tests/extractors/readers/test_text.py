import json
import math
import random
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.readers import prose, text
from extractors.records import Broken, Document, Original, Skipped, Unit, WrongFormatError
from schemas import files
from schemas.errors import UfetError

WRAPPED = """The old doctor who lived in the café on the
hill met Mr. Smith in Boston and bought a
car from him.

A second paragraph follows.
"""


def paragraphs(records):
    return [paragraph for record in records for paragraph in record.paragraphs]


@pytest.mark.parametrize("content", [WRAPPED, '{"text": "A café."}\n\n{"id": 7, "text": "A dog."}\n'])
@pytest.mark.parametrize("name", ["other.TXT", "other.gz", "other.bz2", "other.xz"])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r"), ("utf-8", " \n")]
)
def test_how_a_file_is_saved_changes_nothing(save, read, content, name, encoding, newline):
    variant = save(name, content.replace("\n", newline).encode(encoding))
    assert read("text", variant) == read("text", save("a.txt", content))


LINES = ["", "", "\f", "12", "A Running Head", "犬。", "A dog ran.", "its owner came home.", "- an item"]
LINES += ["The café by the harbour stood open to", "the sea and it was visited by Captain"]


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.integers(), st.sets(st.integers(1, 5000), max_size=6), st.sampled_from(["a.txt", "a.txt.gz"]))
def test_any_cuts_give_the_records_of_the_whole_file(save, read_units, seed, cuts, name):
    path = save(name, "\n".join(["First.", *random.Random(seed).choices(LINES, k=300)]))
    parts = [Unit(path, start, stop) for start, stop in pairwise([0, *sorted(cuts), None])]
    assert read_units("text", parts) == list(text.read(Unit(path)))


@pytest.mark.parametrize("name", ["a.txt", "README.md"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-8", "\r")])
def test_originals_point_into_the_unchanged_file(save, name, encoding, newline):
    content = ("\n" + WRAPPED).replace("\n", newline)
    first, second = text.originals(save(name, content.encode(encoding)))
    assert (first.place, second.place, second.paragraphs) == (
        "line 2",
        "line 6",
        ["A second paragraph follows."],
    )
    assert first.text.split() == WRAPPED.partition("\n\n")[0].split()
    assert all(content.startswith(found.text, found.start) for found in (first, second))


def test_originals_keep_the_other_fields(save, tmp_path):
    row = {"Id": 7, "Text": "A  dog.", "year": 1999}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
    for path, place in (save("a.jsonl", json.dumps(row)), "line 1"), (str(tmp_path / "a.parquet"), "row 1"):
        assert list(text.originals(path)) == [
            Original(place, "A  dog.", 0, ["A dog."], {"Id": 7, "year": 1999})
        ]


def test_json_as_python_and_javascript_write_it(save, read):
    rows = [{"id": math.nan, "text": "A cut \ud83d smile 😀."}, {"text": math.nan}]
    document, gap = read("text", save("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert (document.paragraphs, gap) == (["A cut smile 😀."], Skipped("empty_document"))
    assert document.id == prose.content_id(document.paragraphs)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_a_large_json_file_has_several_units(save, read, name):
    path = save(name, "".join(json.dumps({"id": i, "text": f"Dog {i} ran."}) + "\n" for i in range(200)))
    assert read("text", path, 300) == [
        Document(str(i), [f"Dog {i} ran."], (), f"line {i + 1}") for i in range(200)
    ]


@pytest.mark.parametrize("row_group_size", [70, 1000])
def test_parquet_is_split_by_rows(tmp_path, read, row_group_size):
    path = str(tmp_path / "a.parquet")
    table = pa.table({"ID": range(600), "Text": [f"Dog {i} ran." for i in range(600)]})
    pq.write_table(table, path, row_group_size=row_group_size)
    assert read("text", path, 2000) == [
        Document(str(i), [f"Dog {i} ran."], (), f"row {i + 1}") for i in range(600)
    ]
    Path(path).write_bytes(Path(path).read_bytes()[:-30])
    with pytest.raises(UfetError, match="cut short"):
        read("text", path)


def test_parquet_without_text_is_refused(tmp_path, read):
    pq.write_table(pa.table({"body": ["A dog."]}), tmp_path / "a.parquet")
    with pytest.raises(WrongFormatError, match="it has body"):
        read("text", str(tmp_path / "a.parquet"))


def test_simple_html_and_invisible_characters_are_removed(save, read):
    row = {"id": 3.0, "text": "A <b>go\xadod</b>\xa0film &amp; more.<br /><br />If a<b, go."}
    assert read("text", save("a.jsonl", json.dumps(row))) == [
        Document("3", ["A good film & more.", "If a<b, go."], place="line 1")
    ]


def test_bad_records_are_set_aside(save, read, monkeypatch):
    monkeypatch.setattr(prose, "MAX_DOCUMENT_CHARACTERS", 50)
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 100)
    long, longer = (json.dumps({"text": "x" * n}) for n in (60, 200))
    lines = ["[1]", '{"text": 4}', long, longer, '{"text": null}', '{"text": "Fine."}', '{"text": "cu']
    records = read("text", save("a.jsonl", "\n".join(lines) + "\n"))
    assert [type(record) for record in records] == [Broken] * 4 + [Skipped, Document, Broken]
    assert records[-1].place == "line 7"


def test_a_cut_file_is_an_error(save, read):
    with pytest.raises(UfetError, match="line 2: the file is cut short"):
        read("text", save("a", b'{"text": "A dog."}\n{"text": "A c'))


@pytest.mark.parametrize("line", [b"%s\n\n", b'{"text": "%s"}\n\n'])
def test_a_stray_byte_costs_one_record(save, read, line):
    sound, broken = read("text", save("a", line % "A café.".encode() + line % b"A caf\xe9."))
    assert (sound.paragraphs, broken) == (["A café."], Broken("line 3", files.NOT_UTF8))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("LICENSE.txt", "Use it freely.", "licence"),
        ("a.csv", "id,text\n1,A dog.", ".csv"),
        ("a.json", '[{"text": "A dog."}]', "JSON array"),
        ("a.jsonl", '{"body": "A dog."}', '"text" key'),
        ("a.txt", '<DOC id="a" type="story" >', "--gigaword"),
        ("a.docx", b"PK\x03\x04" + b"x" * 1000, "zip"),
        ("a.txt", b"Fine.\ncaf\xe9\n", "line 2: not UTF-8"),
        ("a.png", b"\x89PNG\0\0\0\rIHDR", "not text"),
    ],
)
def test_other_files_are_refused(save, read, name, content, cause):
    with pytest.raises(WrongFormatError, match=cause):
        read("text", save(name, content))


def test_accents_and_terminal_colours_do_not_change_a_document(save, read):
    assert read("text", save("a", "\x1b[32mA cafe\u0301.\x1b[0m")) == read("text", save("b", "A caf\xe9."))

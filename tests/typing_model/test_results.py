"""The four formats that `predict --out` writes."""

import csv
import datetime
import gzip
import json
import os
import re

import lxml.html
import pyarrow.parquet as pq
import pytest

from schemas.example import Example
from typing_model.prediction import page, tables
from typing_model.prediction.passages import Mention, Passage

SENTENCES = ["we met {the singer} near {the village}.", "=1+1 <script>{the card}</script> & é"]


@pytest.fixture
def predict(trained, run, tmp_path):
    def write(name, records):
        source = tmp_path / "in.jsonl"
        source.write_text("".join(json.dumps(record) + "\n" for record in records))
        run("predict", trained("bilstm"), "--input", source, "--out", tmp_path / name)
        return tmp_path / name

    return write


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_tables_hold_the_same_results(predict):
    records = [{"text": text, "id": n, "desk": "news"} for n, text in enumerate(SENTENCES)]
    lines = gzip.decompress(predict("a.jsonl.gz", records).read_bytes()).splitlines()
    results = [json.loads(line) for line in lines]
    assert [result["mention"] for result in results] == ["the singer", "the village", "the card"]
    assert pq.read_table(predict("a.parquet", records)).to_pylist() == results
    for row, result in zip(read_csv(predict("a.csv", records)), results, strict=True):
        assert list(row) == list(result) and row["types"].split() == result["types"]
        assert list(map(float, row["scores"].split())) == result["scores"]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv", "csv.gz", "html"])
def test_earlier_results_are_replaced_even_if_there_were_none(predict, suffix):
    empty = predict(f"a.{suffix}", []).read_bytes()
    first = predict(f"a.{suffix}", [{"text": "{the firm}"}]).read_bytes()
    assert empty != first != predict(f"a.{suffix}", [{"text": "{the card}"}]).read_bytes()


@pytest.mark.parametrize("name", ["notes.jsonl", "notes.parquet", "notes.csv", "notes.html", "notes"])
def test_no_other_file_is_replaced(trained, run, tmp_path, name):
    (tmp_path / name).write_text('{"text": "mine", "types": []}\n')
    assert name in run("predict", trained("bilstm"), "{it}", "--out", tmp_path / name, status=1).stderr
    assert "mine" in (tmp_path / name).read_text()


def test_a_pipe_is_written_to(trained, run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.parquet")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        run("predict", trained("bilstm"), "{the card}", "--out", pipe)
        (tmp_path / "copy").write_bytes(reader.read())
    assert pipe.is_fifo() and pq.read_table(tmp_path / "copy")["mention"].to_pylist() == ["the card"]


def test_no_cell_is_a_formula(predict):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"]
    path = predict("a.csv", [{"text": "={it}", "id": text, "=A1": text, "n": -1} for text in formulas])
    rows = read_csv(path)
    assert [row["'=A1"] for row in rows] == [row["id"] for row in rows] == [f"'{text}" for text in formulas]
    assert (rows[0]["text"], rows[0]["n"]) == ("'=it", "-1") and path.read_bytes().startswith(b"\xef\xbb\xbf")


def test_fields_may_change_from_batch_to_batch(predict, monkeypatch):
    monkeypatch.setattr(tables, "_BATCH_ROWS", 1)
    fields = [
        {"price": 1, "code": 1, "tags": [], "meta": {"a": 1}, "hollow": {}, "big": 2**60 + 1},
        {"price": 2.5, "code": "x", "tags": ["a"], "meta": {"b": "c"}, "big": 0.5, "late": True},
    ]
    records = [{"text": "{it}", **more} for more in fields]
    assert pq.read_table(predict("a.parquet", records), columns=[*fields[0], "late"]).to_pydict() == {
        "price": [1, 2.5],
        "code": ["1", "x"],
        "tags": [[], ["a"]],
        "meta": [{"a": 1, "b": None}, {"a": None, "b": "c"}],
        "hollow": ["{}", None],
        "big": [str(2**60 + 1), "0.5"],
        "late": [None, True],
    }
    assert [row["late"] for row in read_csv(predict("a.csv", records))] == ["", "True"]


def test_json_takes_what_a_parquet_file_may_hold():
    assert tables.as_json([datetime.date(2020, 1, 2), b"\xff"]) == b'["2020-01-02","/w=="]'


def test_the_page_shows_the_text_as_text_and_loads_nothing(predict):
    source = predict("a.html", [{"text": text, "id": "<img src=x>"} for text in SENTENCES]).read_text()
    root = lxml.html.fromstring(source)
    assert [p.text_content() for p in root.iter("p")] == [re.sub("[{}]", "", text) for text in SENTENCES]
    assert [h.text for h in root.iter("h2")] == ["<img src=x>"]
    marks = {mark.text: mark for mark in root.iter("mark")}
    assert "singer" in marks["the singer"].get("data-types") and "card 0." in marks["the card"].get("title")
    assert not root.xpath("//script | //*[@src or @href]") and "url(" not in source


def test_marks_nest_and_never_cross():
    text, spans = "abcdefgh", [(1, 2), (0, 4), (0, 1), (3, 6), (6, 8)]
    passage = Passage(text, [Mention(Example(text, *span)) for span in spans], {}, types=[{}] * len(spans))
    drawn = "".join(run + {None: "]", False: ""}.get(mark, "[") for run, mark in page._runs(passage))
    assert drawn == "[[a][b]c[d]]ef[gh]"

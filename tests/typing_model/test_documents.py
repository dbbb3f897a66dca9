"""Whole documents, through the real readers and parser."""

import gzip
import itertools
import json
import subprocess
import sys
from pathlib import Path

import lxml.html
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipelines.documents.finding import Documents
from ufet import UfetError, load, type_documents

WRAPPED = """\
Last spring 😀 a large crowd of people met the old
singer, and then the boxer at long last thanked a
nurse who had been waiting there for him since the
morning. In fact, it rained.

Yes!

She left the café.
"""
PAGE = """<!doctype html><title>The firm</title><nav><a href="/">The firm</a></nav>
<p>The <b>firm</b> said that it was sold to a bank &amp; to the
old village.</p>"""


@pytest.fixture
def predict(ufet, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()

    def run(*arguments, fails=False):
        output = ufet("predict", trained("bilstm"), "--find-mentions", "--json", *arguments, fails=fails)
        results = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
        return results, [line for line in output.splitlines() if not line.startswith("{")]

    return run


@pytest.fixture(scope="module")
def predictor(trained):
    return load(trained("bilstm"))


def cut(text, results):
    return [text[result["doc_start"] : result["doc_end"]] for result in results]


@pytest.mark.parametrize(
    ("ending", "encode"),
    [
        ("\n", str.encode),
        ("\r\n", lambda text: text.encode("utf-8-sig")),
        ("\r\n", lambda text: text.encode("utf-16")),
        ("\n", lambda text: gzip.compress(text.encode())),
    ],
)
def test_wrapped_lines_are_one_sentence_and_offsets_count_in_the_file(predict, ending, encode):
    text = WRAPPED.replace("\n", ending)
    Path("notes/a.txt").write_bytes(encode(text))
    results, _ = predict("--input", "notes")
    assert [" ".join(found.split()) for found in cut(text, results)] == [r["mention"] for r in results]
    assert f"the old{ending}singer" in cut(text, results) and "it" not in cut(text, results)
    assert results[0]["text"].endswith("since the morning.")
    assert [results[-1][key] for key in ("file", "doc_place", "mention")] == [
        "notes/a.txt",
        "line 8",
        "the café",
    ]


def test_a_folder_may_mix_records_and_pages(predict):
    record = {"id": 7, "Text": "It rained.  The\nsinger left.", "file": "mine", "tags": ["a"]}
    Path("notes/a.jsonl").write_text(f"\n{json.dumps(record)}\n")
    pq.write_table(pa.Table.from_pylist([record]), "notes/b.parquet")
    Path("notes/c.html").write_text(PAGE)
    Path("notes/d.png").write_bytes(b"\x89PNG" + bytes(100))
    (first, second, *rest), told = predict("--input", "notes/")
    assert second == first | {"file": "notes/b.parquet", "doc_place": "row 1"}
    assert (first["id"], first["doc_place"], first["input_file"], first["tags"]) == (
        "7",
        "line 2",
        "mine",
        ["a"],
    )
    assert cut(record["Text"], [first])[0].endswith("singer") and "singer" in first["types"]
    assert cut(PAGE, rest) == ["The <b>firm", "it", "a bank", "the\nold village"]
    assert len(told) == 1 and "d.png" in told[0]
    assert "d.png: not text" in predict("--input", "notes/d.png", fails=True)[1][-1]


def test_a_broken_record_stops_the_run_or_is_listed(predict):
    Path("a.jsonl").write_text('{"text": "She left."}\n{"text": 5}\n{"text": "He came."}\n')
    results, told = predict("--input", "a.jsonl", fails=True)
    assert not results and "a.jsonl, line 2" in told[-1]
    results, told = predict("--input", "a.jsonl", "--skip-broken")
    assert [r["mention"] for r in results] == ["She", "He"] and len(told) == 1 and "line 2" in told[0]


def test_python_gives_what_the_command_gives(predict, predictor):
    Path("a.txt").write_text(WRAPPED)
    assert list(type_documents(files=Path("a.txt"), model=predictor)) == predict("--input", "a.txt")[0]
    assert list(type_documents(WRAPPED, model=predictor)) == predict(WRAPPED)[0]


def test_the_page_has_the_paragraphs_without_a_mention_too(predictor, tmp_path):
    results = type_documents([WRAPPED, {"text": "He came.", "id": "b"}], model=predictor)
    results.save(tmp_path / "a.html")
    root = lxml.html.parse(tmp_path / "a.html")
    assert [p.text_content() for p in root.iter("p")][1:] == ["Yes!", "She left the café.", "He came."]
    assert [h.text for h in root.iter("h2")] == ["text 1", "b"]
    with pytest.raises(UfetError, match="used up"):
        results.save(tmp_path / "a.csv")


def test_an_endless_stream_gives_its_first_results(predictor):
    taken = itertools.count()
    texts = ({"text": "She left." if n == 1 else "Yes! " * 100, "n": n} for n in taken)
    assert next(type_documents(texts, model=predictor))["n"] == 1 and next(taken) < 1000


def test_one_long_line_is_parsed_in_pieces():
    text = "The boxer met a singer. " * 1000
    passages = list(Documents(text).passages())
    starts = [mention.columns["doc_start"] for passage in passages for mention in passage.mentions]
    assert len(passages) > 2 and starts == [24 * n + first for n in range(1000) for first in (0, 14)]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("notes/", "give it as files="),
        (["a.txt", "b.txt"], "give it as files="),
        (Path("a"), "give it as files="),
        (pa.table({"text": ["She left."]}), "to_pylist"),
        (["She left.", {"body": "He came."}], "text 2: no `text`; the keys are body"),
        ([b"She left."], "text 1: give a string or a dict"),
    ],
)
def test_what_is_no_text_is_refused(texts, cause, predictor):
    with pytest.raises(UfetError, match=cause):
        list(type_documents(texts, model=predictor))


def test_the_front_door_and_the_finder_import_nothing_heavy():
    script = (
        "import sys, ufet; heavy = {'torch', 'apache_beam', 'spacy'}\n"
        "print((heavy | {'numpy', 'pyarrow'}) & set(sys.modules))\n"
        "ufet.type_documents('She left.'); print((heavy | {'jinja2', 'lxml'}) & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\nset()\n"

"""The public transforms, on Beam's own local runner."""

import pickle
import re
import sys
import uuid
from collections import Counter
from pathlib import Path

import apache_beam as beam
import pyarrow.parquet as pq
import pytest
from apache_beam.options.pipeline_options import PipelineOptions

from pipelines.transforms import MineMentions, ReadDocuments, ReadLinks, TypeMentions
from schemas.errors import UfetError
from schemas.example import Example
from typing_model import Predictor

SPAN = ("doc_id", "text", "start", "end")


@pytest.fixture
def run(tmp_path):
    """The rows that some transforms give, one after the other, and ufet's counters."""

    def run(*transforms, flags=()):
        folder = tmp_path / uuid.uuid4().hex
        folder.mkdir()
        rows = pipeline = beam.Pipeline("FnApiRunner", PipelineOptions(list(flags)))
        for transform in transforms:
            rows |= transform
        rows | beam.Map(lambda row: (folder / uuid.uuid4().hex).write_bytes(pickle.dumps(row)))
        counters = Counter()
        for each in pipeline.run().metrics().query()["counters"]:
            if each.key.metric.namespace == "ufet":
                counters[each.key.metric.name] += each.result
        return [pickle.loads(path.read_bytes()) for path in folder.iterdir()], counters

    return run


@pytest.fixture(scope="module")
def model(ufet, demo_build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    words = ["the", "nurse", "pilot", "city", "person", "she"]
    (folder / "vectors.txt").write_text("".join(f"{w} {n % 2} {n % 3} {n} 1\n" for n, w in enumerate(words)))
    flags = "--model=bilstm", "--vectors", folder / "vectors.txt", "--max-steps=2", "--batch-size=4"
    ufet("train", "--shards", demo_build.folder, "--out", folder / "model", *flags)
    return folder / "model"


def cached(build, corpus):
    """What the job mined of a corpus."""
    entries = [entry for entry in build.manifest.mention_files if entry["corpus"] == corpus]
    return [row for entry in entries for row in pq.read_table(build.folder / entry["path"]).to_pylist()]


def spans(rows, *more):
    return sorted([row[key] for key in (*SPAN, *more)] for row in rows)


def test_mining_gives_the_jobs_mentions_and_counts_its_drops(run, demo, demo_build):
    rows, counters = run(ReadDocuments("gigaword", demo / "news"), MineMentions())
    mined = cached(demo_build, "gigaword")
    more = "kind", "head_start", "head_end", "candidates", "place"
    assert spans(rows, *more) == spans([row for row in mined if not row["doubt"]], *more)
    doubts = Counter(f"dropped_{row['doubt']}" for row in mined if row["doubt"])
    assert doubts and doubts <= counters and counters["mentions"] == len(rows) > 100


def test_links_are_the_jobs_links(run, demo, demo_build):
    rows, _ = run(ReadLinks("wikipedia", demo / "wikipedia.xml"))
    sound = [row for row in cached(demo_build, "wikipedia") if not row["doubt"]]
    assert rows and spans(rows, "target") == spans(sound, "target")
    articles, _ = run(ReadDocuments("wikipedia", demo / "wikipedia.xml"))
    assert any(" is a " in article["text"] for article in articles)


def test_documents_may_be_strings_or_dicts_with_gaps(run):
    documents = ["The  nurse waved.", {"id": 7.0, "text": "The pilot waved.", "year": 1}, {"text": None}, " "]
    rows, counters = run(beam.Create(documents), MineMentions())
    found = {row["text"]: row["doc_id"] for row in rows}
    assert found.pop("The pilot waved.") == "7" and found.pop("The nurse waved.") and not found
    assert counters["dropped_empty_document"] == 2


def test_a_reader_counts_what_it_passes_over_and_fails_past_a_share(run, write):
    path = write.text("a.jsonl", '{"text": "The nurse waved."}\n{"text": 7}\n')
    write.text("b.csv", "a,b\n")
    rows, counters = run(ReadDocuments("text", write.folder))
    assert [(row["text"], row["file"], row["place"]) for row in rows] == [
        ("The nurse waved.", str(path), "line 1")
    ]
    assert counters == {"documents": 1, "dropped_broken_record": 1, "skipped_files": 1}
    with pytest.raises(Exception, match=r"a\.jsonl, line 2: .* past max_broken_share"):
        run(ReadDocuments("text", path, max_broken_share=0))


def test_typing_keeps_other_keys_and_loads_one_model_for_two_threads(run, model, monkeypatch):
    types = ["Nurse", "city"]
    predictor, loads, load = Predictor.load(model).with_types(types), [], Predictor.load
    predictor.threshold = 0
    monkeypatch.setattr(Predictor, "load", lambda *arguments: loads.append(1) or load(*arguments))
    given = [
        {"text": f"The nurse saw {n} pilots.", "start": 0, "end": 9, "n": n, "types": 0} for n in range(8)
    ]
    threads = ["--direct_num_workers=2", "--direct_running_mode=in_memory"]
    rows, counters = run(beam.Create(given), TypeMentions(model, types=types, threshold=0), flags=threads)
    assert len(loads) == 1 and counters["num_inferences"] == len(rows) == 8
    for row in rows:
        (expected,) = predictor.predict(Example(given[row["n"]]["text"], 0, 9))
        assert dict(zip(row["types"], row["scores"], strict=True)) == pytest.approx(expected.types, abs=1e-4)
        assert sorted(row["types"]) == ["city", "nurse"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"sentence": "She ran."}, "with `text`, `start`"),
        ({"text": "She ran.", "start": 0, "end": 2}, "cuts"),
    ],
)
def test_a_faulty_mention_fails_the_pipeline(run, model, row, cause):
    with pytest.raises(Exception, match=cause):
        run(beam.Create([row]), TypeMentions(model))


def test_slips_are_named(run, tmp_path):
    with pytest.raises(UfetError, match="no model here"):
        TypeMentions(tmp_path)
    with pytest.raises(UfetError, match=r"takes a corpus \(wikipedia"):
        ReadLinks("gigaword", tmp_path)
    with pytest.raises(Exception, match="dicts with `text`"):
        run(beam.Create([{"body": "The nurse waved."}]), MineMentions())


def test_the_manuals_example(demo, model, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/transforms.md").read_text("utf-8")
    (program,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    paths = demo / "news", model, tmp_path / "typed"
    monkeypatch.setattr(sys, "argv", ["type_news.py", *map(str, paths), "--runner", "FnApiRunner"])
    exec(program, {"__name__": "__main__"})
    rows = pq.read_table(next(tmp_path.glob("typed*.parquet"))).to_pylist()
    assert len(rows) > 100 and all(len(row["types"]) == len(row["scores"]) > 0 for row in rows)

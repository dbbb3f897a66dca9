"""Building from what `ufet export` wrote."""

import json
import shutil

import pyarrow as pa
import pytest

from schemas import parquet
from schemas.manifest import Shard
from schemas.tables import SHARD
from typing_model.groups import RowStream, shards_by_group

TEACHER_PATH = "shards/source=teacher/split=train/0.parquet"
TAUGHT = [
    {"id": "00000000000000a1", "types": ["person", "doctor", "city"], "scores": [0.9, 0.7, 0.1]},
    {"id": "f0000000000000a2", "types": ["city"], "scores": [0.2]},  # with no type above the threshold
]


@pytest.fixture(scope="module")
def taught(demo_build, read_build, tmp_path_factory):
    folder = shutil.copytree(demo_build.folder, tmp_path_factory.mktemp("taught") / "build")
    # The sentence of a mined dev row, which must not hold these out.
    rows = [demo_build.select(source="head_word", split="dev")[0] | row for row in TAUGHT]
    parquet.write_table(str(folder / TEACHER_PATH), pa.Table.from_pylist(rows, SHARD))
    manifest = read_build(folder).manifest
    manifest.shards.append(Shard(TEACHER_PATH, "teacher", "train", 2, {"gigaword": 2}))
    manifest.teacher = {"threshold": 0.7, "files": [TEACHER_PATH]}
    manifest.write(str(folder))
    return read_build(folder)


@pytest.fixture
def export(ufet, tmp_path):
    def export(built, name="export"):
        ufet("export", built.folder, "--format", "ufet", "--out", tmp_path / name)
        return tmp_path / name

    return export


def test_nothing_is_lost(run_build, taught, export, out):
    first = export(taught)
    back = run_build(out, "--crowd", first, "--types", first / "types.txt")
    assert back.rows == taught.rows and back.manifest.types == taught.manifest.types
    assert back.manifest.select("wiki_definition", "dev")[0].corpora.keys() == {"wikipedia"}
    second = export(back, "second")
    assert all(path.read_bytes() == (second / path.name).read_bytes() for path in first.iterdir())


def test_teacher_rows_can_be_trained_on_and_left_out_by_corpus(run_build, taught, export, out):
    manifest = run_build(out, "--crowd", export(taught)).manifest
    assert manifest.teacher is None
    rows = RowStream(str(out), shards_by_group(manifest, "train")["teacher"], seed=0).read(0, 2)
    assert sorted(rows["scores"].to_pylist()) == [pytest.approx([0.2]), pytest.approx([0.9, 0.7, 0.1])]
    assert shards_by_group(manifest, "train", ["gigaword"]).keys() == {"crowd", "linking"}


def test_scores_follow_their_types_into_a_smaller_vocabulary(run_build, taught, export, out, write):
    flags = ["--types", write.text("types.txt", "city\nperson")]
    row = run_build(out, "--crowd", export(taught) / "teacher_train.json", *flags).rows[0]
    assert (row["types"], row["scores"]) == (["person", "city"], pytest.approx([0.9, 0.1]))


def test_edits_win_over_the_extra_keys(run_build, taught, export, out, write):
    line = json.loads((export(taught) / "teacher_train.json").read_text().splitlines()[0])
    edits = [{"y_str": ["person"]}, {"mention_span": "a wizard"}, {"scores": [0.9]}]
    path = write.text("teacher_train.json", "\n".join(json.dumps(line | edit) for edit in edits))
    built = run_build(out, "--crowd", path)
    relabelled, reworded = built.rows
    assert (relabelled["types"], relabelled["scores"]) == (["person"], None)
    assert (built.mentions()[1], reworded["head_start"], reworded["corpus"]) == ("a wizard", None, "gigaword")
    assert "line 3: `scores` must hold a number" in built.output


def test_an_ontologys_rows_come_back_under_that_ontology(run_build, export, out, write, tmp_path):
    row = ("{Rome} fell.", "/location/city")
    gold = write.labelled("train.json", row, row), write.labelled("dev.json", row)
    flags = ["--ontology", "figer"]
    built = run_build(out, "--figer", *gold, "--text", write.documents("a.jsonl", "A surgeon ran."), *flags)
    assert len(built.rows) == 4
    assert run_build(tmp_path / "back", "--crowd", export(built), *flags).rows == built.rows


def test_written_rows_are_exported_with_their_verdicts(run_build, export, out, write, tmp_path):
    text = "types: doctor: one who heals; city\n{She|person|doctor} is {a vet|person|doctor}."
    built = run_build(out, "--written", write.text("mine.txt", text))
    folder = export(built)
    lines = {
        r["mention_span"]: r
        for r in map(json.loads, (folder / "written_train.json").read_text().splitlines())
    }
    assert (lines["a vet"]["true_types"], lines["a vet"]["false_types"]) == (
        ["doctor: one who heals"],
        ["city"],
    )
    assert (lines["a vet"]["file"], lines["a vet"]["place"]) == ("mine.txt", "line 2")
    assert run_build(tmp_path / "back", "--crowd", folder).types(source="written") == built.types()

"""A folder of shard format 2, with every kind of column, must open whole. Never rewrite it."""

import json
import runpy
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset

from pipelines.dataset.held_out import HeldOut
from pipelines.dataset.trace import origin_of
from schemas.manifest import Manifest
from typing_model.groups import RowStream, shards_by_group

HERE = Path(__file__).parent
FOLDER = str(HERE / "shards-2")


def stored_rows():
    return pyarrow.dataset.dataset(f"{FOLDER}/shards", partitioning="hive").to_table().to_pylist()


def test_every_stored_row_reaches_the_trainer():
    manifest = Manifest.read(FOLDER)
    groups = [shards for split in ("train", "dev") for shards in shards_by_group(manifest, split).values()]
    streams = [RowStream(FOLDER, shards, seed=0) for shards in groups]
    read = [row for stream in streams for row in stream.read(0, stream.rows).to_pylist()]

    def in_order(rows):
        return sorted(
            str([row[name] for name in ("text", "start", "end", "types", "scores")]) for row in rows
        )

    assert len(read) == 25 and in_order(read) == in_order(stored_rows())


def test_what_the_format_added_keeps_its_meaning():
    manifest, by_source = Manifest.read(FOLDER), {row["source"]: row for row in stored_rows()}
    assert manifest.descriptions == {"boxer": "one who fights for sport"}
    assert [entry["name"] for entry in manifest.coverage] == ["names.tsv", "label_she"]
    assert by_source["function"]["given_by"] == [["label_she"]]
    assert origin_of(manifest, by_source["function"]) == ("notes.txt", "line 3")
    assert by_source["written"]["false_types"] == ["pilot"]


def test_the_stored_hashes_still_hold_text_out():
    held_out = HeldOut.read(f"{FOLDER}/{Manifest.read(FOLDER).held_out_file}")
    texts = ["north past the mill", "She said it flows north past the mill there.", "It flows south."]
    assert held_out.holds(pa.array(texts)).tolist() == [True, True, False]


def test_it_can_be_taught_again(ufet, tmp_path):
    shards = shutil.copytree(FOLDER, tmp_path / "shards")
    write_model = runpy.run_path(HERE / "test_stored_files.py")["write_model"]
    teacher = write_model(json.loads((HERE / "models-1/bilstm.json").read_text()), tmp_path)
    ufet("teach", "--teacher", teacher, "--shards", shards, "--rows", 3)
    assert 0 < sum(shard.rows for shard in Manifest.read(str(shards)).select("teacher")) <= 3

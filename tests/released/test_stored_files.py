"""What released versions wrote must open whole. Add files here for each release; never rewrite these.

A model is kept as its card, its tensors' shapes, and the scores that the release gave with `made_up` weights.
"""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pyarrow.dataset
import pytest
import safetensors.numpy

from schemas.manifest import Manifest
from typing_model import Predictor
from typing_model.groups import RowStream, shards_by_group
from typing_model.mentions import parse_braces

HERE = Path(__file__).parent
MENTIONS = parse_braces("we met {the singer} near {the old village}, and {it} is there today .")


def made_up(name, shape, dtype):
    values = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.2, shape)
    return (values + ("norm.weight" in name.lower())).astype(dtype)


def write_model(stored, folder):
    tensors = {name: made_up(name, *kind) for name, kind in stored["tensors"].items()}
    tensors["card"] = np.frombuffer(json.dumps(stored["card"]).encode(), np.uint8)
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.mark.parametrize("path", sorted(HERE.glob("models-*/*.json")), ids=lambda path: path.stem)
def test_a_stored_model_scores_as_it_did(path, tmp_path):
    stored = json.loads(path.read_text())
    predictor = Predictor.load(write_model(stored, tmp_path), "cpu", "fp32")
    np.testing.assert_allclose(predictor.score(MENTIONS), stored["scores"], atol=1e-4)


def test_every_stored_row_reaches_the_trainer():
    folder = str(HERE / "shards-1")
    manifest = Manifest.read(folder)
    streams = [
        RowStream(folder, shards, seed=0)
        for split in ("train", "dev")
        for shards in shards_by_group(manifest, split).values()
    ]
    read = [row for stream in streams for row in stream.read(0, stream.rows).to_pylist()]
    stored = pyarrow.dataset.dataset(f"{folder}/shards").to_table(list(read[0])).to_pylist()
    assert {shard.source for shard in manifest.shards} == {"head_word", "crowd", "teacher"}
    assert sorted(read, key=str) == sorted(stored, key=str)


def test_stored_shards_can_be_taught_again(ufet, tmp_path):
    shards = shutil.copytree(HERE / "shards-1", tmp_path / "shards")
    teacher = write_model(json.loads((HERE / "models-1/bilstm.json").read_text()), tmp_path)
    ufet("teach", "--teacher", teacher, "--shards", shards, "--rows", 3)
    assert [shard.rows for shard in Manifest.read(str(shards)).select("teacher")] == [3]

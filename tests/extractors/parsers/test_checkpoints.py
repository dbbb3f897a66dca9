import os
import pickle
from collections import Counter

import pytest
import torch

from extractors.parsers import checkpoints
from schemas.errors import UfetError


@pytest.fixture
def converted(tmp_path):
    def convert(checkpoint, change=lambda content: content):
        old, new = tmp_path / "old.pt", tmp_path / "new.pt"
        torch.save(checkpoint, old, _use_new_zipfile_serialization=False)
        old.write_bytes(change(old.read_bytes()))
        checkpoints.convert(old, new)
        assert checkpoints.is_old(old) and not checkpoints.is_old(new)
        return torch.load(new, weights_only=True)

    return convert


def test_every_value_comes_through(converted):
    grid = torch.arange(24.0).reshape(4, 6)
    tensors = {
        str(dtype): grid.to(dtype) for dtype in (torch.float16, torch.bfloat16, torch.int64, torch.bool)
    }
    tensors |= {"whole": grid, "view": grid[1:, ::2].T, "none": torch.empty(0, 3), "one": torch.tensor(7)}
    tensors |= {"parameter": torch.nn.Parameter(grid + 1), **torch.nn.LSTM(3, 2).state_dict()}
    plain = {"words": Counter("é é a"), "tags": {"NN"}, "packed": bytes(range(256)), "pair": (None, 0.5)}
    loaded = converted({"model": tensors, "plain": plain, "state": torch.nn.Linear(1, 1).state_dict()})
    torch.testing.assert_close(loaded["model"], tensors, rtol=0, atol=0)
    assert loaded["plain"] == plain and loaded["state"]._metadata


class Calls:
    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call[0], self.call[1:]


@pytest.mark.parametrize("function", [os.mkdir, os.makedirs, torch.load, open])
def test_a_file_that_names_any_other_callable_is_refused(converted, tmp_path, function):
    call = Calls(function, str(tmp_path / "made"))
    for checkpoint, change in [({"config": call}, bytes), ({}, lambda rest: pickle.dumps(call) + rest)]:
        with pytest.raises(
            UfetError, match=rf"old\.pt: .* asks for .*{function.__name__}, which is not plain"
        ):
            converted(checkpoint, change)
    assert os.listdir(tmp_path) == ["old.pt"]


@pytest.mark.parametrize("keep", [0, 20, 200, -404, -1])
def test_a_cut_file_is_refused(converted, keep):
    with pytest.raises(UfetError, match=r"old\.pt: not a model file"):
        converted({"weights": torch.ones(100)}, lambda content: content[:keep])


def test_a_tensor_larger_than_its_storage_is_refused(converted):
    with pytest.raises(UfetError, match="out of bounds"):
        converted({"weights": torch.ones(100)}, lambda whole: whole[:-408] + bytes([50, *[0] * 407]))

"""Held-out text stays out of training rows, wherever anyone ends its sentences."""

import random
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest

from pipelines.dataset import held_out
from pipelines.dataset.held_out import HeldOut, keys_of
from schemas import parquet
from schemas.manifest import Manifest

HELD = [
    "The old ferry (who still rides it?) left the north pier at dawn, with one passenger. Nobody waved.",
    "He said so. The baker burned the morning loaves.",
    "I do n't know what 's up .",
    "Zoë’s café sold out",
]


@pytest.mark.parametrize(
    ("text", "is_held"),
    [
        ("The old ferry (who still rides it?)", True),
        ("left the north pier", True),
        ("with one passenger. Nobody waved.", True),
        ("Nobody waved. He said so.", True),
        ("A barge left the north pier at dawn with one crate of limes.", True),
        ("A barge left the north pier at dawn with two crates of limes.", False),
        ('"THE BAKER BURNED THE MORNING LOAVES," a neighbour said.', True),
        ("He said so to the clerk.", False),
        ("Nobody waved at the bride.", False),
        ("The baker left.", False),
        ("I don't know what's up.", True),
        ("I don't know what's up with the boiler.", False),
        ("Zoe\u0308's CAFE sold out!", True),
        ("", False),
    ],
)
def test_what_is_held_out(text, is_held):
    neighbours = ["A barge left the north pier", text, "at dawn with one crate", text]
    assert HeldOut(keys_of(HELD)).holds(pa.array(neighbours)).tolist() == [False, is_held] * 2


def test_any_cut_of_the_text_is_held_out(monkeypatch):
    monkeypatch.setattr(held_out, "_BATCH_TEXTS", 3)
    chance = random.Random(0)

    def cut(words):
        bounds = sorted({0, len(words), *chance.sample(range(len(words)), len(words) // 6)})
        return [" ".join(words[start:stop]) for start, stop in pairwise(bounds)]

    held, other = ([f"w{chance.randrange(10**6)}" for _ in range(2_000)] for _ in range(2))
    test = HeldOut(keys_of(cut(held)))
    assert test.holds(pa.array(cut(held))).all() and not test.holds(pa.array(cut(other))).any()


def test_a_build_keeps_it_out_of_every_training_source(run_build, out, write):
    first, second = "The porter carried the trunk up the stairs.", "A tailor mended the coat."
    text = write.documents("a.jsonl", f"{first} {second} He said so to the clerk.", HELD[0])
    dev = write.labelled("dev.json", (f"{{The porter}}{first[10:]} {second} He said so.", "person"))
    quoting = "The old ferry (who still rides it?) left the north pier late, said {the pilot}."
    train = write.labelled("train.json", (quoting, "pilot"), ("{A tailor} mended the coat.", "tailor"))
    written = write.text("written.txt", "{A tailor|tailor} mended the coat.\n{A cook|cook} sang.\n")
    flags = ["--crowd", dev, train, "--written", written, "--exclude", write.text("secret.txt", HELD[0])]
    built = run_build(out, "--text", text, *flags, "--dev-share", 0, "--test-share", 0)
    # A labelled training file is its makers' own split, so only --exclude takes rows from it.
    assert built.mentions(split="train") == ["the clerk", "A tailor", "A cook"]


def test_a_dev_sentence_with_wrong_offsets_is_held_out_too(run_build, out, write):
    dev = write.labelled("dev.json", ("{He} ran.", "person"))
    dev.write_text(dev.read_text() + '{"text": "The tailor wept.", "start": 0, "end": 99, "types": []}\n')
    text = write.documents("a.jsonl", "The tailor wept.", "The cook sang.")
    assert run_build(out, "--text", text, "--crowd", dev).mentions(source="head_word") == ["The cook"]


def test_a_folder_of_the_first_format_holds_out_parts_of_its_dev_rows():
    folder = str(Path(__file__).parents[1] / "released" / "shards-1")
    manifest = Manifest.read(folder)
    (dev,) = parquet.read_table(f"{folder}/{manifest.select(split='dev')[0].path}")["text"].to_pylist()
    texts = pa.array([dev, dev.partition(" ")[2], "A tailor mended the coat."])
    assert HeldOut.of_dataset(folder, manifest).holds(texts).tolist() == [True, True, False]

"""Damaged labelled files give sound examples or an error that names the file."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.errors import UfetError
from schemas.labelled import labelled_texts, read_labelled

NATURAL = {"text": "Zoë left.", "start": 0, "end": 3, "types": ["person"], "id": 1}
EXPORTED = {
    **NATURAL,
    "annot_id": "0123456789abcdef",
    "left_context_token": [],
    "mention_span": "Zoë",
    "right_context_token": ["left", "."],
    "y_str": ["person"],
    "corpus": "text",
    "kind": "name",
    "head_start": 0,
    "head_end": 3,
    "scores": [0.9],
    "threshold": 0.5,
    "given_by": [["names"]],
}
SPAN = {"start": 0, "end": 1, "labels": ["/person"]}
RECORDS = [NATURAL, EXPORTED, {"tokens": ["Zoë", "left"], "mentions": [SPAN]}, {"sent": "I left .", **SPAN}]
FILES = [
    *(f"{json.dumps(record)}\n".encode() * 2 for record in RECORDS),
    json.dumps(RECORDS).encode(),
    b"0\t1\tAnn left .\t/person\n" * 3,
    b"Ann NNP B-PER\nLee NNP E-PER\nleft VBD O\n\n" * 2,
    b"1\tAnn\tperson\n2\tleft\tO\n3\t.\tO\n\n" * 2,
    b"types: cook; pilot\n" + b"{Ann|person|cook} left {it|place}.\n" * 3,
    b"\x16\x08\x00\x10\x01\x1a\x03Ann\x1a\x02is\x42\x07/person",
]
DAMAGE = st.sampled_from(
    [b"", *b'\t \n { } | " - O B- # 9 -1 1e999 null [] \xff \x00 \xc2\xa0'.split(b" "), b" "]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 12) | st.floats(-2, 12) | st.text(" a\n\xa0", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*SPAN]), inner),
    max_leaves=5,
)
quick = settings(derandomize=True, deadline=None, max_examples=250, database=None)


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "damaged"

    def check(content):
        path.write_bytes(content)
        try:
            for example in read_labelled(str(path), on_broken=lambda place, reason: None):
                assert 0 <= example.start < example.end <= len(example.text)
                assert example.mention.strip() and example.id
                assert all(name.split() == [name] for name in example.types)
            assert all(type(text) is str for text in labelled_texts(str(path)))
        except UfetError as error:
            assert str(error).startswith(str(path))

    return check


@quick
@given(st.sampled_from(FILES), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), DAMAGE), max_size=4))
def test_damaged_bytes(check, content, edits):
    for share, length, replacement in edits:
        at = int(share * len(content))
        content = content[:at] + replacement + content[at + length :]
    check(content)


@quick
@given(st.sampled_from(RECORDS), st.data())
def test_values_of_any_kind(check, record, data):
    changes = data.draw(st.dictionaries(st.sampled_from([*record]), VALUES, max_size=2))
    check(json.dumps(record | changes).encode())

import numpy as np
import pytest

from schemas.errors import UfetError
from schemas.labelled.layouts import json_record
from schemas.labelled.offsets import checked_span


@pytest.mark.parametrize(
    "marked",
    [
        "an anti-{war} march",
        "{Moscow}'s reply",
        "{10}km away",
        "#visit{Oslo}",
        "@ada_{lund}",
        "在{北京}工作",
        "{U.S.}",
    ],
)
def test_a_mention_may_touch_what_is_not_its_word(marked):
    start, end = marked.index("{"), marked.index("}") - 1
    assert checked_span(marked.replace("{", "").replace("}", ""), start, end) == (start, end)


@pytest.mark.parametrize(
    ("text", "start", "end", "cause"),
    [
        ("The nurse left.", 0, 8, "cuts a word .*`end` is inclusive, for 'The nurse'"),
        ("The nurse left.", 5, 10, "count from 1, for 'nurse'"),
        ("The nurse left.", 4, 10, "ends with a space"),
        ("The nurse left.", 3, 4, "ends with a space"),
        ("🌧🌧 The nurse left.", 9, 14, "UTF-16 units.* for 'nurse'"),
        ("Zoë’s nurse", 9, 14, "does not fit .* UTF-8 bytes, for 'nurse'"),
        ("A cafe\u0301 shut.", 2, 6, "cuts a word"),
        ("In 1984.", 3, 6, "cuts a word"),
        ("The nurse left.", 0.5, 3, "`start` must be a whole number"),
        ("The nurse left.", 0, float("nan"), "`end` must be a whole number"),
        ("The nurse left.", False, 3, "`start` must be a whole number"),
    ],
)
def test_wrong_offsets_are_refused_with_their_likely_cause(text, start, end, cause):
    with pytest.raises(UfetError, match=cause):
        checked_span(text, start, end)


def test_a_record_to_be_typed_needs_no_labels_and_may_come_from_a_data_frame():
    [example] = json_record(
        {"text": "She left.", "start": np.int64(0), "end": 3.0, "id": np.int64(7), "labels": 1}
    )
    assert (example.mention, example.id, type(example.start)) == ("She", "7", int)

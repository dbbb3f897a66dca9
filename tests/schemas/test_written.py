from glob import glob

import pytest

from schemas.errors import UfetError
from schemas.labelled import read_labelled
from schemas.labelled.written import PACKAGED_FILES

BLOCK = """\
# clinics
types: doctor: physician, medic; Hospital Ward; patient
{She|person surgeon|doctor} left {the ward|place|hospital ward} with {a nurse|person nurse|-}.
{It|event} rained.
"""


def test_each_mention_has_its_types_and_its_verdicts_on_the_list(tmp_path):
    (tmp_path / "a.txt").write_bytes(BLOCK.replace("\n", "\r\n").encode("utf-8-sig"))
    she, ward, nurse, it = read_labelled(str(tmp_path / "a.txt"))
    assert (she.text, she.mention, she.types) == (
        "She left the ward with a nurse.",
        "She",
        ("person", "surgeon"),
    )
    assert she.columns == {
        "true_types": ["doctor: physician, medic"],
        "false_types": ["Hospital Ward", "patient"],
    }
    assert (ward.mention, ward.columns["true_types"]) == ("the ward", ["Hospital Ward"])
    assert (nurse.columns["true_types"], len(nurse.columns["false_types"])) == ([], 3)
    assert it.columns == {}


def test_a_verdict_outside_the_list_is_refused_by_line(tmp_path):
    (tmp_path / "a.txt").write_text(BLOCK.replace("|doctor}", "|dentist}"))
    with pytest.raises(UfetError, match=r"line 3.*dentist is not in"):
        list(read_labelled(str(tmp_path / "a.txt")))


def test_the_packaged_set_reads_whole():
    mentions = [example for path in glob(PACKAGED_FILES) for example in read_labelled(path)]
    assert len(mentions) >= 25_000 and all(example.types for example in mentions)
    assert len({(example.text, example.start) for example in mentions}) == len(mentions)

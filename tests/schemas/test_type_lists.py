import pytest

from schemas.errors import UfetError
from schemas.vocabulary import described_types, read_described_types, read_types


@pytest.mark.parametrize(
    "content",
    [
        "person\ngraphics_card\n",
        "\ufeff# mine\r\nPerson \r\n\r\ngraphics card\r\nperson",
        '"person",,\n,,\n"graphics card",,\n',
    ],
)
def test_a_type_list_however_it_is_saved(tmp_path, content):
    (tmp_path / "types").write_bytes(content.encode())
    assert read_types(str(tmp_path / "types")) == ["person", "graphics_card"]


@pytest.mark.parametrize(
    "content",
    [
        "person,city",
        "person\t12",
        "person 12",
        '[\n"person",\n"city"\n]',
        '{"person": 0}',
        "- person",
        "1. person",
        "person: 12",
        "People:",
    ],
)
def test_anything_else_is_refused(tmp_path, content):
    (tmp_path / "types").write_text(content)
    with pytest.raises(UfetError, match=r"line 1: .* is not one type"):
        read_types(str(tmp_path / "types"))


def test_a_type_may_have_synonyms_or_a_description(tmp_path):
    (tmp_path / "types").write_text("Doctor: physician, medic\nhead of state\ndoctor\ndbo:Place\n")
    described = {"doctor": "physician, medic", "head_of_state": "", "dbo:place": ""}
    assert read_described_types(str(tmp_path / "types")) == described
    assert described_types(["Doctor:  physician, medic", "Head of State", "dbo:Place"]) == described
    assert described_types(described) == described


@pytest.mark.parametrize("given", ["doctor", [], [""], [3]])
def test_a_programs_slip_is_refused(given):
    with pytest.raises(UfetError, match="type"):
        described_types(given)


def test_a_descriptions_accents_are_composed():
    assert described_types(["shop: cafe\u0301"]) == {"shop": "caf\u00e9"}

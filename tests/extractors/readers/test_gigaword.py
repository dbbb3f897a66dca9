import gzip
from pathlib import Path

import pytest

from extractors.readers import prose
from extractors.records import Broken, Document, Skipped, WrongFormatError
from schemas import files
from schemas.errors import UfetError


def doc(*paragraphs, number=1, kind="story"):
    body = "".join(f"<P>\n{paragraph}\n</P>\n" for paragraph in paragraphs)
    return (
        f'<DOC id="NYT_ENG_19990101.{number:04}" type="{kind}" >\n<HEADLINE>\nMayor Quits\n</HEADLINE>\n'
        f"<DATELINE>\nBOSTON\n</DATELINE>\n<TEXT>\n{body}</TEXT>\n</DOC>\n"
    )


def test_only_the_text_of_stories_is_read(save, read):
    path = save("nyt_eng_199901.gz", doc("The mayor\nquit.", "He left.") + doc("Scores.", kind="other"))
    assert read("gigaword", path) == [
        Document("NYT_ENG_19990101.0001", ["The mayor quit.", "He left."], place="line 1"),
        Skipped("gigaword_other"),
    ]


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("AT&AMP;T &amp; R&D &lt;1", "AT&T & R&D <1"),
        ("``Go,'' he said _ twice.", '"Go," he said -- twice.'),
        ("a well-\nknown short-\nand long-term plan", "a well-known short- and long-term plan"),
        ("One line\nOne line\nthen more.", "One line then more."),
        ("It (BEGIN ITALICS)was(END ITALICS) so. (END OPTIONAL TRIM)", "It was so."),
        ("Write to ann(AT SIGN)home (MORE)", "Write to ann@home"),
        ("BOSTON (AP) _ The union (AFL-CIO) met.", "The union (AFL-CIO) met."),
        ("(STORY CAN END HERE. OPTIONAL MATERIAL FOLLOWS.)", None),
        ("(BC-MAYOR-NYT)", None),
        ("Eds: Updates with quotes.", None),
        ("ATTENTION SPORTS EDITORS: A photo is on its way.", None),
        ("The team won. (CORRECTS spelling of the coach's name.)", "The team won."),
        ("(New lede, pickup at third graf.)", None),
        (
            "Editors at the paper (Steffi Graf among them) met.",
            "Editors at the paper (Steffi Graf among them) met.",
        ),
    ],
)
def test_paragraphs_are_cleaned(save, read, written, clean):
    [record] = read("gigaword", save("a", doc(written, "The end.")))
    assert record.paragraphs == [*filter(None, [clean]), "The end."]


def test_a_spanish_story_is_skipped(save, read):
    path = save("a", doc("El alcalde de la ciudad dijo que los vecinos se van por el ruido."))
    assert read("gigaword", path) == [Skipped("not_english")]


def test_a_stray_byte_costs_one_document(save, read):
    broken, sound = read("gigaword", save("a", (doc("The café shut.") + doc("Fine.")).encode("latin-1")))
    assert (broken, sound.paragraphs) == (Broken("line 1", files.NOT_UTF8), ["Fine."])


@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize("unit_bytes", [7, 90, 200])
def test_units_share_out_the_documents(save, read, name, unit_bytes):
    path = save(name, "".join(doc(f"Story {i}.", number=i) for i in range(30)))
    found = [(record.place, record.paragraphs) for record in read("gigaword", path, unit_bytes)]
    assert found == [(f"line {13 * i + 1}", [f"Story {i}."]) for i in range(30)]


def test_bad_documents_are_set_aside(save, read, monkeypatch):
    monkeypatch.setattr(prose, "MAX_DOCUMENT_CHARACTERS", 500)
    unclosed, nameless = doc("Cut.").removesuffix("</DOC>\n"), "<DOC>\n</DOC>\n"
    records = read("gigaword", save("a", unclosed + nameless + doc("x" * 600) + doc("Fine.")))
    assert [type(record) for record in records] == [Broken, Broken, Broken, Document]
    assert [record.place for record in records[:2]] == ["line 1", "line 13"]


def test_a_cut_file_is_an_error(save, read):
    text = doc("One.") + doc("Two.")
    for path in save("plain", text[:-20]), save("packed", gzip.compress(text.encode())[:-12]):
        with pytest.raises(UfetError, match=f"{Path(path).name}.*cut short"):
            read("gigaword", path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("A licence.", "<DOC>"),
        ('<FILE id="a">\n<DOC>', "Annotated"),
        ("", "empty"),
        ('<doc id="1" title="A">', "--text"),
    ],
)
def test_other_files_are_refused(save, read, content, cause):
    with pytest.raises(WrongFormatError, match=cause):
        read("gigaword", save("a", content))

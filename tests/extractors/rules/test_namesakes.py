import pytest

from extractors.records import Link
from extractors.rules.namesakes import leads_to_namesake


@pytest.mark.parametrize(
    ("marked", "is_italic", "kind", "expected"),
    [
        ("Bees make {honey}.", None, "film", True),
        ("Bees make {honey}.", False, "food", False),
        ("They built a {frigate}.", False, "warship", False),
        ("She sold it on {eBay}.", None, "company", False),
        ("He lives in {東京}.", None, "city", False),
        ("She left {Dover}.", False, "film", True),
        ("She starred in {Dover}, Ann said.", True, "film", False),
        ("She starred in {Dover} as a spy.", None, "film", False),
        ('She sang "{Dover}" twice.', False, "song", False),
        ("She was born in {Dover}.", None, "film", True),
        ("She starred in {Dover}.", True, "town", True),
        ("She ran a shop in {Dover}.", False, "band", True),
        ("She came from {Dover}, Kent, by train.", False, "brand", True),
        ("She took songs from {Dover}, Blur and others.", False, "band", False),
        ("She sang in {Dover}'s choir.", False, "band", False),
        ("She toured with {Dover}.", False, "band", False),
        ("She was born in {Dover}.", False, "hamlet", False),
        ("The troupe staged {Medea}.", True, "film_adaptation", True),
    ],
)
def test_print_and_context_tell_a_namesake(marked, is_italic, kind, expected):
    text, start, end = marked.replace("{", "").replace("}", ""), marked.index("{"), marked.index("}") - 1
    assert leads_to_namesake(Link(text, start, end, text[start:end], None, is_italic), [kind]) == expected


def test_a_title_with_a_qualifier_was_chosen_on_purpose():
    assert not leads_to_namesake(Link("She left Dover.", 9, 14, "Dover (film)", None, False), ["film"])

"""Text as it is wrapped, typeset, marked up and mailed gives the sentences that a reader sees."""

import textwrap
from email.message import EmailMessage

import pytest

from extractors.readers.text import markdown, paragraphs_of
from extractors.records import Broken
from schemas.errors import UfetError

STORY = (
    "The old doctor who lived on the hill met Mr. Smith in Boston and bought a well-kept car from him for "
    "a sum that his neighbours thought absurd, although nobody in Milton Green had seen such a car since "
    "the war ended and few of them could have said what it was worth, or how it should be driven along "
    "the narrow lanes of the parish."
)
SEQUEL = "His daughter took the wheel on Sunday and drove the vicar to the station in less than ten minutes."


def seen(records):
    return [paragraph for record in records for paragraph in record.paragraphs]


@pytest.mark.parametrize("width", [32, 44, 72, 150, 250])
@pytest.mark.parametrize(("spacing", "margin"), [("\n", ""), ("\n\n", ""), ("\r\n", "    "), ("\n", "> ")])
def test_wrapped_lines_are_joined(width, spacing, margin):
    lines = ["A Title", "", *textwrap.wrap(STORY, width), "", *textwrap.wrap(SEQUEL, width)]
    assert paragraphs_of(spacing.join(margin + line for line in lines)) == ["A Title", STORY, SEQUEL]


def test_each_paragraph_may_have_its_own_layout(save, read):
    index = [f"Figure {number}, page {3 * number}" for number in range(30)]
    parts = ["\n".join(index), textwrap.fill(STORY, 40), STORY, textwrap.fill(SEQUEL, 80)]
    assert seen(read("text", save("a.txt", "\n\n".join(parts)))) == [*index, STORY, STORY, SEQUEL]


@pytest.mark.parametrize(
    "lines",
    [
        ["The dog ran.", "Prices rise again", "The cat sat on the mat.", "iPhones sell well."],
        [
            "the dog ran home to the farm today",
            "we saw a red car in the old garage",
            "it was very late at night",
        ],
        ["ok", "see you at the game. bring a hat", "great food", "no idea. ask the man who sold it", "yes"],
        [
            "Badge reader is broken",
            "my laptop lost the connection to the server again today",
            "Need a chair.",
        ],
        [
            "Council backs a new bridge over the river at Milton",
            "Farmers warn of a poor harvest",
            "Is it over?",
        ],
    ],
)
@pytest.mark.parametrize("spacing", ["\n", "\n\n"])
def test_lines_that_stand_alone_are_not_joined(lines, spacing):
    assert paragraphs_of(spacing.join(lines)) == lines


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("The clerk sent\nthe parcel to\nthe wrong house\nlast week.", 1),
        ("The mayor met the leader of the delegation from New\nYork on Monday.", 1),
        ("Summary\nWe asked a man\nto count all our sheep\nbefore dusk.\nKeywords: sheep", 3),
        ("- Plant a row of beans along the southern\n  wall\n- Pick them in July", 2),
    ],
)
def test_lines_wrapped_by_hand(written, expected):
    assert len(paragraphs_of(written)) == expected


@pytest.mark.parametrize(
    ("written", "joined"),
    [
        ("hos-\npital", "hospital"),
        ("neigh-\nbours", "neighbours"),
        ("of\xad\nﬁcer", "officer"),
        ("car-\npet", "carpet"),
        ("elec- trician", "electrician"),
        ("long-\nterm", "long-term"),
        ("anti-\nAmerican", "anti-American"),
        ("father-in-\nlaw", "father-in-law"),
        ("short-\nand long-term", "short- and long-term"),
    ],
)
def test_a_word_broken_at_the_end_of_a_line(written, joined):
    sentence = "The report of the committee has much to say on the {} question, as it should."
    assert paragraphs_of(sentence.format(written)) == [sentence.format(joined)]


@pytest.mark.parametrize(
    "furniture",
    [
        "\f",
        "\n7\n\n\fTHE OLD DOCTOR\n\n",
        "- 7 -\nA short history of cars\n",
        "\nPage 7 of 9\n\f8    Milton\n",
        "\n1 See the parish register.\n\n7\n\f",
        "\nParish Notes | Page 7\n\n",
    ],
)
@pytest.mark.parametrize("line", [1, 3, 4])
def test_a_sentence_goes_on_across_pages(furniture, line):
    lines = [f"{line}\n" for line in textwrap.wrap(STORY, 60)]
    assert paragraphs_of("".join([*lines[:line], furniture, *lines[line:]])) == [STORY]


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("The mill[2, 3] fell.[citation needed] The dam¹² held.†", "The mill fell. The dam held."),
        ("The mill(2) and the dam* held.", "The mill and the dam held."),
        ("The mill was rebuilt.14 The dam held.", "The mill was rebuilt. The dam held."),
        ("He saw a hare,--a young one--run.", "He saw a hare, -- a young one--run."),
        ("A **bold** _little_ [dog](http://a.example/x_(y)) ran.", "A bold little dog ran."),
        ("See &lt;a href=&quot;Oslo&quot;&gt;Oslo&lt;/a&gt;.", "See Oslo."),
        ("[T]he lake [sic] of 9 km² has 2 * 3 * 4 fish_in_it.", None),
        ("``Go,'' he said, ``to <name> on No.5 Street.''", None),
    ],
)
def test_marks_are_not_words(written, clean):
    assert paragraphs_of(written) == [clean or written]


GUIDE = """---
title: A guide
---
Digging
=======

The *gardener* dug a [trench][t] beside
the shed.[^1] ![A spade](spade.png)

```python
the_code = "is not prose."

Nor is this.
```

> 1. A quoted &amp; numbered
>    item.

| Tool | Use |
|---|---|
| A `rake` | It levels soil. |

<!-- A note to self. -->

[^1]: It was deep.

[t]: http://a.example/trench
"""


def test_markdown(save, read, monkeypatch):
    expected = ["Digging", "The gardener dug a trench beside the shed.", "A quoted & numbered item."]
    expected += ["Tool", "Use", "A rake", "It levels soil.", "It was deep."]
    records = read("text", save("a.md", GUIDE))
    assert (seen(records), records[1].place) == (expected, "line 7")
    monkeypatch.setattr(markdown, "_PART_CHARACTERS", 25)
    assert seen(read("text", save("a.md", GUIDE.replace("[t] ", "(x) ")))) == expected


def message(body, **options):
    mail = EmailMessage()
    mail["From"], mail["Message-ID"] = "a@example.org", "<1@example.org>"
    mail.set_content(body, **options)
    mail.add_attachment(b"An attachment is not read.", "application", "pdf")
    return mail.as_bytes()


@pytest.mark.parametrize(
    "options", [{"cte": "quoted-printable"}, {"cte": "base64"}, {"cte": "8bit", "charset": "cp1252"}]
)
def test_mail(save, read, options):
    quoted = textwrap.fill(SEQUEL, 60, initial_indent="> ", subsequent_indent="> ")
    [document] = read("text", save("1", message(f"The café isn’t open.\n{quoted}\n\n{STORY}", **options)))
    assert (document.id, document.paragraphs) == ("1@example.org", ["The café isn’t open.", SEQUEL, STORY])


def test_a_mailbox(save, read):
    mails = [message(f"<style>p {{}}</style><p>Dog {n} <b>ran</b>.</p>", subtype="html") for n in range(6)]
    path = save("a.mbox", b"".join(b"From a@example.org Mon Jan  1 10:00:00 2024\n" + mail for mail in mails))
    assert seen(read("text", path, 500)) == [f"Dog {n} ran." for n in range(6)]


def test_wikiextractor_output(save, read):
    article = (
        '<doc id="{0}" url="?curid={0}" title="A "B" &amp; C">\nA "B" &amp; C\n\nIt ( ; ) is {0}.\n</doc>\n'
    )
    content = "".join(article.format(number) for number in range(9))
    records = read("text", save("wiki_00.bz2", content), 100)
    assert [(r.id, r.paragraphs) for r in records] == [(str(n), [f"It is {n}."]) for n in range(9)]
    assert type(read("text", save("a", content.replace("</doc>", "", 1)))[0]) is Broken
    with pytest.raises(UfetError, match="cut short"):
        read("text", save("a", content[:-9]))

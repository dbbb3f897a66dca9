import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.documents.alignment import Aligner


def originals(original, *marked, is_html=False):
    """What stands in the original for each {span} of the clean paragraphs."""
    paragraphs = [re.sub("[{}]", "", text) for text in marked]
    aligner, found = Aligner(original, paragraphs, is_html), []
    for text, paragraph in zip(marked, paragraphs, strict=True):
        braced = enumerate(re.finditer("{.*?}", text))
        spans = [(match.start() - 2 * n, match.end() - 2 * n - 2) for n, match in braced]
        found += aligner.spans(paragraph, spans)
    return [span and original[slice(*span)] for span in found], found


@pytest.mark.parametrize(
    ("original", "clean", "wanted"),
    [
        ("  The old\r\n   man left.", "{The old man} left.", ["The old\r\n   man"]),
        ("A sur-\ngeon met AT&amp;T.", "{A surgeon} met {AT&T}.", ["A sur-\ngeon", "AT&amp;T"]),
        ("😀 The cafe\u0301 and the oﬃce", "😀 {The café} and {the office}", ["The cafe\u0301", "the oﬃce"]),
        ("\u200bThe doc\xadtor,--a nurse", "{The doctor}, -- {a nurse}", ["The doc\xadtor", "a nurse"]),
        ("<b>B</b>ob saw <i>it</i>", "{Bob} saw {it}", ["B</b>ob", "it"]),
        ("Write to <Ann Lee> now.", "Write to <{Ann Lee}> now.", ["Ann Lee"]),
        ("**Ann** met [Bob](http://x.org/Bob) today", "{Ann} met {Bob} today", ["Ann", "Bob"]),
        ("`a`, `b_c`, `d`, `e`, [f], `g`, *h*", "a, {b_c}, d, e, {f}, g, {h}", None),
        ("Smith[1] ruled[22] the old city.[3] It fell.", "{Smith} ruled {the old city}. {It} fell.", None),
        ("He² said “no” to the long-serving judge.", '{He} said "no" to {the long-serving judge}.', None),
        ("The cat sat on it.", "{The cat} sat on {it}. {Ж}", ["The cat", "it", None]),
    ],
)
def test_spans_lead_back_through_whatever_a_reader_changed(original, clean, wanted):
    assert originals(original, clean)[0] == (wanted or re.findall("{(.*?)}", clean))


def test_a_repeat_is_not_taken_for_the_paragraph_itself():
    original = "The mayor[1] left the town.\nShe wept.\nThe mayor left the town.\nShe wept."
    _, spans = originals(original, *["{The mayor} left the town.", "{She} wept."] * 2)
    assert [start for start, _ in spans] == [match.start() for match in re.finditer("The|She", original)]


def test_the_words_of_a_page_are_found_in_its_prose_and_not_in_its_markup():
    sentence = "Smith won the race in Oslo on a very cold day."
    menu = "<li>Smith won the race in style, and other news of the week</li>" * 300
    page = (
        f"<title>{sentence}</title><meta content='{sentence}'><script>'{sentence}'</script><ul>{menu}</ul>"
        "<p><a title=Smith>Smith</a><sup>[1]</sup> won the race in <span hidden>Map of it</span>Oslo"
        "&nbsp;on a very cold day.</p>"
    )
    _, spans = originals(page, "{Smith} won the race in {Oslo} on a very cold day.", is_html=True)
    assert [start for start, _ in spans] == [page.index("Smith</a>"), page.index("Oslo&nbsp;")]


@settings(deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["the", "then", "he", "a", "café", "R&D", "7"]),
            st.sampled_from([" ", "\r\n", " \u200b ", "&nbsp;", " <em class='the'>", "</em>\t"]),
        ),
        min_size=1,
    )
)
def test_every_word_is_found_at_its_own_place(words):
    original, wanted = "", []
    for word, gap in words:
        wanted.append((len(original), len(original) + len(word)))
        original += word + gap
    assert originals(original, " ".join(f"{{{word}}}" for word, _ in words))[1] == wanted


def test_time_grows_with_the_text_even_if_no_paragraph_is_unchanged():
    def seconds(count):
        clean = [f"{{Judge {n}}} read the verdict to the court." for n in range(count)]
        original = "\n".join(f"Judge {n}[1] read the verdict to the court." for n in range(count))
        start = time.process_time()
        assert originals(original, *clean)[0] == [f"Judge {n}" for n in range(count)]
        return time.process_time() - start

    assert seconds(4000) < 40 * max(seconds(250), 0.01)

import re
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.links import DOUBTS
from extractors.records import Article, Broken, Redirect, Skipped


@pytest.fixture(scope="module")
def records(save, read):
    def records(wikitext, title="Foo", namespace=0, links=True):
        page = (
            f"<title>{title}</title><ns>{namespace}</ns><revision><text>{escape(wikitext)}</text></revision>"
        )
        return read("wikipedia", save("a.xml", f"<mediawiki><page>{page}</page></mediawiki>"), links=links)

    return records


def anchors(article):
    return [(link.text[link.start : link.end], link.target) for link in article.links]


@pytest.mark.parametrize(
    "before",
    [
        "{{Infobox town\n|name={{lang|fr|Foo}}\n|map=[[File:a.png]]\n}}",
        "{{Some banner}}{{Other uses}}\n",
        ":''For the band, see [[Foo (band)]].''\n",
        "''This article is about the town. For the band, see [[Foo (band)]].''\n\n",
        "[[File:a.jpg|thumb|The [[church]] by [http://a.example night]]]\n",
        "{| class=x\n|-\n|\n{|\n|inner\n|}\nA cell of text.\n|}\n",
        "<!-- A note\n== to editors == -->__NOTOC__\n",
        "<table><tr><td>A cell of text.</td></tr></table>",
        "A stray caption stands here.\n\n",
    ],
)
@pytest.mark.parametrize("links", [True, False])
def test_what_stands_before_the_definition_is_passed_over(records, before, links):
    [article] = records(
        before + "'''Foo''' is a [[town]].<ref name=a>{{cite|x}} A.</ref> It is old.", links=links
    )
    assert (article.definition, article.subject) == ("Foo is a town.", (0, 3))
    assert anchors(article) == [("town", "Town")] * links


@pytest.mark.parametrize(
    ("wikitext", "definition"),
    [
        ("'''Foo''' ({{IPAc-en|f|uː}}; born 1950) is a poet.", "Foo (born 1950) is a poet."),
        ("'''Foo''' (pronounced /ˈfuː/) is a poet.", "Foo is a poet."),
        ("'''Foo''' {{IPAc-en|f|uː}} ({{unknown|x}}) is a poet.{{cn}} He sang.", "Foo is a poet."),
        ("'''Foo''' ({{lang-fr|Le Foo}}) is a {{lang|fr|[[commune]]}}.", "Foo (Le Foo) is a commune."),
        ("{{nihongo|'''Foo'''|犬|Inu}} is a film.", "Foo (犬, Inu) is a film."),
        ("'''Foo''' is a {{convert|1200|km|mi|adj=on}} river.", "Foo is a 1,200 km river."),
        ("'''Foo''' ({{birth date|1950|3|07}}) is a poet.", "Foo (7 March 1950) is a poet."),
        ("'''Foo''' [fu], {{unknown}}, is a poet.", "Foo, is a poet."),
        ("'''Foo''' was a steam {{unknown|tug}}, built in Hull.", "Foo was a steam […], built in Hull."),
        ("'''Foo''' is a canal{{unknown}} in Kent.", "Foo is a canal in Kent."),
        ("'''Foo''' is a set <math>S</math> of points.", "Foo is a set of points."),
        ("'''Foo''' is a {{convert|2|e6m3}} lake.", "Foo is a […] lake."),
        ("'''Foo''' was the ''Tern'''s and the ''Gull'''s port.", "Foo was the Tern's and the Gull's port."),
        ("{{Unknown name|Foo}} is an asteroid.", "Foo is an asteroid."),
        ("'''''Foo! Bar''''' is a film by J. R. Smith Jr. of St. Louis. It won.", None),
        ("'''Foo Inc.''' is a firm in the U.S. It sells hats.", "Foo Inc. is a firm in the U.S."),
        ("The '''Foo'''&nbsp;is a\n<!-- c -->\n<small>big</small> R&amp;B act.", "The Foo is a big R&B act."),
        ("'''Foo''' is a town.<ref>x</ref>It is old.", "Foo is a town."),
    ],
)
def test_definitions(records, wikitext, definition):
    article = records(wikitext)[0]
    assert article.definition == (definition or "Foo! Bar is a film by J. R. Smith Jr. of St. Louis.")
    assert article.definition[slice(*article.subject)].startswith("Foo")


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (("#redirect [[bar_baz]]",), Redirect("Foo", 0, "Bar baz", False)),
        (("#REDIRECT [[Bar#History]] {{R}}",), Redirect("Foo", 0, "Bar", True)),
        (("#REDIRECT [[Category:Bar]]",), Skipped("other_namespace")),
        (("It is a page.", "Talk:Foo", 1), Skipped("other_namespace")),
        (("'''Foo''' may refer to:\n* [[Bar]]",), Skipped("disambiguation_page")),
        (("'''Foo''' is a name.\n==A==\n{{Place name disambiguation}}",), Skipped("disambiguation_page")),
        (("These are dogs.", "List of dogs"), Skipped("list_page")),
        (("This is a partial list of '''dogs'''.",), Skipped("list_page")),
    ],
)
def test_pages_that_are_not_articles(records, page, expected):
    assert records(*page) == [expected]


@pytest.mark.parametrize(
    ("wikitext", "subject"),
    [
        ("'''Peru''' is a leader in '''fishing'''.", "fishing"),
        ("'''Peru''' is a country, known in the past as the '''viceroyalty'''.", "Peru"),
    ],
)
def test_the_topic_of_a_title_spread_over_the_sentence_is_its_common_noun(records, wikitext, subject):
    [article] = records(wikitext)
    assert article.definition[slice(*article.subject)] == subject


def test_links_come_from_clean_prose_only(records):
    article, skipped = records(
        "'''Foo''' is a town.\n== [[History]] ==\nIt has two [[river]]s{{disambiguation needed}} near "
        "[[Paris, Texas|Paris]]. The [[mayor]] is {{age|1950}} years old. We saw [[Ann Lee|Ann Lee's]] hat, "
        "a [[wikt:cap|cap]] and [[:fr:Chat|a cat]].\n* A [[list]] is not prose at all.\n"
        "== References ==\nThe [[book]] is here.\n[[Category:Towns]]"
    )
    assert anchors(article) == [("rivers", "River"), ("Paris", "Paris, Texas"), ("Ann Lee", "Ann Lee")]
    assert article.links[0].text == "It has two rivers near Paris."
    assert article.links[2].text == "We saw Ann Lee's hat, a cap and a cat."
    assert skipped == Skipped("link_outside_clean_sentence", 1, is_record=False)


DOUBTED = [
    ("She met President [[Ann Lee]] in [[Oslo]], and [[Bo Ek]] waved.", [None, None, None]),
    ("In [[Oslo]] the [[river]] is wide.", [None, None]),
    ("She saw the [[Oslo#Port|port]] today.", ["section_link"]),
    ("It is a station in [[Foo]], Norway.", ["self_link"]),
    ("It helps in [[machine learning]] (or data mining) tasks.", ["modifier_anchor"]),
    ("It fell on [[4 July]] in the [[19th century]], in [[1850]].", ["date_anchor"] * 3),
    ("He is a [[rock]] and [[jazz]] singer at an [[Oslo]]-based club.", ["modifier_anchor"] * 3),
    ("We saw the [[Harvard]] Library and New [[York]].", ["part_of_name"] * 2),
    ("They are anti-[[war]] at heart.", ["part_of_word"]),
    ("The bears are [[carnivorous]] in spring.", ["adjectival_anchor"]),
    ("It covers 16 [[km²]] in all.", ["unit_anchor"]),
    ("In winter they could [[ski]] to work.", ["verbal_anchor"]),
    ("He coined the term [[jazz]] in a bar.", ["quoted_word"]),
]


@pytest.mark.parametrize(("sentence", "doubts"), DOUBTED)
def test_doubts(records, sentence, doubts):
    assert [link.doubt for link in records(sentence)[0].links] == doubts


def test_every_doubt_is_explained():
    assert {doubt for _, doubts in DOUBTED for doubt in doubts} - {None} == set(DOUBTS)


@pytest.mark.parametrize("opener", ["{{a|", "[[a|", "[http://a.example "])
def test_deep_nesting_is_refused(records, opener):
    [record] = records("It is a [[dog]] " + opener * 200)
    assert record == Broken("page 'Foo'", "markup nested more than 60 deep")


def test_a_very_long_paragraph_keeps_its_links(records):
    assert anchors(records("It is near [[Oslo]]. " * 5000)[0]) == [("Oslo", "Oslo")] * 5000


MARKUP = (
    "[[ ]] {{ }} {{lang|x| | ''' '' <ref> </ref> <b> <!-- --> ( ) &amp; &#1; [http://a.example ] {| |} ; ="
)
PIECES = [
    *MARKUP.split(),
    *("{{convert|", "<math>x</math>", "<nowiki>", "</nowiki>", "[[File:", " {{x}}", "\n{|", "\n|}"),
    " ",
    "\n",
    ". ",
    "The dog is ",
    " in the town",
    " [[Oslo]]",
    "[[犬]]",
    "[[a|𝒳 é]]s",
]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_markup_gives_sound_offsets_and_no_debris(records, pieces):
    article = records("The [[dog]] is old. It has " + "".join(pieces) + " a [[Ål|ß]] now.")[0]
    assert isinstance(article, Article)
    assert anchors(article)[0] == ("dog", "Dog")
    for link in article.links:
        anchor = link.text[link.start : link.end]
        assert anchor == anchor.strip() != ""
        assert link.target != "Ål" or anchor == "ß"
        assert link.text == " ".join(link.text.split())
        assert not re.search(r"[\x00-\x1f\[\]{}|<>]|''", link.text)


def test_addresses_in_double_brackets_do_not_stall_the_tokenizer(records):
    article = records("It is near [[Oslo]]. See " + "[[http://a.example " * 28 + "]]" * 28)[0]
    assert anchors(article) == [("Oslo", "Oslo")]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("He made ''[[rome]]'' and [[Tern|the ''Tern'']] in '''[[Oslo]]'''.", [True, True, False]),
        ("He was born in [[Oslo]].", [None]),
    ],
)
def test_links_know_their_italics_where_the_page_has_any(records, wikitext, expected):
    assert [link.is_italic for link in records(wikitext)[0].links] == expected


def test_a_title_with_a_colon_is_still_an_article(records):
    assert records("It is a novel.", "Re:Foo")[0].title == "Re:Foo"
    assert anchors(records("She drew [[Re:Foo]] in a year.")[0]) == [("Re:Foo", "Re:Foo")]

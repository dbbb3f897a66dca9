import pyarrow as pa

from extractors import mining
from extractors.mining import Tally, mine, places_in_file
from extractors.parsers import load_parser, resolve_parser
from extractors.records import Broken, Document, LineCount, Redirect, Skipped


def test_dropped_links_do_not_dilute_the_share_of_broken_records():
    records = [
        Redirect("Elms", 1, "Elm", False),
        Skipped("link_outside_clean_sentence", 40, is_record=False),
        Skipped("list_page"),
        Broken("page 'Oak'", "not well-formed XML"),
    ]
    tally = Tally()
    (pages,) = mine(records, lambda: None, tally)
    assert pages["title"].to_pylist() == ["Elms"]
    assert (tally.counts["broken"], tally.counts["records"]) == (1, 3)
    assert tally.drops == {"link_outside_clean_sentence": 40, "list_page": 1, "broken_record": 1}


def test_a_repeated_paragraph_is_parsed_once_and_gives_its_rows_each_time(monkeypatch):
    parser, parsed = load_parser(resolve_parser()), []

    class Watched:
        def parse(self, paragraphs):
            parsed.extend(paragraphs)
            return parser.parse(paragraphs)

    def rows(documents):
        return [row for table in mine(documents, Watched, Tally()) for row in table.to_pylist()]

    monkeypatch.setattr(mining, "_BATCH_CHARACTERS", 80)
    old, new = "The mayor left. A judge came.", "The baker sold a cake."
    documents = [Document(str(n), [old, old] + [new] * n, place=f"line {n + 1}") for n in range(3)]
    together = rows(documents)
    assert parsed == [old, new]
    assert together == [row for document in documents for row in rows([document])]
    assert [row["place"] for row in together] == ["line 1"] * 4 + ["line 2"] * 6 + ["line 3"] * 8


def test_places_are_counted_from_the_start_of_the_file():
    tally = Tally()
    assert not list(mine([LineCount(40)], lambda: None, tally))
    places = pa.chunked_array([["line 2 after byte 900", None], ["row 7", "line 2 after byte 900"]])
    assert places_in_file(places, tally.lines).to_pylist() == ["line 43", None, "row 7", "line 43"]

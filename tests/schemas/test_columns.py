import pytest

from schemas.errors import UfetError
from schemas.labelled import read_labelled
from schemas.labelled.layouts import MAX_SENTENCE_TOKENS

WORDS = "Ida Brun Holm toured New Alden , then rested".split()  # noqa: SIM905
TEXT = "Ida Brun Holm toured New Alden, then rested"
EXPECTED = [(TEXT, "Ida Brun Holm", ("per",)), (TEXT, "New Alden", ("loc",))]
BIO = "B-PER I-PER I-PER O B-LOC I-LOC O O O"


@pytest.fixture
def read(tmp_path):
    def read(tags, row="{word}\t{tag}", above="", on_broken=None):
        pairs = enumerate(zip(WORDS, tags.split(), strict=True), 1)
        path = tmp_path / "columns"
        path.write_text(
            above + "".join(row.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in pairs)
        )
        return [(each.text, each.mention, each.types) for each in read_labelled(str(path), None, on_broken)]

    return read


@pytest.mark.parametrize(
    "tags",
    [
        BIO,
        "b-per I-Per I-PER o B-LOC i-loc O O O",
        "I-PER I-PER I-PER O I-LOC I-LOC O O O",
        "B-PER I-PER E-PER O B-LOC E-LOC O O O",
        "B-PER I-PER L-PER O B-LOC L-LOC O O O",
        "PER PER PER O LOC LOC O O O",
    ],
)
@pytest.mark.parametrize(
    ("row", "above"),
    [
        ("{word}\t{tag}", "token\ttag\n"),
        ("{word} NN I-NP {tag}", "-DOCSTART- -X- -X- O\n"),
        ("{n}\t{word}\t{tag}\t-\t-", "# sent_id = 1\n"),
        ("{tag}   {word} ", ""),
        ('"{word}"\t"{tag}"', ""),
    ],
)
def test_schemes_and_columns_give_the_same_mentions(read, tags, row, above):
    assert read(tags, row, above) == EXPECTED


@pytest.mark.parametrize("tags", ["I-PER I-PER B-PER O O O O O O", "B-PER E-PER S-PER O O O O O O"])
def test_neighbours_of_one_type_stay_apart(read, tags):
    assert [mention for _, mention, _ in read(tags)] == ["Ida Brun", "Holm"]


def test_a_tag_without_a_prefix_is_kept_whole(read):
    found = read("person-artist/author person-artist/author e-mail O city city O O O")
    assert [types for _, _, types in found] == [("person-artist/author",), ("e-mail",), ("city",)]


def test_a_bad_tag_costs_its_whole_mention_and_no_other(read):
    reasons = []
    tags = BIO.replace("I-PER", "PER", 1)
    assert read(tags, on_broken=lambda place, reason: reasons.append(reason)) == EXPECTED[1:]
    assert ["Brun PER" in reason for reason in reasons] == [True]


def test_two_columns_of_tags_are_refused(read):
    with pytest.raises(UfetError, match="columns 2 and 3 both hold tags"):
        read(BIO, "{word} {tag} {tag}")


def test_a_file_without_sentence_breaks_is_refused(read):
    with pytest.raises(UfetError, match="line 1: a sentence has at most"):
        read(BIO, above="Oslo\tB-LOC\n" * MAX_SENTENCE_TOKENS)

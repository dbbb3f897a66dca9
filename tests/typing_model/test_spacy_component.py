import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin, Span

from downloads.spacy_models import spacy_model_folder
from ufet import UfetError, load

TEXT = "The singer met him in Lisbon. In fact, it rained."
FOUND = ["The singer", "him", "Lisbon"]


@pytest.fixture
def model(trained):
    return trained("bilstm")


def blank(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("ufet", config=config)
    return nlp


def typed(doc):
    return [(span.text, span.label_, span._.types) for span in doc.spans["ufet"]]


def test_a_trained_pipeline_and_a_blank_one_agree_with_the_predictor(model):
    (expected,) = load(model).predict("{The singer} met him in Lisbon.")
    nlp = spacy.load(spacy_model_folder("en_core_web_sm"))
    nlp.add_pipe("ufet", config={"model": model})
    for pipeline in (nlp, blank(model=model)):
        empty, doc = pipeline.pipe(["", f"It snowed.  {TEXT}"])
        (doc,) = DocBin(docs=[doc], store_user_data=True).get_docs(nlp.vocab)
        assert [span.text for span in doc.spans["ufet"]] == FOUND and not empty.spans["ufet"]
        assert typed(doc)[0][1:] == (next(iter(expected.types)), pytest.approx(expected.types, abs=1e-4))
        assert typed(doc)[0][1] in spacy.displacy.render(doc, "span", options={"spans_key": "ufet"})

    nlp.replace_pipe("ufet", "ufet", config={"model": model, "mentions": "ents", "types": ["Old City"]})
    assert [(e.text, e.label_, list(e._.types)) for e in nlp(TEXT).ents] == [("Lisbon", "GPE", ["old_city"])]


def test_given_spans_are_typed_in_single_spaced_text_and_in_one_batch(model, monkeypatch):
    nlp = blank(model=model, mentions="mine")
    docs = [nlp.make_doc("\n we  met\nthe\n  boxer today") for _ in range(5)]
    for doc in docs:
        doc.spans["mine"] = [doc[4:8]]
    predictor, calls = nlp.get_pipe("ufet").predictor, []
    score = predictor.score
    monkeypatch.setattr(predictor, "score", lambda examples: calls.append(examples) or score(examples))
    assert all("boxer" in doc.spans["mine"][0]._.types for doc in nlp.pipe(docs))
    assert [[(e.text, e.mention) for e in call] for call in calls] == [
        [("we met the boxer today", "the boxer")] * 5
    ]


def test_a_saved_pipeline_needs_nothing_outside_its_folder(model, tmp_path):
    nlp = blank(
        model=str(shutil.copytree(model, tmp_path / "model")), types={"Boxer": "an athlete", "city": ""}
    )
    before = typed(nlp(TEXT))
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    moved = shutil.move(tmp_path / "saved", tmp_path / "moved")
    spacy.load(moved).to_disk(moved)
    assert typed(spacy.load(moved)(TEXT)) == before and len(before) == 3


def test_the_spans_outlive_a_doc_that_has_no_name(model):
    assert [span.text for span in blank(model=model)(TEXT).spans["ufet"]] == FOUND


def test_another_owners_extension_is_not_taken(model):
    Span.set_extension("kinds", default="mine")
    try:
        with pytest.raises(UfetError, match=r"Span._.kinds is taken"):
            blank(model=model, extension="kinds")
    finally:
        assert Span.remove_extension("kinds")[0] == "mine"


def test_a_program_that_never_adds_it_is_left_alone():
    script = (
        "import sys, spacy, ufet.spacy_component; spacy.blank('en')\n"
        "print(spacy.tokens.Span.has_extension('types'), 'typing_model' in sys.modules)"
    )
    launcher = f"import sys; sys.modules['torch'] = None\n{script}"  # spaCy would load it, slowly
    assert subprocess.check_output([sys.executable, "-c", launcher], text=True) == "False False\n"


@pytest.mark.parametrize(
    ("config", "cause"),
    [({"mentions": "x"}, "doc.spans"), ({"types": "a"}, "a list")],
)
def test_a_setting_that_cannot_work_is_refused(model, config, cause):
    with pytest.raises(UfetError, match=cause):
        blank(model=model, **config)(TEXT)

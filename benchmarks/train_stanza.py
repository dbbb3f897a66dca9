"""Train a small English Stanza pipeline with Stanza's own trainers, for `ufet build --parser-model FOLDER`.

python benchmarks/train_stanza.py TRAIN.conllu FOLDER [--steps N] [--score DEV.conllu]
"""

import io
import json
import tempfile
from pathlib import Path

import click
from stanza.models import lemmatizer, mwt_expander, parser, tagger, tokenizer
from stanza.utils.datasets import prepare_tokenizer_data
from udtools import udeval

from extractors.parsers import resolve_parser
from extractors.parsers.stanza_parser import load_pipeline
from schemas.files import read_lines

PACKAGE = "small"
PROCESSORS = ("tokenize", "mwt", "pos", "lemma", "depparse")
SENTENCES_IN_PARAGRAPH = 4
CHECK_SENTENCES = 100


def train(treebank: str, folder: Path, steps: int, width: int = 96, batch_words: int = 500) -> None:
    """Write the models in the layout of Stanza's downloads. Only `treebank` is read."""
    sentences = _sentences(treebank)
    with tempfile.TemporaryDirectory() as work:
        whole, check = f"{work}/whole", f"{work}/check"
        _prepare(sentences, whole)
        _prepare(sentences[:: len(sentences) // CHECK_SENTENCES + 1], check)
        files = {
            "train_file": f"{whole}.conllu",
            "eval_file": f"{check}.conllu",
            "output_file": f"{work}/out",
        }
        network = files | {
            "no_pretrain": True, "hidden_dim": width, "num_layers": 1, "deep_biaff_hidden_dim": width,
            "word_cutoff": 1, "word_dropout": 0.1, "dropout": 0.1, "lang": "en",
            "optim": "adam", "lr": 0.005, "beta2": 0.95, "no_second_optim": True,
            "max_steps": steps, "eval_interval": steps,
        }  # fmt: skip
        trainers = {
            "tokenize": (tokenizer, {
                "txt_file": f"{whole}.txt", "label_file": f"{whole}.labels", "mwt_json_file": f"{whole}.json",
                "dev_txt_file": f"{check}.txt", "dev_label_file": f"{check}.labels", "lang": "en",
                "hidden_dim": 32, "batch_size": 8, "lr0": 0.01, "dropout": 0.1, "unit_dropout": 0.05,
                "feat_unit_dropout": 0.05, "max_seqlen": 200, "steps": steps, "eval_steps": steps + 1,
            }),
            "mwt": (mwt_expander, files | {
                "gold_file": f"{check}.conllu", "dict_only": True, "no_force_exact_pieces": True,
                "lang": "en",
            }),
            "pos": (tagger, network | {
                "char_hidden_dim": 32, "char_emb_dim": 16, "transformed_dim": 32,
                "composite_deep_biaff_hidden_dim": 8, "batch_size": batch_words // 16,
            }),
            "lemma": (lemmatizer, files | {"dict_only": True}),
            "depparse": (parser, network | {
                "no_char": True, "no_ufeats": True, "no_checkpoint": True, "batch_size": batch_words,
            }),
        }  # fmt: skip
        for name, (trainer, options) in trainers.items():
            options |= {
                "shorthand": f"en_{PACKAGE}",
                "save_dir": folder / "en" / name,
                "save_name": f"{PACKAGE}.pt",
            }
            trainer.main(
                [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
            )
    english = {name: {PACKAGE: {}} for name in PROCESSORS}
    default = dict.fromkeys(PROCESSORS, PACKAGE)
    (folder / "resources.json").write_text(json.dumps({"en": english | {"packages": {"default": default}}}))


def _sentences(treebank: str) -> list[str]:
    return [block + "\n\n" for block in "\n".join(read_lines(treebank)).strip().split("\n\n")]


def _text(sentence: str) -> str:
    return sentence.partition("# text = ")[2].partition("\n")[0]


def _prepare(sentences: list[str], stem: str) -> None:
    """The treebank, its running text, and the tokenizer's label for each character."""
    texts = [_text(sentence) for sentence in sentences]
    paragraphs = (texts[i : i + SENTENCES_IN_PARAGRAPH] for i in range(0, len(texts), SENTENCES_IN_PARAGRAPH))
    Path(f"{stem}.conllu").write_text("".join(sentences), encoding="utf-8")
    Path(f"{stem}.txt").write_text("\n\n".join(map(" ".join, paragraphs)) + "\n\n", encoding="utf-8")
    prepare_tokenizer_data.main(
        [f"{stem}.txt", f"{stem}.conllu", "-o", f"{stem}.labels", "-m", f"{stem}.json"]
    )


def score(folder: Path, treebank: str) -> dict[str, float]:
    """F1 by the CoNLL 2018 scorer, from the raw text of each sentence."""
    sentences = _sentences(treebank)
    pipeline = load_pipeline(folder, resolve_parser("stanza", str(folder)).digest, None, use_gpu=False)
    document = pipeline("\n\n".join(map(_text, sentences)))
    parsed = f"{document:C}\n\n"
    gold, found = (
        udeval.load_conllu(io.StringIO(text), treebank, {}) for text in ("".join(sentences), parsed)
    )
    scores = udeval.evaluate(gold, found)
    return {name: 100 * scores[name].f1 for name in ("Words", "XPOS", "Lemmas", "UAS", "LAS")}


@click.command(help=__doc__)
@click.argument("treebank")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--steps", default=1200, show_default=True, help="Updates for each of the three networks.")
@click.option("--score", "held_out", help="A treebank to score the models on.")
def main(treebank: str, folder: Path, steps: int, held_out: str | None) -> None:
    train(treebank, folder, steps)
    if held_out:
        click.echo(", ".join(f"{name} {value:.1f}" for name, value in score(folder, held_out).items()))


if __name__ == "__main__":
    main()

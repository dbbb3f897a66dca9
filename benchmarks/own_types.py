"""How often a model's first type from a user's own list is right, or rightly absent, beside zero-shot NLI.

python benchmarks/own_types.py [FOLDER] [--model ready] [--peer facebook/bart-large-mnli]
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from schemas.example import Example
from schemas.labelled import read_labelled
from schemas.vocabulary import read_described_types
from typing_model import Predictor

type Answerer = Callable[[dict[str, str], list[Example]], list[list[str]]]


def own_answers(predictor: Predictor, types: dict[str, str], examples: list[Example]) -> list[list[str]]:
    return [list(prediction.types)[:1] for prediction in predictor.with_types(types).predict(examples)]


def peer(name: str) -> Answerer:
    """The usual zero-shot recipe: does the sentence entail "MENTION is a TYPE."?"""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer, model = (
        AutoTokenizer.from_pretrained(name),
        AutoModelForSequenceClassification.from_pretrained(name),
    )
    classes = {label.lower(): column for label, column in model.config.label2id.items()}

    @torch.inference_mode()
    def answer(types: list[str], example: Example) -> list[str]:
        claims = [f"{example.mention} is a {name.replace('_', ' ')}." for name in types]
        logits = model(
            **tokenizer([example.text] * len(claims), claims, padding=True, return_tensors="pt")
        ).logits
        odds = logits[:, classes["entailment"]] - logits[:, classes["contradiction"]]
        return [types[odds.argmax()]] if odds.max() > 0 else []

    return lambda types, examples: [answer(list(types), example) for example in examples]


@click.command(help=__doc__)
@click.argument("folder", type=Path, default=Path(__file__).with_suffix(""))
@click.option("--model", "models", multiple=True, default=["ready"])
@click.option("--peer", "peers", multiple=True, metavar="NLI_MODEL")
def main(folder: Path, models: tuple[str, ...], peers: tuple[str, ...]) -> None:
    sets = [
        (read_described_types(str(path.with_suffix(".types.txt"))), list(read_labelled(str(path))))
        for path in sorted(folder.glob("*.jsonl"))
    ]
    for name in (*models, *peers):
        answers = peer(name) if name in peers else partial(own_answers, Predictor.load(name))
        began = time.perf_counter()
        marks = [
            answer == list(example.types[:1])
            for types, examples in sets
            for answer, example in zip(answers(types, examples), examples, strict=True)
        ]
        rate = len(marks) / (time.perf_counter() - began)
        click.echo(f"{name}: {sum(marks) / len(marks):.1%} of {len(marks)} mentions, {rate:.1f} a second")


if __name__ == "__main__":
    main()

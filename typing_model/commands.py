"""`train`, `evaluate`, `score` and `predict`. Heavy libraries are imported only when a command runs."""

import gc
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from schemas.errors import UfetError
from typing_model.settings import GROUPS, MODELS, TEMPLATES, Settings

if TYPE_CHECKING:
    from typing_model.prediction.predictor import Predictor


class Commands(click.Group):
    """Shows a UfetError as one line on stderr, with exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UfetError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error

    def run_as_program(self, name: str | None = None) -> None:
        """With settings that suit a process of ufet's own, and that a library may not force on its host."""
        # ufet compiles no kernels, but torch would load their compiler all the same.
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
        # Beam and torch make millions of objects as they load; the default would sweep them over and over.
        gc.set_threshold(100_000)
        try:
            self(prog_name=name)
        finally:
            gc.freeze()  # and once more on the way out


def _read_weights(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    weights = {}
    for text in given:
        group, equals, number = text.partition("=")
        if not equals or group not in GROUPS:
            raise click.BadParameter(f"{text!r}: write GROUP=NUMBER, with one of {', '.join(GROUPS)}")
        weights[group] = click.FloatRange(0, 1000)(number)
    return weights


def _choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


_POSITIVE = click.FloatRange(0, 1e6, min_open=True)
_device = click.option("--device", help="cpu, cuda, cuda:1...  [default: cuda if there is one]")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _predictor_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--types", metavar="FILE", help="Labels to use, one a line: any words, or /paths."),
        click.option("--threshold", type=click.FloatRange(0, 1), help="[default: the model's own]"),
        click.option("--exhaustive", is_flag=True, help="lite: score every type, not just the shortlist."),
        click.option("--precision", type=_choice("auto", "fp32", "bf16", "int8"), default="auto"),
        _device,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _load(model: str, types: str | None, threshold: float | None, **options: Any) -> Predictor:
    from schemas.vocabulary import read_types
    from typing_model.run_folder import model_file

    path, labels = model_file(model), read_types(types) if types else None  # before the slow import
    from typing_model.prediction.predictor import Predictor

    predictor = Predictor.load(path, **options)
    if threshold is not None:
        predictor.threshold = threshold
    return predictor.with_types(labels) if labels else predictor


@click.command()
@click.option("--shards", required=True, metavar="DIR", help="The folder that `ufet build` wrote.")
@click.option("--out", required=True, metavar="MODEL", help="The folder to write the model to.")
@click.option("--model", type=_choice(*MODELS), default="compact", show_default=True)
@click.option("--epochs", type=_POSITIVE, help="Passes over the crowd rows, or else over the largest group.")
@click.option("--max-steps", type=click.IntRange(0), help="Steps in all, in place of --epochs.")
@click.option("--pretrain-rows", type=click.IntRange(0), help="Teacher or rule rows to learn from first.")
@click.option("--batch-size", type=click.IntRange(1), help="Rows a step from a group of weight 1.")
@click.option("--learning-rate", type=_POSITIVE)
@click.option(
    "--weight",
    "weights",
    multiple=True,
    metavar="GROUP=X",
    callback=_read_weights,
    help=f"A group's share of a step: {', '.join(GROUPS)}.",
)
@click.option("--without", multiple=True, metavar="NAME", help="Leave out a group, a source or a corpus.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
@click.option("--init", metavar="MODEL", help="Start from this model's weights.")
@click.option("--backbone", metavar="NAME", help="A Hugging Face model or folder (compact, base, lite).")
@click.option(
    "--context-layers",
    type=click.IntRange(0),
    help="compact: layers that work on the context too. Fewer are faster.  [default: all]",
)
@click.option("--vectors", metavar="FILE", help="Word vectors as GloVe text (bilstm, attentive).")
@click.option("--shortlist", metavar="MODEL", help="lite: a one-pass model that proposes the types to rank.")
@click.option("--candidates", type=click.IntRange(1, 1000), help="lite: types in a shortlist.  [default: 32]")
@click.option("--blend", type=click.FloatRange(0, 1), help="lite: the shortlist's share of a score.")
@click.option("--template", type=_choice(*TEMPLATES), help="lite  [default: taxonomic]")
@click.option("--margin", type=click.FloatRange(0, 1), help="lite  [default: 0.1]")
@click.option("--dependency-weight", type=click.FloatRange(0, 100), help="lite  [default: 0.05]")
@_device
@click.option("--precision", type=_choice("auto", "fp32", "bf16"), default="auto")
@click.option("--workers", type=click.IntRange(0), help="Loader processes.  [default: 2 on a GPU, else 0]")
@click.option("--checkpoint-seconds", type=click.FloatRange(0), default=300, show_default=True)
@click.option("--overwrite", is_flag=True, help="Train anew, whatever model --out holds.")
def train(shards: str, out: str, **options: Any) -> None:
    """Train a model on shards. Run again, it resumes, or finds the model up to date."""
    if options["epochs"] is not None and options["max_steps"] is not None:
        raise click.UsageError("Give --epochs or --max-steps, not both.")
    settings = Settings(**{name: options.pop(name) for name in Settings.__dataclass_fields__})
    from typing_model.training import run

    if best := run.train(shards, out, settings, **options)["best"]:
        dev = f"dev F1 {best['f1']:.1%} at " if "f1" in best else ""
        click.echo(f"{out}: {dev}threshold {best['threshold']:.3f}, from step {best['step']:,}")


@click.command()
@click.argument("model")
@click.argument("gold")
@click.option("--tune-on", metavar="P", help="Choose the threshold on these labelled mentions.")
@click.option("--predictions", metavar="FILE", help="Write the predictions in Choi's format.")
@click.option("--scores", metavar="FILE", help="Write every type's score, as Parquet.")
@_predictor_options
@_json
def evaluate(
    model: str,
    gold: str,
    tune_on: str | None,
    predictions: str | None,
    scores: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score MODEL on the labelled mentions in GOLD."""
    if tune_on and options["threshold"] is not None:
        raise click.UsageError("Give --threshold or --tune-on, not both.")
    from schemas import files
    from typing_model.evaluation import judging
    from typing_model.prediction import output

    output.protect_inputs([predictions, scores], [gold, tune_on, options["types"]])
    examples = judging.read_gold(gold)
    tuning = judging.read_tuning(tune_on, examples) if tune_on else []
    predictor = _load(model, **options)
    if not options["types"] and (labels := judging.labels_to_score(predictor, examples, gold)):
        predictor = predictor.with_types(labels)
    if tuning:
        scored = predictor.scored(output.progress(judging.respell(tuning, predictor.types)))
        predictor.threshold = judging.tune_threshold(predictor, judging.judge(predictor, scored))
    scored = predictor.scored(output.progress(judging.respell(examples, predictor.types)))
    if scores:
        scored = output.saving_scores(scores, predictor.types, scored)
    judged = judging.judge(predictor, scored)
    if predictions:
        files.write_json(predictions, judging.choi_predictions(predictor, judged))
    output.print_metrics(judging.report(predictor, judged), as_json)


@click.command()
@click.argument("predictions")
@_json
def score(predictions: str, as_json: bool) -> None:
    """Score a file of PREDICTIONS in Choi's format."""
    from typing_model.evaluation import judging, metrics
    from typing_model.prediction import output

    output.print_metrics(metrics.summarise(list(judging.read_predictions(predictions))), as_json)


@click.command()
@click.argument("model")
@click.argument("sentences", nargs=-1)
@click.option("--input", "inputs", multiple=True, metavar="P", help="A sentence or JSON object a line.")
@click.option("--out", metavar="FILE", help="Write JSON lines here.")
@click.option(
    "--find-mentions", is_flag=True, help="Find the names, noun phrases and pronouns in plain text."
)
@_predictor_options
@_json
@click.pass_obj
def predict(
    finder: Any,
    model: str,
    sentences: tuple[str, ...],
    inputs: tuple[str, ...],
    out: str | None,
    find_mentions: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Type each {mention} in SENTENCES, or in the files of --input."""
    if bool(sentences) == bool(inputs):
        raise click.UsageError("Give sentences or --input, one of the two.")
    if find_mentions and finder is None:
        raise UfetError("--find-mentions needs a parser: run it as `ufet predict`")
    from typing_model import mentions
    from typing_model.prediction import output

    output.protect_inputs([out], [*inputs, options["types"]])
    examples = mentions.read_mentions(sentences, inputs, finder if find_mentions else None)
    output.write_predictions(_load(model, **options).stream(examples), out, as_json)


main = Commands(commands=[train, evaluate, score, predict], help="Train, evaluate and run typing models.")

"""Recipes: TOML files whose tables are commands, and whose keys are those commands' flags."""

import difflib
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import click

from schemas import files
from schemas.errors import UfetError
from typing_model.evaluation.names import path_for_each

# In the order in which they run. [[step]] tables run as they are written, and name any of these or a tool.
_TABLES = ("build", "teacher", "teach", "train", "evaluate", "predict")
_TOOLS = ("fetch", "inspect", "score", "export")
_TRAINING = ("teacher", "train")
_BUILD, _MODEL = "$OUT/data", "$OUT/model"


class _Step(NamedTuple):
    table: str
    place: str  # to name in an error
    values: dict[str, Any]


class Call(NamedTuple):
    table: str
    place: str
    command: click.Command
    arguments: list[str]


def run_recipe(
    path: str, out: str | None, commands: click.Group, parent: click.Context, overwrite: bool = False
) -> None:
    """Every step's keys and values are checked before the first step starts."""
    contexts, writers = [], dict[str, str]()
    for call in read_recipe(path, out, commands, overwrite):
        try:
            context = call.command.make_context(call.command.name, list(call.arguments), parent)
            for target in _targets(call.table, context.params):
                if (known := files.absolute(target).rstrip("/")) in writers:
                    raise UfetError(f"{writers[known]} writes {target} too; each needs a place of its own")
                writers[known] = call.place.removeprefix(f"{path}, ")
        except (click.UsageError, UfetError) as error:
            cause = error.format_message() if isinstance(error, click.UsageError) else error
            raise UfetError(f"{call.place}: {cause}") from error
        contexts.append(context)
    for context in contexts:
        subject = next(filter(None, map(context.params.get, ("out", "shards", "model"))), ())
        words = [subject] if isinstance(subject, str) else subject
        click.secho(f"\n{' '.join([str(context.command.name), *words])}", bold=True)
        with context:
            context.command.invoke(context)


def _targets(table: str, params: dict[str, Any]) -> list[str]:
    """What a step writes, and a later one would replace."""
    targets = [None if table == "fetch" else params.get("out"), params.get("html")]
    if table == "evaluate":
        targets += [
            p for key in ("predictions", "scores") for p in path_for_each(params[key], params["model"])
        ]
    return [target for target in targets if target and target != "-" and not target.startswith("/dev/")]


def read_recipe(path: str, out: str | None, commands: click.Group, overwrite: bool = False) -> list[Call]:
    try:
        recipe = _spelt_alike(tomllib.loads("\n".join(files.read_lines(path))), path)
    except tomllib.TOMLDecodeError as error:
        raise UfetError(f"{path}: not TOML ({error})") from error
    _refuse_unknown(recipe, ["out", "overwrite", "step", *_TABLES], path)
    here, _, name = files.absolute(path).rpartition("/")
    out = out or recipe.get("out", f"out/{name.removesuffix('.toml')}")
    if not isinstance(out, str) or not out:
        raise UfetError(f"{path}: `out` must be a folder's name, in quotes")
    calls = []
    for step in _with_defaults(_steps(recipe, path), overwrite or recipe.get("overwrite", False)):
        command = commands.commands["train" if step.table in _TRAINING else step.table]
        arguments = _arguments(command, step.values, step.place)
        expanded = [argument.replace("$OUT", out).replace("$HERE", here) for argument in arguments]
        calls.append(Call(step.table, step.place, command, expanded))
    if not calls:
        raise UfetError(f"{path}: has no step; start with a [build] table")
    return calls


def _steps(recipe: dict[str, Any], path: str) -> list[_Step]:
    """In running order."""
    if "step" in recipe and (mixed := [table for table in _TABLES if table in recipe]):
        advice = f'write it as a [[step]] with run = "{mixed[0]}"'
        raise UfetError(f"{path}: [{mixed[0]}] has no place in the order of the [[step]] tables; {advice}")
    steps = []
    for table in ("step", *_TABLES):
        entries = _as_list(recipe.get(table, []))
        for number, entry in enumerate(entries, 1):
            if not isinstance(entry, dict):
                raise UfetError(f"{path}: `{table}` must be a table, written [{table}]")
            place = f"{path}, [[{table}]] {number}" if len(entries) > 1 else f"{path}, [{table}]"
            values = _spelt_alike(entry, place)
            command = str(values.pop("run", "")).strip().lower() if table == "step" else table
            if command not in (*_TABLES, *_TOOLS):
                raise UfetError(f"{place}: needs `run`, with one of {', '.join([*_TABLES, *_TOOLS])}")
            steps.append(_Step(command, place, values))
    return steps


def _with_defaults(steps: list[_Step], overwrite: bool) -> Iterator[_Step]:
    """Each step works on what the steps before it wrote, unless it says otherwise."""
    latest: list[str] = []  # the models of the last step that trained
    together: list[str] = []  # and of the `train` steps just before it
    for index, (table, place, values) in enumerate(steps):
        is_repeated = sum(step.table == table for step in steps) > 1
        if table in ("build", *_TRAINING) and is_repeated and "out" not in values:
            raise UfetError(f"{place}: each of several `{table}` steps needs an `out` of its own")
        shards, each = _build_of(steps, index), [values]
        match table:
            case "build":
                each = [{"out": _BUILD, **values}]
            case "teacher" | "train":
                own = {"out": "$OUT/teacher", "model": "base"} if table == "teacher" else {"out": _MODEL}
                values = {"shards": shards, "overwrite": overwrite, **own, **values}
                if _is_taught_only_later(steps, index):
                    # Or else a second run of the recipe would train it on its own teaching.
                    values["without"] = [*_as_list(values.get("without", [])), "teacher"]
                each = _for_each_seed(values, place)
                latest = [str(run["out"]) for run in each]
                together = [*together, *latest] if index and steps[index - 1].table == table else latest
            case "teach":
                each = [{"shards": shards, "teacher": latest, **values}]
            case "evaluate":
                each = [{"model": together or _MODEL, **values}]
            case "predict":
                models = list(map(str, _as_list(values.get("model", together or _MODEL))))
                each = [values | {"model": model} for model in models]
                if isinstance(out := values.get("out"), str):
                    each = [run | {"out": p} for run, p in zip(each, path_for_each(out, models), strict=True)]
            case "inspect" | "export":
                each = [{"folder": shards, **values}]
        yield from (_Step(table, place, run) for run in each)


def _is_taught_only_later(steps: list[_Step], index: int) -> bool:
    """Whether this training step's build gets its first teacher rows after it."""
    teaching = [place for place, step in enumerate(steps) if step.table == "teach"]
    build = _build_of(steps, index)
    return min((place for place in teaching if _build_of(steps, place) == build), default=-1) > index


def _build_of(steps: list[_Step], index: int) -> str:
    built = [step.values.get("out", _BUILD) for step in steps[:index] if step.table == "build"]
    return steps[index].values.get("shards", built[-1] if built else _BUILD)


def _for_each_seed(values: dict[str, Any], place: str) -> list[dict[str, Any]]:
    """A list of seeds trains a model for each, in a folder of its own."""
    seeds = values.get("seed", 0)
    if seeds == []:
        raise UfetError(f"{place}: `seed` is an empty list")
    if isinstance(seeds, list) and isinstance(values["out"], str) and "$SEED" not in values["out"]:
        values = values | {"out": f"{values['out'].rstrip('/')}/seed-$SEED"}
    return [
        {key: v.replace("$SEED", str(seed)) if isinstance(v, str) else v for key, v in values.items()}
        | ({"seed": seed} if "seed" in values else {})
        for seed in _as_list(seeds)
    ]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _spelt_alike(table: dict[str, Any], place: str) -> dict[str, Any]:
    keys = {key.strip().lower().replace("_", "-"): value for key, value in table.items()}
    if len(keys) < len(table):
        raise UfetError(f"{place}: a key stands twice, in two spellings")
    return keys


def _refuse_unknown(keys: Iterable[str], known: list[str], place: str) -> None:
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(key, known, 1)
            advice = f"Did you mean `{close[0]}`?" if close else f"The keys are: {', '.join(known)}."
            raise UfetError(f"{place}: unknown key `{key}`. {advice}")


def _arguments(command: click.Command, values: dict[str, Any], place: str) -> list[str]:
    parameters = {p.opts[0].lstrip("-").replace("_", "-"): p for p in command.params}
    _refuse_unknown(values, [*parameters, *["beam"] * command.allow_extra_args], place)
    options, positional = [], []
    for key, parameter in parameters.items():
        value = values.get(key, [])
        if isinstance(value, dict):
            value = [f"{name}={number}" for name, number in value.items()]
        items = _as_list(value)
        is_flag = isinstance(parameter, click.Option) and parameter.is_flag
        if len(items) > 1 and not parameter.multiple and parameter.nargs == 1:
            raise UfetError(f"{place}: `{key}` takes one value, not a list")
        for item in items:
            if is_flag != isinstance(item, bool):
                raise UfetError(
                    f"{place}: `{key}` takes {'true or false' if is_flag else 'a text or a number'}"
                )
            if item == "":
                raise UfetError(f"{place}: `{key}` is empty; give it a value, or delete the line")
            if isinstance(parameter, click.Argument):
                positional.append(str(item))
            elif is_flag:
                options += parameter.opts[:1] if item else parameter.secondary_opts[:1]
            else:
                options.append(f"{parameter.opts[0]}={item}")
    beam = values.get("beam", {})
    if not isinstance(beam, dict):
        raise UfetError(f'{place}: `beam` must be a table, such as beam = {{ runner = "DataflowRunner" }}')
    for name, value in beam.items():
        given = (item for item in _as_list(value) if item is not False)
        options += [f"--{name}" if item is True else f"--{name}={item}" for item in given]
    return [*options, "--", *positional] if positional else options

"""Recipes: TOML files whose tables are commands, and whose keys are those commands' flags."""

import difflib
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import click

from schemas import files
from schemas.errors import UfetError

# In the order in which they run, each with its command.
_TABLES = {
    "build": "build",
    "teacher": "train",
    "teach": "teach",
    "train": "train",
    "evaluate": "evaluate",
    "predict": "predict",
}


class Call(NamedTuple):
    table: str
    command: click.Command
    arguments: list[str]


def run_recipe(path: str, out: str | None, commands: click.Group, parent: click.Context) -> None:
    """Every step's keys and values are checked before the first step starts."""
    contexts = []
    for call in read_recipe(path, out, commands):
        try:
            contexts.append(
                (call, call.command.make_context(call.command.name, list(call.arguments), parent))
            )
        except (click.UsageError, UfetError) as error:
            cause = error.format_message() if isinstance(error, click.UsageError) else error
            raise UfetError(f"{path}, [{call.table}]: {cause}") from error
    for call, context in contexts:
        subject = context.params.get("out") or context.params.get("shards") or context.params["model"]
        click.secho(f"\n{call.command.name} {subject}", bold=True)
        with context:
            call.command.invoke(context)


def read_recipe(path: str, out: str | None, commands: click.Group) -> list[Call]:
    try:
        recipe = _spelt_alike(tomllib.loads("\n".join(files.read_lines(path))), path)
    except tomllib.TOMLDecodeError as error:
        raise UfetError(f"{path}: not TOML ({error})") from error
    _refuse_unknown(recipe, ["out", *_TABLES], path)
    here, _, name = files.absolute(path).rpartition("/")
    out = out or recipe.get("out", f"out/{name.removesuffix('.toml')}")
    if not isinstance(out, str):
        raise UfetError(f"{path}: `out` must be a folder's name, in quotes")
    calls = []
    for table, values in _with_defaults(recipe, path):
        command = commands.commands[_TABLES[table]]
        arguments = _arguments(command, values, f"{path}, [{table}]")
        calls.append(Call(table, command, [_expand(argument, out, here) for argument in arguments]))
    if not calls:
        raise UfetError(f"{path}: has no step; start with a [build] table")
    return calls


def _expand(argument: str, out: str, here: str) -> str:
    return argument.replace("$OUT", out).replace("$HERE", here)


def _with_defaults(recipe: dict[str, Any], path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each step works on what the steps before it wrote, unless it says otherwise."""
    shards, teacher, models = "$OUT/data", "$OUT/teacher", []
    for table in _TABLES:
        entries = recipe.get(table, [])
        entries = entries if isinstance(entries, list) else [entries]
        for entry in entries:
            if not isinstance(entry, dict):
                raise UfetError(f"{path}: `{table}` must be a table, written [{table}]")
            values = _spelt_alike(entry, f"{path}, [{table}]")
            if table in ("build", "teacher", "train") and len(entries) > 1 and "out" not in values:
                raise UfetError(f"{path}: each of several [[{table}]] tables needs an `out` of its own")
            match table:
                case "build":
                    shards = values.setdefault("out", shards)
                case "teacher":
                    teacher = values.setdefault("out", teacher)
                    values = {"shards": shards, "model": "base", **values}
                case "teach":
                    values = {"shards": shards, "teacher": teacher, **values}
                case "train":
                    models.append(values.setdefault("out", "$OUT/model"))
                    values = {"shards": shards, **values}
                case _ if "model" not in values:
                    yield from ((table, {"model": model, **values}) for model in models or ["$OUT/model"])
                    continue
            yield table, values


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
        items = value if isinstance(value, list) else [value]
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
        items = value if isinstance(value, list) else [value]
        options += [
            f"--{name}" if item is True else f"--{name}={item}" for item in items if item is not False
        ]
    return [*options, "--", *positional] if positional else options

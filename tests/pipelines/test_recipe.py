import re
from pathlib import Path

import click
import pytest

from schemas.errors import UfetError
from ufet.cli import ufet as commands
from ufet.recipe import read_recipe

ROOT = Path(__file__).parents[2]
RECIPES = sorted([*ROOT.glob("recipes/*.toml"), *ROOT.glob("ufet/data/demo/*.toml")])


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_every_shipped_recipe_holds_only_flags_and_values_that_its_commands_take(path):
    calls = read_recipe(str(path), None, commands)
    assert "build" in [call.table for call in calls]
    for call in calls:
        assert call.command.make_context(call.table, call.arguments, click.Context(commands)).params


def test_each_step_works_on_what_the_steps_before_it_wrote(write):
    recipe = "[Evaluate]\ngold = 'g'\n[build]\ntext = ['$HERE/a', 'b']\nNo_Links = true\n"
    recipe += "[teacher]\n[teach]\n[train]\n"
    path = write.text("my.toml", recipe.replace("\n", "\r\n").encode("utf-8-sig"))
    assert [(call.table, call.arguments) for call in read_recipe(str(path), "O", commands)] == [
        ("build", ["--out=O/data", f"--text={path.parent}/a", "--text=b", "--no-links"]),
        ("teacher", ["--shards=O/data", "--out=O/teacher", "--model=base", "--without=teacher"]),
        ("teach", ["--shards=O/data", "--teacher=O/teacher"]),
        ("train", ["--shards=O/data", "--out=O/model"]),
        ("evaluate", ["--", "O/model", "g"]),
    ]


def arguments_of(write, recipe, **options):
    calls = read_recipe(str(write.text("my.toml", recipe)), "O", commands, **options)
    return [" ".join([call.table, *call.arguments]).replace("--shards=O/data ", "") for call in calls]


def test_steps_run_as_they_are_written(write):
    recipe = """step = [
        {run = "build"},
        {run = "train", out = "a"},
        {run = "train", out = "b", init = "a"},
        {run = "Teach"},
        {run = "train", out = "c", seed = [1, 2]},
        {run = "train", out = "d", seed = [1, 2], init = "c/seed-$SEED"},
        {run = "evaluate", gold = "g"},
        {run = "inspect"},
    ]"""
    assert arguments_of(write, recipe)[1:] == [
        "train --out=a --without=teacher",
        "train --out=b --without=teacher --init=a",
        "teach --teacher=b",
        "train --out=c/seed-1 --seed=1",
        "train --out=c/seed-2 --seed=2",
        "train --out=d/seed-1 --seed=1 --init=c/seed-1",
        "train --out=d/seed-2 --seed=2 --init=c/seed-2",
        "evaluate -- c/seed-1 c/seed-2 d/seed-1 d/seed-2 g",
        "inspect -- O/data",
    ]
    with pytest.raises(UfetError, match=r"\[\[step\]\] 2: needs `run`"):
        arguments_of(write, "step = [{run = 'build'}, {out = 'm'}]")


def test_each_model_predicts_into_a_file_of_its_own(write):
    recipe = "[[train]]\nout = '$OUT/a'\n[[train]]\nout = '$OUT/b'\n[predict]\nout = 'p.jsonl.gz'"
    assert arguments_of(write, recipe)[2:] == [f"predict --out=p.{m}.jsonl.gz -- O/{m}" for m in "ab"]


@pytest.mark.parametrize(
    ("recipe", "flag", "is_passed"),
    [
        ("[train]", False, False),
        ("[train]", True, True),
        ("[train]\noverwrite = true", False, True),
        ("overwrite = true\n[train]", False, True),
        ("overwrite = true\n[train]\noverwrite = false", False, False),
    ],
)
def test_overwrite_reaches_training_only_when_asked(recipe, flag, is_passed, write):
    assert ("--overwrite" in arguments_of(write, recipe, overwrite=flag)[0]) == is_passed


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("[biuld]", "Did you mean `build`?"),
        ("[train]\nepoch = 2", "[train]: unknown key `epoch`. Did you mean `epochs`?"),
        ("[train]\nmodel = 'tiny'", "[train]: Invalid value for '--model'"),
        ("[train]\nepochs = [1, 2]", "`epochs` takes one value"),
        ("[train]\nseed = [1, 1]", "seed-1 too"),
        ("[train]\nseed = []", "`seed` is an empty list"),
        ("[[train]]\nout = 'm'\n[[train]]\nout = './m/'", "[[train]] 2: [[train]] 1 writes ./m/ too"),
        ("[[evaluate]]\ngold = 'a'\npredictions = 'p.json'\n" * 2, "writes p.json too"),
        ("[[step]]\nrun = 'train'", 'write it as a [[step]] with run = "build"'),
        ("[train]\noverwrite = 'no'", "`overwrite` takes true or false"),
        ("[teach]\nbeam = {num_wrkers = 2}", "Did you mean --num_workers?"),
        ("[[train]]\n[[train]]", "needs an `out` of its own"),
        ("[train]\ninit = ''", "`init` is empty"),
        ("[train", "not TOML"),
    ],
)
def test_a_slip_in_any_step_is_named_before_the_first_runs(recipe, cause, ufet, write, demo, out):
    path = write.text("slip.toml", f"[build]\ncrowd = '{demo / 'crowd'}'\n{recipe}\n")
    message = ufet("run", path, "--out", out, fails=True)
    assert str(path) in message and cause in message and not out.exists()


def test_a_run_goes_the_whole_way_and_a_second_one_skips_it(ufet, write, demo, out):
    write.text("vectors.txt", "he 1 0\nshe 1 0.1\nperson 1 0.2\ncity 0 1\n")
    small = "model = 'bilstm'\nvectors = '$HERE/vectors.txt'\nmax-steps = 20\nlearning-rate = 0.05"
    recipe = f"""
        [build]
        gigaword = '{demo / "news"}'
        crowd = '{demo / "crowd"}'
        [teacher]
        {small}
        [teach]
        rows = 20
        [train]
        {small}
        weight = {{ teacher = 1 }}
        [evaluate]
        gold = '{demo / "crowd" / "dev.json"}'
        [predict]
        sentences = ["{{She}} left."]
    """
    first, second = (ufet("run", write.text("all.toml", recipe), "--out", out) for _ in range(2))
    assert "20 teacher" in first and "strict accuracy" in first and "She: person" in first
    assert "up to date" not in first and second.count("up to date") == 4
    assert re.findall("She: .*", first) == re.findall("She: .*", second)

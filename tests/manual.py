"""Runs the examples of a page of the manual, from the page itself."""

import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from typing_model import locate
from ufet.cli import ufet

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r'^```(\w*)(?: title="(.+)")?\n((?s:.*?))^```$', re.MULTILINE)


def run_page(name, folder, monkeypatch, ready):
    """In order, in `folder`, with the model in the folder `ready` standing in for the packaged one.

    A block with title="FILE" is saved as that file, each line of an `sh` block is a `ufet` command, and
    `python` blocks share their variables. Other blocks are only for reading.
    Returns what each command printed, by its line, and the variables.
    """
    monkeypatch.chdir(folder)
    monkeypatch.setattr(locate, "PACKAGED", ())
    Path("ready").symlink_to(ready)
    printed, variables = {}, {}
    for language, title, content in _BLOCK.findall((DOCS / name).read_text()):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(content)
        elif language == "python":
            exec(compile(content, name, "exec"), variables)
        elif language == "sh":
            for line in content.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                result = CliRunner().invoke(ufet, arguments, catch_exceptions=False)
                assert (program, result.exit_code) == ("ufet", 0), f"{line}\n{result.output}"
                printed[line] = result.stdout
    return printed, variables

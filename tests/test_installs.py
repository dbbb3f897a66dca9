"""The logic of benchmarks/installs.py. Nothing is installed."""

import os
import sys
import tomllib

from click.testing import CliRunner

from benchmarks import installs


def test_every_extra_has_a_job(tmp_path):
    project = tomllib.loads((installs.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert installs.EXTRAS.keys() == project["optional-dependencies"].keys() - {"test"}
    for name, extra in installs.EXTRAS.items():
        assert (installs.ROOT / extra.tests).is_file()
        assert installs.commands(name, tmp_path)[1][3:] == ["install", f"{installs.ROOT}[{name}]"]


def test_a_failure_ends_its_extra_and_not_the_others(tmp_path, monkeypatch):
    def commands(name, folder):
        programs = [
            "import os; print(os.getenv('PIP_CONSTRAINT'))",
            f"raise SystemExit({name == 'aws'})",
            "print('ran')",
        ]
        return [[sys.executable, "-S", "-c", code] for code in programs]

    monkeypatch.setenv("PIP_CONSTRAINT", "constraints.txt")
    monkeypatch.setattr(installs, "commands", commands)
    monkeypatch.setattr(installs, "news_of_beam", str)
    result = CliRunner().invoke(installs.main, [str(tmp_path), "aws", "plain"])
    assert result.exit_code == 1 and "aws: failed at" in result.output and "plain: works" in result.output
    logs = {path.name: path.read_text().split() for path in tmp_path.iterdir()}
    assert logs == {"aws.log": ["None"], "plain.log": ["None", "ran"]}


def test_only_a_wheel_counts_as_a_build_for_the_next_python(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    for name, value in {"CONFIG_FILE": os.devnull, "NO_INDEX": "1", "FIND_LINKS": str(tmp_path)}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    (tmp_path / "apache_beam-3.0.0.tar.gz").touch()
    (tmp_path / "apache_beam-2.0.0-cp314-none-any.whl").touch()
    assert installs.news_of_beam("3.14") == "Beam has no build for Python 3.15 yet."
    (tmp_path / "apache_beam-2.1.0-cp315-none-any.whl").touch()
    assert installs.news_of_beam("3.14").startswith("Beam 2.1.0 has a build for Python 3.15")

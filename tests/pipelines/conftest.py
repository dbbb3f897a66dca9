"""Builds on the real runner and parser, and small inputs in the real formats."""

import json
import logging
import os
import re
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from schemas import files, parquet
from schemas.manifest import Manifest

ROOT = Path(__file__).parents[2]


class Built:
    """A finished build, read through its manifest."""

    def __init__(self, folder, output=""):
        self.folder, self.output = folder, output
        self.manifest = Manifest.read(str(folder))
        self.drops = self.manifest.drops
        self.rows = [
            {**row, "source": shard.source, "split": shard.split}
            for shard in self.manifest.shards
            for row in parquet.read_table(f"{folder}/{shard.path}").to_pylist()
        ]

    @property
    def parsed(self):
        return int(re.search(r"Parsed (\d+) of", self.output)[1])

    def select(self, **wanted):
        return [row for row in self.rows if wanted.items() <= row.items()]

    def mentions(self, **wanted):
        return [row["text"][row["start"] : row["end"]] for row in self.select(**wanted)]

    def types(self, **wanted):
        """The types of each mention."""
        return dict(
            zip(self.mentions(**wanted), (row["types"] for row in self.select(**wanted)), strict=True)
        )

    def strays(self):
        """Files that a reader of the folder would see and the manifest does not list, and leftover work."""
        listed = [shard.path for shard in self.manifest.shards] + self.manifest.entity_files
        found = (files.files_under(f"{self.folder}/{name}") for name in ("shards", "entities", ".ufet/build"))
        return {path.removeprefix(f"{self.folder}/") for paths in found for path in paths} - set(listed)


class Inputs:
    """Writes input files into one folder, and gives their paths."""

    def __init__(self, folder):
        self.folder = folder

    def text(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def documents(self, name, *texts):
        lines = (json.dumps({"id": f"{name}-{number}", "text": text}) for number, text in enumerate(texts))
        return self.text(name, "".join(f"{line}\n" for line in lines))

    def labelled(self, name, *rows):
        """Each row is a sentence with its {mention}, then its labels."""
        records = (
            {"text": re.sub("[{}]", "", marked), "start": marked.index("{"), "end": marked.index("}") - 1}
            | {"types": labels}
            for marked, *labels in rows
        )
        return self.text(name, "".join(f"{json.dumps(record)}\n" for record in records))

    def dump(self, name, pages, revision=1):
        """`pages` maps titles to wikitext."""

        def page(number, title, text):
            target = re.match(r"#REDIRECT \[\[([^#\]]+)", text)
            redirect = f'<redirect title="{target[1]}" />' if target else ""
            return (
                f"<page><title>{title}</title><ns>0</ns><id>{number}</id>{redirect}"
                f"<revision><id>{revision}</id><text>{escape(text)}</text></revision></page>\n"
            )

        body = "".join(page(number, *entry) for number, entry in enumerate(pages.items(), 1))
        return self.text(name, f'<mediawiki xml:lang="en">\n{body}</mediawiki>\n')


@pytest.fixture
def write(tmp_path):
    return Inputs(tmp_path / "input")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def read_build():
    return Built


@pytest.fixture(scope="session")
def run_build(ufet):
    """Build in this process. With `fails`, gives the one line of the error."""

    def run(out, *arguments, fails=False):
        output = ufet("build", "--out", out, *arguments, fails=fails)
        if fails:
            assert "Traceback" not in output
            return output.splitlines()[-1]
        return Built(out, output)

    return run


@pytest.fixture(scope="session")
def demo_flags(demo):
    """Small shards and large held-out shares, so that the sample fills several of each."""
    return [
        *("--gigaword", demo / "news", "--wikipedia", demo / "wikipedia.xml", "--crowd", demo / "crowd"),
        *("--shard-rows", 200, "--dev-share", 0.2, "--test-share", 0.2),
    ]


@pytest.fixture(scope="session")
def demo_build(run_build, demo_flags, tmp_path_factory):
    """Shared: copy it before changing it."""
    return run_build(tmp_path_factory.mktemp("demo"), *demo_flags)


@pytest.fixture(scope="session")
def store(demo):
    """The address of a bucket that holds the sample under `demo/`, in an S3 server on loopback."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
            "ACCESS_KEY_ID": "dummy",
            "SECRET_ACCESS_KEY": "dummy",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": os.devnull,
            "SHARED_CREDENTIALS_FILE": os.devnull,
        }.items():
            patch.setenv(f"AWS_{name}", value)
        filesystem, _ = files.locate("s3://bucket")
        filesystem.mkdir("bucket")
        filesystem.put(str(demo), "bucket/demo", recursive=True)
        yield "s3://bucket"
    server.stop()


@pytest.fixture(scope="session")
def stored_flags(demo, demo_flags, store):
    return [str(flag).replace(str(demo), f"{store}/demo") for flag in demo_flags]


@pytest.fixture(scope="session")
def command_line():
    """`ufet` as a process of its own, from this very tree: the arguments for `subprocess`."""

    def command(*arguments, launcher=("-m", "ufet")):
        return {
            "args": [sys.executable, *map(str, [*launcher, *arguments])],
            "env": {**os.environ, "PYTHONPATH": str(ROOT)},
            "text": True,
        }

    return command

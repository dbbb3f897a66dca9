"""`ufet fetch`, against a server on loopback."""

import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from pipelines.fetch import fetch
from schemas import files
from schemas.errors import UfetError
from ufet.commands import tools as tool_commands

SHARD = bytes(range(256)) * 8
COMMIT = "a" * 40


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
        server.agents.add(self.headers["User-Agent"])
        whole = server.content.get(self.path.partition("?")[0])
        if whole is None:
            return self.send_error(404)
        resumed = server.ranges and self.headers["Range"]
        start = int(resumed.removeprefix("bytes=").rstrip("-")) if resumed else 0
        if start >= len(whole):
            return self.send_error(416)
        self.send_response(206 if resumed else 200)
        if resumed:
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.send_header("Content-Length", str(len(whole) - start))
        self.send_header("ETag", hashlib.md5(whole).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        body = whole[start : server.cut_once.pop(self.path, None)]
        return self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        server.ranges, server.cut_once, server.agents = True, {}, set()
        server.content = {"/001.gz": SHARD, "/md5sum": md5_lines({"001.gz": SHARD, "../002.gz": SHARD})}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def md5_lines(content):
    return "".join(f"{hashlib.md5(data).hexdigest()}  {name}\n" for name, data in content.items()).encode()


def tar_of(name, link=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        if link:
            member.type, member.linkname = tarfile.SYMTYPE, link
        archive.addfile(member)
    return buffer.getvalue()


def test_a_file_is_fetched_once(server, tmp_path):
    for _ in range(2):
        result = CliRunner().invoke(
            tool_commands.fetch, ["wikilinks", "--out", tmp_path, "--mirror", server.url]
        )
        assert result.stdout.split() == [str(tmp_path / "wikilinks/001.gz")]
    assert (tmp_path / "wikilinks/001.gz").read_bytes() == SHARD
    assert [path for path, _ in server.requests] == ["/md5sum", "/001.gz", "/md5sum"]


@pytest.mark.parametrize(("held", "ranges"), [(1000, True), (1000, False), (len(SHARD), True)])
def test_an_interrupted_download_goes_on(server, tmp_path, held, ranges):
    server.ranges = ranges
    (tmp_path / "wikilinks").mkdir()
    (tmp_path / "wikilinks/.001.gz.part").write_bytes(SHARD[:held])
    (path,) = fetch("wikilinks", str(tmp_path), server.url).paths
    assert Path(path).read_bytes() == SHARD
    assert server.requests[-1] == ("/001.gz", f"bytes={held - 1}-")


def test_a_dropped_connection_is_tried_again(server, tmp_path):
    server.cut_once["/001.gz"] = 100
    assert Path(fetch("wikilinks", str(tmp_path), server.url).paths[0]).read_bytes() == SHARD
    assert not server.cut_once


@pytest.mark.parametrize(
    ("served", "cause"), [(b"other", "md5 checksum"), (b"<!DOCTYPE html>", "a web page")]
)
def test_wrong_content_is_not_kept(server, tmp_path, served, cause):
    server.content["/001.gz"] = served
    with pytest.raises(UfetError, match=cause):
        fetch("wikilinks", str(tmp_path), server.url)
    assert not list(tmp_path.glob("wikilinks/*001*"))


def test_the_users_file_is_not_replaced(server, tmp_path):
    (tmp_path / "wikilinks").mkdir()
    (tmp_path / "wikilinks/001.gz").write_text("mine")
    with pytest.raises(UfetError, match="Move or delete it"):
        fetch("wikilinks", str(tmp_path), server.url)
    assert (tmp_path / "wikilinks/001.gz").read_text() == "mine"


def publish(server, **runs):
    """Runs of enwiki, as `on_DATE=status`. None stands for one that has no status yet."""
    dates = {name.removeprefix("on_"): status for name, status in runs.items()}
    server.content = {"/enwiki/": "".join(f'<a href="{date}/">' for date in [*dates, "latest"]).encode()}
    for date, status in dates.items():
        stem = f"enwiki-{date}-pages-articles-multistream"
        dump = {f"{stem}.xml.bz2": f"dump {date}".encode(), f"{stem}-index.txt.bz2": f"index {date}".encode()}
        listed = {name: {"md5": hashlib.md5(data).hexdigest()} for name, data in dump.items()}
        jobs = {
            "articlesmultistreamdump": {"status": "done", "files": {f"{stem}1.xml-p1p9.bz2": {"md5": "0"}}},
            "articlesmultistreamdumprecombine": {"status": status, "files": listed},
            "metahistorybz2dump": {"status": "waiting"},
        }
        if status:
            dump["dumpstatus.json"] = json.dumps({"jobs": jobs}).encode()
            server.content |= {f"/enwiki/{date}/{name}": data for name, data in dump.items()}


def fetch_enwiki(server, folder):
    paths = fetch("enwiki", str(folder), f"{server.url}/").paths
    assert sorted(paths) == files.expand(str(folder))
    return [Path(path).read_text() for path in paths]


def test_the_newest_finished_dump_is_taken_and_kept_to(server, tmp_path):
    publish(server, on_20260101="done", on_20260201="done", on_20260301="in-progress", on_20260401=None)
    assert fetch_enwiki(server, tmp_path) == ["dump 20260201", "index 20260201"]
    publish(server, on_20260901="done")
    assert fetch_enwiki(server, tmp_path) == ["dump 20260201", "index 20260201"]


def test_a_begun_dump_is_finished_though_there_is_a_newer_one(server, tmp_path):
    (tmp_path / "enwiki").mkdir()
    (tmp_path / "enwiki/.enwiki-20260101-pages-articles-multistream.xml.bz2.part").write_text("dump 2")
    publish(server, on_20260201="done")
    with pytest.raises(UfetError, match="a part of the dump of 20260101"):
        fetch_enwiki(server, tmp_path)
    publish(server, on_20260101="done", on_20260201="done")
    assert fetch_enwiki(server, tmp_path) == ["dump 20260101", "index 20260101"]
    (tmp_path / "enwiki/enwiki-20250101-pages-articles-multistream.xml.bz2").touch()
    with pytest.raises(UfetError, match="20250101 and 20260101"):
        fetch_enwiki(server, tmp_path)


def test_only_wikimedia_is_told_how_to_reach_the_user(server, tmp_path, monkeypatch):
    monkeypatch.setattr("downloads.wikimedia.SERVER", server.url)
    monkeypatch.delenv("UFET_CONTACT", raising=False)
    with pytest.raises(UfetError, match="Set UFET_CONTACT"):
        fetch("enwiki", str(tmp_path))
    monkeypatch.setenv("UFET_CONTACT", "user@example.org")
    publish(server, on_20260101="waiting")
    with pytest.raises(UfetError, match="lists no finished dump"):
        fetch("enwiki", str(tmp_path), server.url)
    assert "@" not in server.agents.pop()
    publish(server, on_20260101="done")
    fetch("enwiki", str(tmp_path))
    (agent,) = server.agents
    assert re.fullmatch(r"ufet-bot/[\d.]+ \(user@example\.org\) \w+/\S+", agent)


def test_archives_are_unpacked(server, tmp_path):
    vectors = io.BytesIO()
    with zipfile.ZipFile(vectors, "w") as archive:
        archive.writestr("glove.840B.300d.txt", "the 0.5")
        archive.writestr("../../../outside", "")
    digest = hashlib.sha256(vectors.getvalue()).hexdigest()
    server.content = {
        "/ultrafine_acl18.tar.gz": tar_of("release/crowd/dev.json"),
        "/stanfordnlp/glove/raw/main/glove.840B.300d.zip": f"oid sha256:{digest}\n".encode(),
        "/stanfordnlp/glove/resolve/main/glove.840B.300d.zip": vectors.getvalue(),
    }
    for name in ("ufet", "glove"):
        fetch(name, str(tmp_path / "data"), server.url)
    assert (tmp_path / "data/ufet/release/crowd/dev.json").exists()
    assert (tmp_path / "data/glove/glove.840B.300d.txt").read_text() == "the 0.5"
    assert not list(tmp_path.rglob("outside"))


@pytest.mark.parametrize(
    "archive",
    [tar_of("../../outside"), tar_of("release", link="../.."), tar_of("release/a")[:30]],
    ids=range(3),
)
def test_an_archive_that_leads_outside_or_is_cut_is_refused(server, tmp_path, archive):
    server.content["/ultrafine_acl18.tar.gz"] = archive
    with pytest.raises(UfetError, match="cannot be unpacked"):
        fetch("ufet", str(tmp_path), server.url)
    assert not [*tmp_path.rglob("outside"), *tmp_path.rglob("release")]


def test_failures_say_what_to_do(server, tmp_path):
    server.content["/types.map"] = b"/people/person\t/person\n"
    with pytest.raises(UfetError, match=r"train\.data\.gz: could not be fetched \(.*404.*--mirror"):
        fetch("figer", str(tmp_path), server.url)
    assert (tmp_path / "figer/types.map").exists()
    with pytest.raises(UfetError, match="did you mean simplewiki"):
        fetch("simple-wiki", str(tmp_path), server.url)


def test_a_backbone_comes_without_its_other_formats(server, tmp_path):
    model, names = "FacebookAI/roberta-base", ["config.json", "model.safetensors", "pytorch_model.bin"]
    listing = {"id": model, "sha": COMMIT, "siblings": [{"rfilename": name} for name in names]}
    tree = [{"type": "file", "path": name, "size": len(name), "oid": COMMIT} for name in names]
    server.content = {f"/{model}/resolve/{COMMIT}/{name}": name.encode() for name in names}
    server.content[f"/api/models/{model}/revision/main"] = json.dumps(listing).encode()
    server.content[f"/api/models/{model}/tree/{COMMIT}"] = json.dumps(tree).encode()
    # A process of its own, because the Hub client reads its settings when it is imported.
    settings = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    settings |= {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
    command = [sys.executable, "-c", "from ufet.commands.tools import fetch; fetch()", "base"]
    folder = subprocess.check_output(command, env=settings, text=True).strip()
    assert sorted(os.listdir(folder)) == names[:2]

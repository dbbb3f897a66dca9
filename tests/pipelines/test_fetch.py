"""`ufet fetch`, against a server on loopback."""

import hashlib
import io
import json
import os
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
from schemas.errors import UfetError
from ufet.commands import tools as tool_commands

SHARD = bytes(range(256)) * 8
COMMIT = "a" * 40


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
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
        server.ranges, server.cut_once = True, {}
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


def test_a_dump_is_taken_by_its_date(server, tmp_path):
    stem = "simplewiki-20250101-pages-articles"
    dump = {f"{stem}-multistream.xml.bz2": b"dump", f"{stem}-multistream-index.txt.bz2": b"index"}
    server.content = {f"/simplewiki/20250101/{name}": data for name, data in dump.items()}
    server.content["/simplewiki/latest/simplewiki-latest-md5sums.txt"] = md5_lines(
        {**dump, f"{stem}.xml.bz2": b""}
    )
    paths = map(Path, fetch("simplewiki", str(tmp_path), f"{server.url}/").paths)
    assert {path.name: path.read_bytes() for path in paths} == dump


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

"""The S3 server on loopback, made to fail. The client's own retries are off, so that ufet's are on trial."""

import gzip
import itertools
import os

import fsspec
import pytest
import s3fs
from moto.moto_server.werkzeug_app import DomainDispatcherApplication

from schemas import files, outputs
from schemas.errors import OutageError, UfetError
from schemas.files import places

CODES = {403: "AccessDenied", 429: "TooManyRequests", 500: "InternalError", 503: "ServiceUnavailable"}


class Faults:
    """`statuses` has what each request gets in place of its answer, or None. Others than `of` get through."""

    def __init__(self):
        self.statuses, self.of, self.sent = iter(()), "", 0


@pytest.fixture
def faults(store, monkeypatch):
    faults, serve = Faults(), DomainDispatcherApplication.__call__

    def application(self, request, start_response):
        status = faults.of in request["PATH_INFO"] and next(faults.statuses, None)
        if not status:
            return serve(self, request, start_response)
        faults.sent += 1
        request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
        start_response(f"{status} No", [])
        return [f"<Error><Code>{CODES[status]}</Code><Message>{CODES[status]}</Message></Error>".encode()]

    monkeypatch.setattr(DomainDispatcherApplication, "__call__", application)
    monkeypatch.setitem(fsspec.config.conf, "s3", {"config_kwargs": {"retries": {"total_max_attempts": 1}}})
    monkeypatch.setattr(places, "RETRY_SECONDS", 5)
    yield faults
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.mark.parametrize("status", [429, 500, 503])
def test_each_kind_of_request_outlasts_errors(store, faults, monkeypatch, status):
    def failing(function, *arguments):
        faults.statuses, before = iter([status, None, status]), faults.sent
        result = function(*arguments)
        assert faults.sent > before
        return result

    folder, lines = f"{store}/flaky-{status}", [os.urandom(50).hex() for _ in range(40_000)]
    monkeypatch.setattr(files, "_READ_AHEAD_BYTES", 1 << 10)
    with files.write_atomically(f"{folder}/a") as stream:
        stream.write(gzip.compress("\n".join(lines).encode()))
        faults.statuses = iter([status])
    faults.statuses = iter([None, None, status, None, status])  # in the midst of the file
    assert list(files.read_lines(f"{folder}/a")) == lines and faults.sent == 3
    assert failing(files.exists, f"{folder}/a") and not failing(files.exists, f"{folder}/b")
    assert failing(files.stored_checksum, f"{folder}/a").startswith(f"{failing(files.size, f'{folder}/a')}-")
    failing(files.move, f"{folder}/a", f"{folder}/b")
    assert failing(files.read_range, f"{folder}/b", 0, 2) == b"\x1f\x8b"
    for pattern in (folder, f"{folder}/b", f"{folder}/*"):
        assert failing(files.expand, pattern) == failing(files.files_under, folder) == [f"{folder}/b"]
    failing(files.remove_tree, folder)
    assert failing(files.read_if_present, f"{folder}/b") is None


def test_a_refusal_is_not_repeated(store, faults):
    faults.statuses = itertools.repeat(403)
    with pytest.raises(UfetError, match="AccessDenied") as caught:
        files.write_json(f"{store}/refused", 0)
    assert not isinstance(caught.value, OutageError) and faults.sent == 1


def test_an_outage_is_not_taken_for_a_foreign_file(store, faults, monkeypatch):
    monkeypatch.setattr(places, "RETRY_SECONDS", 0.1)
    faults.statuses = itertools.repeat(500)
    with pytest.raises(OutageError, match="keeps failing"):
        outputs.Kind("scores", outputs.json_lines("scores")).recognises(f"{store}/demo/crowd/dev.json")


def test_a_build_outlasts_errors_and_resumes_after_an_outage(store, faults, run_build, monkeypatch):
    with files.write_atomically(f"{store}/unsteady-input/a.txt") as stream:
        stream.write(b"The nurse waved.")
    arguments = f"{store}/unsteady", "--text", f"{store}/unsteady-input"
    faults.statuses, faults.of = itertools.repeat(500), "/mentions/"
    with monkeypatch.context() as patch:
        patch.setattr(places, "RETRY_SECONDS", 0.1)
        assert "The store keeps failing" in run_build(*arguments, fails=True)
    faults.statuses, faults.of, before = itertools.cycle([500, *[None] * 6]), "", faults.sent
    built = run_build(*arguments)
    assert built.mentions() == ["The nurse"] and not built.strays() and faults.sent > before + 10

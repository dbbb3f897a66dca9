"""The whole Dataflow job request, made by Beam's own client and sent to a stand-in on loopback."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import google_crc32c
import pytest
from apache_beam.portability.api import beam_runner_api_pb2
from apache_beam.runners.dataflow.dataflow_runner import DataflowPipelineResult
from packaging.requirements import Requirement

from pipelines.runners import dataflow, failures
from pipelines.versions import PACKAGES, ROOT

# Beam asks for credentials in one place even under --no_auth.
ANONYMOUS = "from apache_beam.internal.gcp import auth; auth.get_service_credentials = lambda options: None\n"
# In place of a worker container: the submitted graph, run with whichever ufet is first on the path.
WORKER = """
import sys, pipelines
sys.modules.update(dict.fromkeys(sys.argv[2:]))  # libraries that the package does not ask for
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_runner_api_pb2
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

assert pipelines.__file__.startswith(sys.argv[1])
pipeline = beam_runner_api_pb2.Pipeline.FromString(open("pipeline.pb", "rb").read())
for environment in pipeline.components.environments.values():
    environment.urn, environment.payload = "beam:env:embedded_python:v1", b""
    del environment.dependencies[:]
counters = FnApiRunner().run_via_runner_api(pipeline, PipelineOptions([])).metrics().query()["counters"]
mining = {each.key.metric.name: each.result for each in counters if each.key.metric.namespace == "Mine"}
assert mining["tasks"] == mining["tasks done"] > 1
"""


class Service(ThreadingHTTPServer):
    """As much of Cloud Storage and of Dataflow as a launcher calls. `work` gives an error's text, or None."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://localhost:{self.server_port}"
        self.staged, self.request, self.state, self.error = {}, b"", "RUNNING", None
        self.work, self.is_followed = None, threading.Event()

    def run_job(self):
        try:
            self.error = self.work()
        except Exception as error:
            self.error = repr(error)
        self.is_followed.wait(60)  # Beam reads the messages only of a job that it has seen running
        self.state = "FAILED" if self.error else "DONE"

    def package(self):
        (content,) = (content for name, content in self.staged.items() if name.endswith(".tar.gz"))
        return content


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        service, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply, location = 200, {"name": "staging"}, ""
        if url.path.startswith("/upload/"):
            location = f"{service.url}/content?name={json.loads(body)['name'].rpartition('/')[2]}"
        elif url.path == "/content":
            service.staged[parse_qs(url.query)["name"][0]] = body
            reply["crc32c"] = base64.b64encode(google_crc32c.Checksum(body).digest()).decode()
        elif "/o/" in url.path:
            status = 404
        elif url.path.endswith("/messages"):
            service.is_followed.set()
            message = {"messageText": service.error, "messageImportance": "JOB_MESSAGE_ERROR"}
            reply = {"jobMessages": [message] if service.error else []}
        elif "/jobs" in url.path:
            if self.command == "POST":
                service.request = body
                if service.work:
                    threading.Thread(target=service.run_job).start()
            elif self.command == "PUT":
                service.state = "CANCELLED"
            reply = {"id": "job-1", "currentState": f"JOB_STATE_{service.state}"}
        self.send_response(status)
        self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(monkeypatch):
    with Service() as service:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", service.url)
        monkeypatch.setattr("apache_beam.internal.gcp.auth.get_service_credentials", lambda options: None)
        service.flags = ["--runner=DataflowRunner", "--no_auth", f"--dataflow_endpoint={service.url}"]
        service.flags += ["--project=example", "--region=us-central1", "--temp_location=gs://staging/tmp"]
        threading.Thread(target=service.serve_forever, args=[0.05]).start()
        yield service
        service.shutdown()


def pip(*arguments):
    offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run(
        [sys.executable, "-m", "pip", arguments[0], *offline, *map(str, arguments[1:])], check=True
    )


def package_files(root):
    paths = (path for package in PACKAGES for path in (root / package).rglob("*") if path.is_file())
    return {path.relative_to(root): path.stat().st_size for path in paths if "__pycache__" not in path.parts}


def members(package):
    with tarfile.open(fileobj=io.BytesIO(package)) as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}


def test_the_staged_package_installs_and_runs_the_submitted_job(
    service, store, stored_flags, run_build, demo_build, tmp_path
):
    def work():
        site = tmp_path / "site"
        (tmp_path / "ufet.tar.gz").write_bytes(service.package())
        (tmp_path / "pipeline.pb").write_bytes(service.staged["pipeline.pb"])
        pip("install", "--no-compile", "--target", site, tmp_path / "ufet.tar.gz")
        settings = {**os.environ, "PYTHONPATH": str(site), "UFET_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-c", WORKER, site, *dataflow.TRAINING_ONLY]
        result = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)
        return result.stderr if result.returncode else None

    service.work = work
    built = run_build(f"{store}/dataflow", *stored_flags, *service.flags, "--machine_type=n2d-standard-8")
    assert (built.rows, built.drops) == (demo_build.rows, demo_build.drops)

    (pool,) = json.loads(service.request)["environment"]["workerPools"]
    assert (pool["machineType"], pool["numThreadsPerWorker"]) == ("n2d-standard-8", 1)
    assert any(package["name"].startswith("ufet-") for package in pool["packages"])
    assert len(service.request) + len(service.staged["pipeline.pb"]) < 1_000_000  # Dataflow takes 10 MB
    assert package_files(tmp_path / "site") == package_files(ROOT)  # data and packaged models too
    (installed,) = metadata.distributions(path=[str(tmp_path / "site")])
    pins = {Requirement(pin).name: pin.split("==")[1] for pin in installed.requires}
    assert {"spacy", "gcsfs", "apache-beam"} <= pins.keys() and "torch" not in pins
    assert all(metadata.version(name) == version for name, version in pins.items())

    # Only a shuffle between the listing and the work keeps Dataflow from fusing them on one worker.
    transforms = beam_runner_api_pb2.Pipeline.FromString(service.staged["pipeline.pb"]).components.transforms
    by_name = {transform.unique_name: transform for transform in transforms.values()}
    assert by_name["Mine/Spread"].spec.urn == "beam:transform:group_by_key:v1"
    assert list(by_name["Mine/Run"].inputs.values()) == list(by_name["Mine/Spread"].outputs.values())


def test_an_installed_wheel_stages_the_same_code(service, store, stored_flags, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip("wheel", "--wheel-dir", tmp_path, source)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")

    launcher = f"{ANONYMOUS}from ufet import cli\nassert cli.__file__.startswith({str(site)!r})\ncli.main()"
    flags = ["--out", f"{store}/wheel", *stored_flags, *service.flags, "--template_location=gs://staging/job"]
    settings = {**os.environ, "PYTHONPATH": str(site)}
    subprocess.run([sys.executable, "-c", launcher, "build", *flags], cwd=tmp_path, env=settings, check=True)
    assert not service.request and "ufet-" in json.dumps(json.loads(service.staged["job"])["environment"])
    from_checkout = Path(dataflow.write_source_package(str(tmp_path), needs_torch=False)).read_bytes()
    assert members(service.package()) == members(from_checkout)


@pytest.fixture
def launch(service, store, ufet, request):
    flags = [
        "--out",
        f"{store}/{request.node.name}",
        "--crowd",
        f"{store}/demo/crowd/dev.json",
        *service.flags,
    ]
    return lambda *more, fails=True: ufet("build", *flags, *more, fails=fails)


def test_a_workers_error_reaches_the_user(service, launch):
    service.work = lambda: f"Traceback: {failures.carried('a.gz: the file is cut short')!r} [while running]"
    assert launch().endswith("Error: a.gz: the file is cut short\n")


def test_ctrl_c_cancels_the_job(service, launch, monkeypatch):
    def interrupted(result):
        raise KeyboardInterrupt

    monkeypatch.setattr(DataflowPipelineResult, "wait_until_finish", interrupted)
    assert "Started Dataflow job job-1" in launch()
    assert service.state == "CANCELLED"


def test_a_dry_run_sends_nothing(service, launch):
    assert "prepared and not started" in launch("--dry_run", "True", fails=False)
    assert not service.request and not service.staged


def test_gpu_workers_get_one_process_and_a_thread_for_each_gpu(service, launch):
    flags = ["--dataflow_service_options=worker_accelerator=type:nvidia-l4;count:2;install-nvidia-driver"]
    assert "--sdk_container_image" in launch(*flags) and not service.request
    launch(*flags, "--sdk_container_image=ufet-gpu", "--template_location=gs://staging/job", fails=False)
    environment = json.loads(service.staged["job"])["environment"]
    (pool,) = environment["workerPools"]
    assert pool["numThreadsPerWorker"] == 2 and "count:2" in environment["serviceOptions"][0]
    assert "no_use_multiple_sdk_containers" in environment["experiments"]
    assert "use_multiple_sdk_containers" not in environment["experiments"]

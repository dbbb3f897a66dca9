"""What a Dataflow job needs beyond the user's options: this very code, and its libraries, on the workers."""

import io
import tarfile
from importlib import metadata
from pathlib import Path

from apache_beam.options.pipeline_options import DebugOptions, PipelineOptions, SetupOptions, WorkerOptions
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pipelines.versions import PACKAGES, ROOT
from schemas.errors import UfetError

# Gigabytes that parsing does not use.
TRAINING_ONLY = {"torch", "transformers", "tensorboardx"}


def prepare(options: PipelineOptions, scratch: str, needs_torch: bool, gpus: int) -> None:
    setup, debug = options.view_as(SetupOptions), options.view_as(DebugOptions)
    if gpus:
        if not options.view_as(WorkerOptions).sdk_container_image:
            raise UfetError(
                "worker_accelerator: GPU workers need an image that finds Dataflow's driver. "
                "Build ufet's Dockerfile, and name it with --sdk_container_image."
            )
        debug.add_experiment("no_use_multiple_sdk_containers")  # or each core's process would load the model
    # Otherwise Dataflow starts a process for each core. One task keeps a core busy, or a GPU.
    debug.number_of_worker_harness_threads = debug.number_of_worker_harness_threads or gpus or 1
    if not setup.setup_file:
        setup.extra_packages = [*(setup.extra_packages or []), write_source_package(scratch, needs_torch)]


def write_source_package(folder: str, needs_torch: bool) -> str:
    """A source archive of the running code. An installed wheel has no `setup.py` to build one from."""
    version = metadata.version("ufet")
    stem = f"ufet-{version}"
    setup = (
        f"from setuptools import find_packages, setup\nsetup(name='ufet', version={version!r}, "
        f"packages=find_packages(), package_data={{'': ['**/*']}}, install_requires={_pins(needs_torch)!r})\n"
    ).encode()
    path = str(Path(folder) / f"{stem}.tar.gz")
    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:  # weights hardly shrink
        for package in PACKAGES:
            archive.add(
                ROOT / package, f"{stem}/{package}", filter=lambda e: None if "__pycache__" in e.name else e
            )
        entry = tarfile.TarInfo(f"{stem}/setup.py")
        entry.size = len(setup)
        archive.addfile(entry, io.BytesIO(setup))
    return path


def _pins(needs_torch: bool) -> list[str]:
    """The launcher's own versions, of the extras too: pip would not install those on a worker."""
    installed = {canonicalize_name(d.name): d.version.partition("+")[0] for d in metadata.distributions()}
    extras = ["", "gcp", "aws", "llm", *(["stanza"] if needs_torch else [])]
    wanted = {
        canonicalize_name(requirement.name): requirement.extras
        for requirement in map(Requirement, metadata.requires("ufet") or [])
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in extras)
    }
    return [
        f"{name}[{','.join(sorted(wanted[name]))}]=={installed[name]}".replace("[]", "")
        for name in sorted(wanted.keys() & installed.keys())
        if needs_torch or name not in TRAINING_ONLY
    ]

"""From the name that a user gives a model to its file."""

from pathlib import Path

from schemas import files
from schemas.errors import UfetError
from typing_model.run_folder import BEST

READY = "ready"
PACKAGED = (READY, "ready-large")


def model_file(name: str) -> str:
    """`name` is a packaged model, a folder or a file. A folder called ready is named as ./ready."""
    if name in PACKAGED:
        return str(Path(__file__).parent / "data" / f"{name}.safetensors")
    path = name if name.endswith(".safetensors") else f"{name.rstrip('/')}/{BEST}"
    if not files.exists(path):
        raise UfetError(
            f"{name}: no model here. Name {' or '.join(PACKAGED)}, or a folder that `ufet train` wrote."
        )
    return path

"""From the name that a user gives a model to its file."""

import os
import re
from pathlib import Path

from schemas import files
from schemas.errors import UfetError
from typing_model.run_folder import BEST

READY = "ready"
PACKAGED = (READY, "ready-large")
_HUB = "hf://"
_HUB_ID = re.compile(
    r"(?P<repo>(?P<owner>[A-Za-z0-9][\w-]*)/\w[\w.-]*)(?:@(?P<revision>\w[\w./-]*))?", re.ASCII
)
# out/model, typed in the wrong folder, must not fetch whatever a stranger has put under that name.
_USUAL_FOLDERS = re.compile(
    r"(?:my[-_]?)?(?:out|output|model|run|result|checkpoint|experiment|data|build|tmp|temp|work)s?",
    re.IGNORECASE,
)


def model_file(name: str) -> str:
    """`name` is a packaged model, a folder, a file or a Hub id. A folder called ready is named as ./ready."""
    if name in PACKAGED:
        return str(Path(__file__).parent / "data" / f"{name}.safetensors")
    if hub := _on_hub(name):
        return _download(name, hub["repo"], hub["revision"])
    path = name if name.endswith(".safetensors") else f"{name.rstrip('/')}/{BEST}"
    if not files.exists(path):
        raise UfetError(
            f"{name}: no model here. Name {' or '.join(PACKAGED)}, a folder that `ufet train` wrote, "
            f"or a model on the Hugging Face Hub as {_HUB}OWNER/NAME."
        )
    return path


def is_public(name: str) -> bool:
    """Whether a model's name means the same on any machine, and so tells nothing of this one."""
    return name in PACKAGED or _on_hub(name) is not None


def _on_hub(name: str) -> re.Match[str] | None:
    """OWNER/NAME, unless anything suggests a path."""
    found = _HUB_ID.fullmatch(name.removeprefix(_HUB))
    if name.startswith(_HUB):
        if not found:
            raise UfetError(f"{name}: write {_HUB}OWNER/NAME, or {_HUB}OWNER/NAME@REVISION")
        return found
    if not found or name.endswith(".safetensors") or _USUAL_FOLDERS.fullmatch(found["owner"]):
        return None
    # The slip may be in the folder's own name: trails/a for trials/a.
    here = [entry.name for entry in os.scandir() if entry.is_dir()]
    is_near = any(os.path.exists(f"{each}/{name.partition('/')[2]}/{BEST}") for each in here)
    return None if os.path.lexists(found["owner"]) or is_near else found


def _download(name: str, repo: str, revision: str | None) -> str:
    from huggingface_hub import errors, hf_hub_download

    try:
        return str(hf_hub_download(repo, BEST, revision=revision, library_name="ufet"))
    except (OSError, errors.HTTPError, errors.HFValidationError) as error:
        causes = {
            errors.GatedRepoError: "asks you to accept its terms and run `hf auth login`",
            errors.RepositoryNotFoundError: "has none of that name (a private one needs `hf auth login`)",
            errors.RevisionNotFoundError: f"has no revision {revision} of it",
            errors.RemoteEntryNotFoundError: f"has no {BEST} under that name",
            errors.LocalEntryNotFoundError: "cannot be reached",
        }
        cause = next((text for kind, text in causes.items() if isinstance(error, kind)), f"failed ({error})")
        raise UfetError(f"{name}: no model here, and the Hugging Face Hub {cause}") from error

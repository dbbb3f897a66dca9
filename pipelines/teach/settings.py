"""What a user can ask of `teach`, with the defaults."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from schemas.errors import UfetError

DEVICES = ("cpu", "cuda")
KEY_VARIABLE = "UFET_API_KEY"  # not OPENAI_API_KEY, which would go to whichever server the user names
# What the client settles itself. Any other field of a request may be set.
_OWN_FIELDS = {"model", "messages", "response_format", "stream"}


@dataclass(frozen=True)
class Endpoint:
    """A language model behind an OpenAI-compatible server."""

    url: str
    model: str
    concurrency: int
    request_fields: str  # a JSON object


@dataclass(frozen=True)
class TeachSettings:
    rows: int | None = None
    device: str | None = None
    seed: int = 0
    unweighted: bool = False
    endpoint: str | None = None
    concurrency: int = 4
    request_fields: str | Mapping[str, Any] = '{"temperature": 0}'
    estimate: bool = False
    beam_options: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, least in (("rows", 1), ("seed", 0), ("concurrency", 1)):
            value = getattr(self, name)
            if not (isinstance(value, int) and value >= least) and (name, value) != ("rows", None):
                raise UfetError(f"--{name} {value!r}: must be a whole number, {least} or more")
        if self.device not in (None, *DEVICES):
            raise UfetError(f"--device {self.device}: choose {' or '.join(DEVICES)}")
        if self.endpoint is not None and self.device:
            raise UfetError("--device is for a trained model, and --endpoint for a server: give one")
        if self.estimate and self.endpoint is None:
            raise UfetError("--estimate counts a language model's tokens, so it needs --endpoint")

    def language_model(self, teachers: list[str]) -> Endpoint | None:
        if self.endpoint is None:
            if url := next((name for name in teachers if name.startswith(("http://", "https://"))), None):
                raise UfetError(
                    f"--teacher {url}: name a server with --endpoint, and its model with --teacher"
                )
            return None
        if len(teachers) != 1:
            raise UfetError("--endpoint needs one --teacher: the name of a model that the server has")
        return Endpoint(_checked_url(self.endpoint), teachers[0], self.concurrency, self._checked_fields())

    def _checked_fields(self) -> str:
        given = self.request_fields
        try:
            fields = json.loads(given) if isinstance(given, str) else dict(given)
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise UfetError("""--request-fields must be a JSON object, such as '{"temperature": 0}'""")
        if taken := sorted(_OWN_FIELDS & fields.keys()):
            raise UfetError(f"--request-fields cannot set {', '.join(taken)}")
        return json.dumps(fields, sort_keys=True)


def _checked_url(url: str) -> str:
    """The messages do not repeat it, since it may hold a secret."""
    try:
        parts = urlsplit(url.strip())
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise UfetError("--endpoint must be a server's address, such as http://localhost:8080/v1")
    if "@" in parts.netloc or parts.query:
        raise UfetError(f"--endpoint must hold no password and no query; put the key in {KEY_VARIABLE}")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")

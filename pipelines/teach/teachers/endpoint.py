"""A language model behind an OpenAI-compatible endpoint as a teacher."""

import json
import os
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import Self

import numpy as np

from pipelines.teach.settings import KEY_VARIABLE, Endpoint
from pipelines.teach.teachers.questions import MENTIONS_IN_A_REQUEST, Questions
from schemas import files
from schemas.errors import UfetError
from schemas.example import Example
from schemas.keys import fingerprint

try:
    import openai
except ImportError as error:
    raise UfetError("--endpoint needs the openai library: pip install 'ufet[llm]'") from error

MOST_RETRIES = 8  # the client waits longer each time, or as long as the server's Retry-After says
_PATIENCE = 12  # failed requests, after which a server that fails more than it answers is given up
_REFUSALS = (400, 413, 422)  # may be of one sentence alone, as a content filter's are


class _UnusableError(Exception):
    """The server was reached, and gave no answer that fits the schema."""


class LanguageModel:
    threshold, always_answers = 0.5, False

    def __init__(self, endpoint: Endpoint, types: dict[str, str], answers: str) -> None:
        """Every answer is kept under `answers` as it comes, for this job and for any later one."""
        self.weak_types: set[str] = set()
        self._endpoint, self._questions = endpoint, Questions(types)
        self._columns = {name: column for column, name in enumerate(types)}
        asked = endpoint.url, endpoint.model, endpoint.request_fields, self._questions.instructions, [*types]
        self._folder = f"{answers}/{fingerprint(*asked)}"
        paths = [path for path in files.files_under(self._folder) if path.endswith(".json")]
        self._answers: dict[str, list[str]] = {}
        for kept in files.at_once(files.read_json, paths):
            self._answers |= kept
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UfetError(f"{KEY_VARIABLE} holds a character that no key has")
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=self._key or "none",
            max_retries=MOST_RETRIES,
            # A redirect would take the text to a server that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._tally: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._failure: UfetError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def score(self, examples: Sequence[Example], counts: Counter[str]) -> np.ndarray:
        new = [example for example in examples if _key_of(example) not in self._answers]
        counts["answered before"] += len(examples) - len(new)
        before, workers = self._tally.copy(), self._endpoint.concurrency
        with ThreadPoolExecutor(workers) as pool:
            requests = batched(new, MENTIONS_IN_A_REQUEST, strict=False)
            list(pool.map(self._settle, requests, buffersize=2 * workers))
        if self._failure:
            raise self._failure
        counts.update(self._tally - before)
        scores = np.zeros((len(examples), len(self._columns)), np.float32)
        for row, example in zip(scores, examples, strict=True):
            names = self._answers.get(_key_of(example))
            if names is None:
                row[:] = np.nan
            for name in names or ():
                # A path is true of whatever is below it.
                above = (name[:place] for place, mark in enumerate(name) if mark == name[0] == "/")
                row[[self._columns[each] for each in (name, *above) if each in self._columns]] = 1
        return scores

    def _settle(self, examples: Sequence[Example]) -> None:
        """If a request fails, its sentences are asked one by one, so that a bad one costs only itself."""
        if self._failure:
            return
        try:
            answers = dict(zip(map(_key_of, examples), self._ask(examples), strict=True))
        except UfetError as error:
            self._failure = error
        except _UnusableError as error:
            self._count(**{"failed requests": 1})
            failed = self._tally["failed requests"]
            if failed >= _PATIENCE and 2 * failed > self._tally["requests"]:
                self._failure = self._error(f"most requests fail. The last: {error}")
            if len(texts := dict.fromkeys(example.text for example in examples)) > 1:
                for text in texts:
                    self._settle([example for example in examples if example.text == text])
        else:
            files.write_json(f"{self._folder}/{fingerprint(*answers)}.json", answers)
            self._answers.update(answers)

    def _ask(self, examples: Sequence[Example]) -> list[list[str]]:
        self._count(requests=1)
        try:
            reply = self._client.chat.completions.create(
                model=self._endpoint.model,
                extra_body=json.loads(self._endpoint.request_fields),
                **self._questions.request(examples),
            )
            if usage := reply.usage:
                self._count(
                    **{"tokens in": usage.prompt_tokens or 0, "tokens out": usage.completion_tokens or 0}
                )
            return self._questions.read(reply.choices[0].message.content or "", len(examples))
        except openai.APIStatusError as error:
            said = f"status {error.status_code}: {error.body or ''}"
            if error.status_code in _REFUSALS:
                raise _UnusableError(f"{said} (--request-fields changes what is sent)") from None
            hint = f" Put a key for it in {KEY_VARIABLE}." * (error.status_code in (401, 403))
            raise self._error(said, hint) from None
        except openai.OpenAIError as error:
            raise self._error(f"{error} {error.__cause__ or ''}") from None
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise _UnusableError(f"the answer does not keep to the JSON schema ({error})") from None

    def _count(self, **amounts: int) -> None:
        with self._counting:
            self._tally.update(amounts)

    def _error(self, cause: str, hint: str = "") -> UfetError:
        cause = cause.replace(self._key, "[key]") if self._key else cause
        return UfetError(
            f"{self._endpoint.url}: {' '.join(cause.split())[:600].rstrip('.')}.{hint} "
            "The answers so far are kept, and the same command resumes."
        )


def _key_of(example: Example) -> str:
    return fingerprint(example.text, example.start, example.end)

"""Carry a user's error from a worker to the launcher."""

import re

from schemas.errors import UfetError

_FAILURE = re.compile(r"ufet-failure-([0-9a-f]+)\]")


def carried(message: str) -> RuntimeError:
    """Runners wrap and escape an exception's text, each in its own way; hexadecimal survives them all."""
    return RuntimeError(f"{message} [ufet-failure-{message.encode(errors='backslashreplace').hex()}]")


def found_in(error: BaseException) -> UfetError | None:
    """The user's error inside a runner's exception, if there is one."""
    match = _FAILURE.search(str(error))
    return UfetError(bytes.fromhex(match[1]).decode()) if match else None

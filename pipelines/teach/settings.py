"""What a user can ask of `teach`, with the defaults."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TeachSettings:
    rows: int | None = None
    device: str | None = None
    seed: int = 0
    unweighted: bool = False
    beam_options: tuple[str, ...] = ()

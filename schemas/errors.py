"""The errors that users are meant to read."""


class UfetError(Exception):
    """Something the user can mend. The message names the file, the place and the cause."""


class OutageError(UfetError):
    """A store kept failing for a cause that may pass. It says nothing about the data."""

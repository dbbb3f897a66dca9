"""Use Beam without changing how the program around it logs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def logging_left_alone(beam_level: int = logging.ERROR) -> Iterator[None]:
    """Beam calls `logging.basicConfig`, after which the program's own call would do nothing."""
    stand_in = None if logging.root.handlers else logging.lastResort
    beam_logger = logging.getLogger("apache_beam")
    earlier_level = beam_logger.level

    def is_of_use(record: logging.LogRecord) -> bool:
        # Without the gcp extra, importing Beam warns of a BigQuery client that ufet never uses.
        return not str(record.msg).startswith("apitools not found")

    try:
        logging.root.addFilter(is_of_use)
        beam_logger.setLevel(earlier_level or beam_level)
        if stand_in:
            logging.root.addHandler(stand_in)
        yield
    finally:
        if stand_in:
            logging.root.removeHandler(stand_in)
        beam_logger.setLevel(earlier_level)
        logging.root.removeFilter(is_of_use)

"""Labelled files in every published layout, read as examples in natural text."""

from schemas.labelled.names import release_file_name, release_source, split_in_name, split_of
from schemas.labelled.reader import NotLabelledError, labelled_texts, read_labelled, read_placed

__all__ = [
    "NotLabelledError",
    "labelled_texts",
    "read_labelled",
    "read_placed",
    "release_file_name",
    "release_source",
    "split_in_name",
    "split_of",
]

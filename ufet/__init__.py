"""The front door: commands, recipes, the spaCy component and the Python API.

Importing it loads neither torch, Beam nor spaCy.
"""

from schemas.errors import UfetError
from ufet.api import build, evaluate, load, teach, train, type_documents

__all__ = ["UfetError", "build", "evaluate", "load", "teach", "train", "type_documents"]

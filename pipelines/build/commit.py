"""Until `teach` takes this name from its home."""

from pipelines.dataset.shelf import teaching_basis

__all__ = ["teaching_basis"]

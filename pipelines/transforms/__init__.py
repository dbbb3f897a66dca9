"""Beam transforms over ordinary rows, to put between steps of your own. They call what the jobs call.

documents | MineMentions() | TypeMentions("ready")
"""

from pipelines.transforms.mine import MineMentions
from pipelines.transforms.predict import TypeMentions
from pipelines.transforms.read import ReadDocuments, ReadLinks

__all__ = ["MineMentions", "ReadDocuments", "ReadLinks", "TypeMentions"]

"""A BERT or RoBERTa model's own files, read without transformers, whose import takes seconds."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson
from safetensors.torch import load_file
from torch import Tensor

from schemas.errors import UfetError

ARCHITECTURES = ("bert", "roberta", "xlm-roberta")
_OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}


@dataclass(frozen=True)
class Pretrained:
    name: str  # on the Hub, or a folder
    revision: str | None = None  # the Hub's commit

    def pinned(self) -> Pretrained:
        """With the commit that the name stands for today."""
        if os.path.isdir(self.name) or self.revision:
            return self
        return Pretrained(self.name, Path(self.file("config.json")).parent.name)

    def describe(self) -> dict[str, Any]:
        """What a stored model needs, to find these weights again or to do without the folder."""
        if self.revision:
            return {"backbone": self.name, "revision": self.revision, "config": self.config}
        # A model gets published, so it names no folder.
        return {"backbone": None, "revision": None, "config": self.config, "tokenizer": self.tokenizer}

    def file(self, name: str) -> str:
        if self.revision is None and os.path.isdir(self.name):
            if not os.path.isfile(path := os.path.join(self.name, name)):
                raise UfetError(f"--backbone {self.name}: cannot be loaded (the folder has no {name})")
            return path
        from huggingface_hub import hf_hub_download

        try:
            return hf_hub_download(self.name, name, revision=self.revision)
        except Exception as error:  # the HTTP client's errors share no base class with the Hub's
            cause = str(error).strip().partition("\n")[0]
            raise UfetError(
                f"the backbone {self.name} cannot be loaded: no {name} ({cause}). "
                "It must be on the Hugging Face Hub, and the network up when it is first used."
            ) from error

    @cached_property
    def config(self) -> dict[str, Any]:
        stored = orjson.loads(Path(self.file("config.json")).read_bytes())
        return {key: value for key, value in stored.items() if not key.startswith("_")}

    @property
    def is_readable(self) -> bool:
        """Whether `Reader` computes what this model does."""
        return self.config.get("model_type") in ARCHITECTURES and self.config.get("hidden_act") == "gelu"

    @cached_property
    def tokenizer(self) -> str:
        return Path(self.file("tokenizer.json")).read_text("utf-8")

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        """By the names that they have without a task's wrapping."""
        tensors = {}
        for name, value in load_file(self.file("model.safetensors")).items():
            for old, new in _OLD_NAMES.items():
                name = name.replace(old, new)
            tensors[name.removeprefix("roberta.").removeprefix("bert.")] = value.float()
        return tensors

"""Hugging Face models: fetched for training, and rebuilt from the description that a saved model holds."""

import os
from typing import Any

import torch
import transformers
from transformers.initialization import no_init_weights

from schemas.errors import UfetError


def fetch_backbone(name: str, auto_class: str) -> tuple[Any, dict[str, Any]]:
    """The pretrained model, and all that `rebuild_backbone` and `Subwords` need, as plain data."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = getattr(transformers, auto_class).from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise UfetError(
            f"--backbone {name}: cannot be loaded ({str(error).splitlines()[0]}). Name a model on the "
            "Hugging Face hub, with the network up, or a folder that holds one."
        ) from error
    # Weights that the checkpoint lacks would be random, and training would fail without a word.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        task = auto_class.removeprefix("AutoModelFor")
        raise UfetError(f"--backbone {name}: not trained for {task} (it has no weights for {missing[0]})")
    return model, {
        "backbone": None if os.path.isdir(name) else name,  # a model gets published, so it names no folder
        "config": model.config.to_dict() | {"_name_or_path": ""},
        "tokenizer": tokenizer.backend_tokenizer.to_str(),
        "mask_id": tokenizer.mask_token_id,
        "pad_id": tokenizer.pad_token_id or 0,
    }


def rebuild_backbone(description: dict[str, Any], auto_class: str) -> Any:
    """The same architecture with its weights unset."""
    # A config can name code to fetch and run; a saved model's may not.
    settings = {
        key: value
        for key, value in description["config"].items()
        if not key.startswith("_") and not key.endswith("_implementation") and key != "auto_map"
    }
    config = transformers.AutoConfig.for_model(**settings)
    with no_init_weights():
        return getattr(transformers, auto_class).from_config(config, trust_remote_code=False)

"""A model as an ONNX graph with its tokenizer and types, to run where there is neither ufet nor torch."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files as package_files
from importlib.util import find_spec

import orjson
import torch
from torch import Tensor, nn

from schemas.errors import UfetError
from schemas.export_folder import ExportFolder
from schemas.vocabulary import read_described_types, types_text
from typing_model.locate import model_file
from typing_model.models.parts.questions import Questions
from typing_model.prediction.predictor import Predictor

_FILES = ("model.onnx", "tokenizer.json", "types.txt", "config.json", "predict.py")


class _OneSentence(nn.Module):
    """From a sentence's ids, and each mention's first piece and the one after its last, to probabilities."""

    def __init__(self, predictor: Predictor) -> None:
        super().__init__()
        self.model, self.scorer = predictor.model, predictor._scorer
        self.nouns = torch.from_numpy(predictor._label_set.columns) if predictor._label_set else None

    def forward(self, ids: Tensor, mentions: Tensor) -> Tensor:
        in_first_row = nn.functional.pad(mentions, (1, 0))
        present = torch.ones_like(ids, dtype=torch.bool)
        scores = self.scorer({"ids": ids[None], "present": present[None], "mentions": in_first_row})
        return scores if self.nouns is None else nn.functional.pad(scores, (0, 1))[:, self.nouns].amax(-1)


def export_onnx(model: str, out: str, types: str | None = None) -> dict[str, int]:
    """Write the graph and what runs it. `types` is a file of other labels. Returns each file's bytes."""
    if not find_spec("onnxscript"):
        raise UfetError("--format onnx needs ufet's `onnx` extra: pip install '.[onnx]'")
    path, labels = model_file(model), read_described_types(types) if types else None
    target = ExportFolder(out, "onnx")
    with target.claim(_FILES, inputs=filter(None, (path, types))):
        predictor = Predictor.load(path, "cpu", "fp32")
        if not isinstance(questions := predictor.model.encode, Questions):
            raise UfetError(
                f"{model}: a {predictor.header.model} model has no ONNX form; let it teach a compact one"
            )
        if labels:
            predictor = predictor.with_types(labels)
        config = {"threshold": predictor.threshold, "always_answers": predictor.always_answers}
        contents = (
            _graph(predictor),
            questions.tokenizer.to_str().encode(),
            types_text(predictor.types).encode(),
            orjson.dumps(config, option=orjson.OPT_INDENT_2),
            (package_files("typing_model") / "data" / "onnx_predict.py").read_bytes(),
        )
        target.remove_if_ours(_FILES[0])
        # The graph comes last, so that an interrupted export cannot pair it with another's types.
        for name, content in reversed(list(zip(_FILES, contents, strict=True))):
            target.write(name, [content])
    return dict(zip(_FILES, map(len, contents), strict=True))


def _graph(predictor: Predictor) -> bytes:
    example = torch.zeros(11, dtype=torch.long), torch.tensor([[1, 3], [4, 5], [2, 7], [5, 6], [7, 9]])
    with torch.no_grad(), _quietly():
        program = torch.onnx.export(
            _OneSentence(predictor).eval(),
            example,
            output_names=["scores"],
            dynamic_shapes=({0: "pieces"}, {0: "mentions"}),
            verbose=False,
        )
    assert program
    # These hold stack traces, with the paths of this machine.
    program.model.graph.metadata_props.clear()
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    return program.model_proto.SerializeToString()


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter remarks on its own workings, and on libraries that ufet does not use."""
    loggers = {logging.getLogger(name): 0 for name in ("torch.onnx", "onnxscript", "onnx_ir")}
    for logger in loggers:
        loggers[logger] = logger.level
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)

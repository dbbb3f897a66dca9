"""FIGER's training data: protocol buffers whose Freebase labels go through `types.map`."""

from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

from google.protobuf import descriptor_pb2, message_factory, proto
from google.protobuf.message import DecodeError

from schemas import files
from schemas.errors import UfetError
from schemas.labelled.layouts import Sentence, token_sentence
from schemas.labelled.offsets import RecordError
from schemas.ontology import load_ontology


@cache
def _mention_class() -> Any:
    """The fields of FIGER's `Mention` that typing needs; the library passes over the others."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="figer.proto", package="figer")
    add = file.message_type.add(name="Mention").field.add
    add(name="start", number=1, type=field.TYPE_INT32, label=field.LABEL_OPTIONAL)
    add(name="end", number=2, type=field.TYPE_INT32, label=field.LABEL_OPTIONAL)
    add(name="tokens", number=3, type=field.TYPE_BYTES, label=field.LABEL_REPEATED)
    add(name="labels", number=8, type=field.TYPE_BYTES, label=field.LABEL_REPEATED)
    return message_factory.GetMessages([file])["figer.Mention"]


def read_freebase_map(path: str) -> dict[str, str]:
    mapping = {}
    for number, line in enumerate(files.read_lines(path), 1):
        match line.lower().split():
            case [source, target] if source.startswith("/") and target.startswith("/"):
                mapping[source] = target
            case [first, *_] if not first.startswith("#"):
                raise UfetError(f"{path}, line {number}: expected a Freebase type, a tab and a FIGER type")
    if not mapping:
        raise UfetError(f"{path}: holds no Freebase types")
    return mapping


def messages(path: str) -> Iterator[tuple[str, Any]]:
    """Each message with its place. Nothing can be read past a damaged one, so that is always an error."""
    with files.open_bytes(path) as stream:
        for number in count(1):
            try:
                message = proto.parse_length_prefixed(_mention_class(), stream)
            except (DecodeError, ValueError, OverflowError, MemoryError) as error:
                raise UfetError(f"{path}, message {number}: the file is cut short or damaged") from error
            if message is None:
                return
            yield f"message {number}", message


def message_sentence(message: Any, path: str, mapping: dict[str, str] | None) -> Sentence:
    tokens, labels = (list(map(files.decode, field)) for field in (message.tokens, message.labels))
    if files.has_bad_bytes("".join(tokens + labels)):
        raise RecordError(files.NOT_UTF8)
    if mapping is not None:
        labels = [mapping.get(label, label) for label in labels]
    elif not all(map(load_ontology("figer").canonical, labels)):
        raise UfetError(
            f"{path}: its labels are Freebase types. Name FIGER's types.map with --freebase-map "
            "(`ufet fetch figer` gets it)."
        )
    return token_sentence(tokens, [(message.start, message.end, labels)])

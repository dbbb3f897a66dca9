"""The layouts with a record on each line. Each reads one record, and raises RecordError for a broken one."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import orjson

from schemas.example import Example
from schemas.labelled.exported import with_exported_columns
from schemas.labelled.offsets import RecordError, checked_span, whole_number
from schemas.tokens import character_span, detokenize_mention, detokenize_with_offsets, sentence_key

# Every mention carries its whole sentence, so the rows of a longer one would grow with its square.
MAX_SENTENCE_TOKENS = 10_000

Record = dict[str, Any]
TokenSpan = tuple[int, int, Iterable[str]]  # start, end and labels
_LabelReader = Callable[[Record], tuple[str, ...]]


@dataclass(slots=True)
class Sentence:
    """What one record holds. A bad mention becomes a fault, and costs neither the text nor the others."""

    text: str
    examples: list[Example] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def add(self, example: Callable[[], Example]) -> None:
        try:
            self.examples.append(example())
        except RecordError as error:
            self.faults.append(str(error))


def token_sentence(
    tokens: Sequence[str], mentions: Iterable[Any], span_of: Callable[[Any], TokenSpan] = lambda span: span
) -> Sentence:
    if len(tokens) > MAX_SENTENCE_TOKENS:
        raise RecordError(f"a sentence has at most {MAX_SENTENCE_TOKENS:,} tokens")
    text, offsets = detokenize_with_offsets(tokens)

    def example(mention: Any) -> Example:
        start, end, labels = span_of(mention)
        if not 0 <= start < end <= len(tokens):
            raise RecordError(
                f"the mention from token {start} to {end} does not fit its {len(tokens)} tokens"
            )
        return Example(text, *character_span(text, offsets[start:end]), tuple(labels))

    sentence = Sentence(text)
    for mention in mentions:
        sentence.add(partial(example, mention))
    return sentence


def json_record(record: Any) -> list[Example]:
    """The mentions of a record that is to be typed: its labels are not read, and any fault is an error."""
    sentence = json_sentence(record, lambda _: ())
    if sentence.faults:
        raise RecordError(sentence.faults[0])
    return sentence.examples


def record_id(record: Record) -> str:
    """The record's own id as text, or nothing."""
    match record.get("annot_id", record.get("id")):
        case None:
            return ""
        case float(given) if math.isnan(given):  # pandas' gap
            return ""
        case float(given) if given.is_integer():
            return str(int(given))
        case list() | dict() as given:
            try:
                return orjson.dumps(given, default=str).decode()
            except orjson.JSONEncodeError as error:
                raise RecordError("`id` must be a string or a number") from error
        case given:
            return str(given)


def _labels(record: Record) -> tuple[str, ...]:
    # An export's `types` are a teacher's candidates, so `y_str` comes first.
    for key in ("y_str", "types", "labels"):
        if record.get(key) is not None:
            return tuple(_strings(record, key))
    keys = ", ".join(key[:30] for key in list(record)[:12] if record[key] is not None)
    raise RecordError(f"no `types` or `labels` among its keys ({keys}); write [] for a mention with no type")


def json_line(line: str) -> Sentence:
    try:
        return json_sentence(orjson.loads(line))
    except orjson.JSONDecodeError as error:
        raise RecordError(f"not a whole JSON object on one line ({error.msg})") from error


def json_sentence(record: Any, labels_of: _LabelReader = _labels) -> Sentence:
    record = _fields(record)
    if "mentions" in record:
        tokens, mentions = _strings(record, "tokens"), _field(record, "mentions", list)
        return token_sentence(tokens, mentions, partial(_token_span, labels_of=labels_of))
    is_release = "mention_span" in record or ("left_context_token" in record and "text" not in record)
    is_ernie = "sent" in record and not isinstance(record.get("text"), str)
    if is_release:
        text, *span = _release_mention(record)
    else:
        text = _field(record, "sent" if is_ernie else "text", str)

    def example() -> Example:
        labelled = partial(Example, types=labels_of(record), id=record_id(record))
        if is_release:
            return with_exported_columns(labelled(text, *span), record)
        start, end = checked_span(text, _field(record, "start"), _field(record, "end"))
        if is_ernie:  # its sentences are tokens with spaces between them
            return labelled(
                *detokenize_mention(text[:start].split(), text[start:end].split(), text[end:].split())
            )
        return labelled(text, start, end)

    sentence = Sentence(text)
    sentence.add(example)
    return sentence


def _token_span(mention: Any, labels_of: _LabelReader) -> TokenSpan:
    mention = _fields(mention)
    start, end = (whole_number(_field(mention, key), key) for key in ("start", "end"))
    return start, end, labels_of(mention)


def _release_mention(record: Record) -> tuple[str, int, int]:
    mention = _field(record, "mention_span", str).split()
    left, right = _strings(record, "left_context_token"), _strings(record, "right_context_token")
    if not mention:
        raise RecordError("`mention_span` is empty")
    # An export carries its exact text too. That holds only while nobody has edited the tokens.
    match record:
        case {"text": str(text), "start": int(start), "end": int(end)} if 0 <= start < end <= len(text):
            parts = zip((text[:start], text[start:end], text[end:]), (left, mention, right), strict=True)
            if all(_same_words(part, tokens) for part, tokens in parts):
                return text, start, end
    return detokenize_mention(left, mention, right)


def _same_words(text: str, tokens: list[str]) -> bool:
    return "".join(text.split()) == "".join(tokens) or sentence_key(text) == sentence_key(" ".join(tokens))


def _fields(record: Any) -> Record:
    if not isinstance(record, dict):
        raise RecordError("not a JSON object")
    return {key.strip().lower(): value for key, value in record.items()}


def _field(record: Record, key: str, kind: type = object) -> Any:
    if key not in record:
        raise RecordError(f"no `{key}`")
    if not isinstance(record[key], kind):
        raise RecordError(f"`{key}` must be a {'string' if kind is str else 'list'}")
    return record[key]


def _strings(record: Record, key: str) -> list[str]:
    values = _field(record, key, list)
    if not all(isinstance(value, str) for value in values):
        raise RecordError(f"`{key}` must be a list of strings")
    return values


def nfgec_line(line: str) -> Sentence:
    cells = line.strip().split("\t")
    try:
        start, end, words, labels = int(cells[0]), int(cells[1]), cells[2], cells[3]
    except (ValueError, IndexError) as error:
        raise RecordError("expected start, end, tokens and labels, with tabs between them") from error
    # A no-break space can stand inside a token, so only plain spaces divide them.
    return token_sentence([token for token in words.split(" ") if token], [(start, end, labels.split())])

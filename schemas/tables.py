"""The Arrow schema of everything that `build` and `teach` store."""

import pyarrow as pa

MENTION_KINDS = ("nominal", "name", "pronoun", "link")

# `source` and `split` are folder names, not columns in the files.
SHARD = pa.schema(
    [
        ("id", pa.string()),
        ("corpus", pa.string()),
        ("doc_id", pa.string()),
        ("text", pa.string()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("head_start", pa.int32()),
        ("head_end", pa.int32()),
        ("kind", pa.string()),
        ("types", pa.list_(pa.string())),
        ("scores", pa.list_(pa.float32())),
        ("entity", pa.string()),
        # Verdicts on a short list of types, as a user would write them. They need not be in the vocabulary.
        ("true_types", pa.list_(pa.string())),
        ("false_types", pa.list_(pa.string())),
        ("file", pa.string()),  # the `name` of one of the manifest's inputs
        ("place", pa.string()),  # of the row's record or paragraph in that file, such as "line 12"
        ("given_by", pa.list_(pa.list_(pa.string()))),  # for each type, the user's gazetteers or functions
    ]
)

# What mining keeps. It knows no vocabulary, so any later labelling can start from it.
MENTION = pa.schema(
    [
        ("doc_id", pa.string()),
        ("place", pa.string()),
        ("text", pa.string()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("head_start", pa.int32()),
        ("head_end", pa.int32()),
        ("kind", pa.string()),
        ("candidates", pa.list_(pa.string())),
        ("target", pa.string()),
        ("is_italic", pa.bool_()),  # of a link
        ("doubt", pa.string()),
        # Hashes, so that labelling compares numbers and never walks the text again.
        ("doc_key", pa.uint64()),
        ("sentence_key", pa.uint64()),  # of the letters and digits alone
        ("span_key", pa.uint64()),  # of the exact text and both offsets
        ("phrase_key", pa.uint64()),  # of the mention in lower case
    ]
)

# Wikipedia's articles and redirects as mined; files may repeat a page.
PAGE = pa.schema(
    [
        ("title", pa.string()),
        ("title_key", pa.uint64()),
        ("revision", pa.int64()),
        ("definition", pa.string()),
        ("types", pa.list_(pa.string())),
        ("doubt", pa.string()),
        ("target_key", pa.uint64()),  # null unless the page is a redirect
    ]
)

ENTITY = pa.schema([("title", pa.string()), ("definition", pa.string()), ("types", pa.list_(pa.string()))])

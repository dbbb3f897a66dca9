"""A tree as the rules read it: in one labelling scheme, with each word's children and extent."""

from collections.abc import Container

from extractors.rules.universal import reshape
from extractors.tree import Tree

COMMON_NOUNS = frozenset({"NN", "NNS"})
NOUNS = COMMON_NOUNS | {"NNP", "NNPS"}
FINITE_VERBS = frozenset({"VBZ", "VBP", "VBD", "MD"})
_MOST_PIECES = 12


class Sentence:
    """Words are known by their index. Building one takes two passes, and no rule recurses."""

    __slots__ = ("children", "first", "heads", "joined", "labels", "last", "lemmas", "lower", "tags", "tree")

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.lemmas = tree.lemmas
        # One empty entry at the end answers for both the word before the first and that after the last.
        self.lower = [*map(str.lower, tree.words), ""]
        self.tags = [*tree.tags, ""]
        self.joined = _hyphenated_words(tree) if "-" in tree.words else {}
        heads, self.labels = reshape(tree) if tree.universal else (tree.heads, tree.labels)
        self.heads = heads
        children: list[list[int]] = [[] for _ in heads]
        first = list(range(len(heads)))
        last = first.copy()
        rightward = []
        for word, head in enumerate(heads):
            if head > word:
                children[head].append(word)
                if first[word] < first[head]:
                    first[head] = first[word]
            elif head < word:
                children[head].append(word)
                rightward.append(word)
        for word in reversed(rightward):
            if last[word] > last[heads[word]]:
                last[heads[word]] = last[word]
        self.children, self.first, self.last = children, first, last

    def child(self, word: int, labels: Container[str]) -> int | None:
        """The first dependent of `word` with one of the labels."""
        for child in self.children[word]:
            if self.labels[child] in labels:
                return child
        return None

    def object_of(self, word: int, prepositions: Container[str] = ("of",)) -> int | None:
        """The head of X in "`word` of X". Parsers hang the preposition in many places, so go by order."""
        return self.child(word + 1, ("pobj",)) if self.lower[word + 1] in prepositions else None


def _hyphenated_words(tree: Tree) -> dict[int, tuple[int, int]]:
    """For each piece of a word such as "mother-in-law", the word's first and last piece."""
    text, words = tree.text, tree.words
    runs: list[list[int]] = []
    for hyphen in range(1, len(words) - 1):
        if (
            words[hyphen] == "-"
            and text[(at := tree.starts[hyphen]) - 1].isalnum()
            and text[at + 1].isalnum()
        ):
            if not runs or runs[-1][-1] != hyphen - 1 or len(runs[-1]) == _MOST_PIECES:
                runs.append([hyphen - 1])
            runs[-1].append(hyphen + 1)
    return {piece: (run[0], run[-1]) for run in runs for piece in run}

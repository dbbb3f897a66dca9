"""A tree as the rules read it: in one labelling scheme, with each word's children and extent."""

from collections.abc import Container

from extractors.rules.universal import reshape
from extractors.tree import Tree

COMMON_NOUNS = frozenset({"NN", "NNS"})
NOUNS = COMMON_NOUNS | {"NNP", "NNPS"}
FINITE_VERBS = frozenset({"VBZ", "VBP", "VBD", "MD"})
_MOST_PIECES = 16


class Sentence:
    """Words are known by their index. Building one takes two passes, and no rule recurses."""

    __slots__ = ("children", "first", "heads", "labels", "last", "lemmas", "lower", "tags", "tree")

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.lemmas = tree.lemmas
        # One empty entry at the end answers for both the word before the first and that after the last.
        self.lower = [*map(str.lower, tree.words), ""]
        self.tags = [*tree.tags, ""]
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

    def hyphenated(self, word: int) -> tuple[int, int]:
        """The first and last piece of the written word that `word` is a piece of: "mother-in-law"."""
        lower = self.lower
        first = last = word
        while lower[first - 1] == "-" and word - first < _MOST_PIECES and self._joins(first - 1):
            first -= 2
        while lower[last + 1] == "-" and last - word < _MOST_PIECES and self._joins(last + 1):
            last += 2
        return first, last

    def _joins(self, hyphen: int) -> bool:
        at, text = self.tree.starts[hyphen], self.tree.text
        return at > 0 and text[at - 1].isalnum() and text[at + 1 : at + 2].isalnum()

    def offsets(self, first: int, last: int) -> tuple[int, int]:
        tree = self.tree
        return tree.starts[first], tree.starts[last] + len(tree.words[last])

"""Find the names, noun phrases and pronouns in plain text, for a model to type."""

from extractors.records import Mention
from extractors.rules.mentions import find_mentions
from extractors.tree import Tree

# Most doubts say that a head word would make a poor label. These say that there is nothing to type.
_NOT_MENTIONS = frozenset({"idiom", "non_referring", "expletive", "not_a_word", "verb_like", "broken_span"})


def typeable_mentions(tree: Tree) -> list[Mention]:
    return sorted(mention for mention in find_mentions(tree) if mention.doubt not in _NOT_MENTIONS)

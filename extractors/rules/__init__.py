"""The rules that turn dependency trees into typed mentions and entity types."""

DOUBTS: dict[str, str] = {
    # Spans
    "too_long": "the phrase runs past 40 tokens, where a parse is seldom right",
    "fragment": "the parser gave the phrase no role in a clause",
    "broken_span": "the phrase cuts a word, a quotation, a bracket or a run of nouns, or opens before a dash",
    "unsure_start": "the words before the head are not a plain run of its modifiers",
    "unsure_attachment": "a modifier after the head may as well belong to another word",
    # Heads
    "not_a_word": "the head is a number, a symbol, an address, a particle or a piece of a word",
    "name_like": "the head is capitalised like a name, though tagged as a common noun",
    "verb_like": 'the head may be a verb that was tagged as a noun ("The Post fronts the story")',
    "idiom": 'the noun is part of a fixed expression ("in fact", "take place")',
    "non_referring": 'the phrase refers to nothing that has a type ("something", "the latter")',
    "partitive": 'the head names a part or an amount of something else ("parts of the capital")',
    "ambiguous_plural": 'the plural may not mean what its singular does ("arms", "glasses")',
    "expletive": 'the pronoun only fills a place ("it is hard to say")',
    # Definitions
    "no_definition": "the article has no first sentence",
    "no_copula": 'the first sentence has no verb that defines, such as "is" or "refers to"',
    "other_subject": "the verb that defines belongs to another subject than the article's",
    "no_type_noun": 'no common noun follows the verb that defines ("is located in France")',
    # Links
    "namesake": 'the link leads to another thing of the same name ("honey" or "born in Dover" to a film)',
}

"""The nouns that give types in the phrase after a defining verb."""

from extractors.rules.nouns import is_noun_word, word_set
from extractors.rules.reference import KINDS, PARTS, QUANTITIES
from extractors.rules.sentence import COMMON_NOUNS, NOUNS, Sentence

_MAX_PHRASES = 40
_ARTICLES = ("a", "an", "the")
_IN_A_PHRASE = NOUNS | word_set("DT PDT JJ JJR JJS CD RB RBR RBS VBN VBG VBD HYPH POS PRP$ FW SYM $ AFX")
_OPENS_A_CLAUSE = word_set("VBG WDT WP WRB")
_OPENERS = word_set(", : both among either today")
# A word with one of these tags is a noun all the same where it closes a phrase: "a rock musical".
_MISTAGGED = word_set("JJ VB VBP FW")
_AFTER_A_PHRASE = word_set(", . WDT WP CC VBN VBG")
_POSTPOSED = word_set("""
    capable typical characteristic representative independent full free devoid aware worthy north south east
    west popular compatible consistent synonymous distinct different separate available responsible native
    critical
""")

# What "X of Y" is, by X.
_PICKS_ONE = word_set("one any each either some several first second third last former latter")
_PICKING_TAGS = word_set("CD DT JJS JJR RBS")
_RANKS = word_set("family subfamily superfamily order suborder class subclass category subcategory subtype")
_TAXA = word_set("genus subgenus phylum family subfamily superfamily suborder")
_IS_Y = KINDS | QUANTITIES | _RANKS | word_set("example instance case item subset")
_IS_BOTH = word_set("""
    genus subgenus clade phylum group set collection series chain range suite branch subfield style genre
    breed
""")
# Both only if Y is a bare singular: "a field of research", but not "a field of the farm".
_IS_BOTH_IF_BARE = word_set("""
    area field art science sport process act practice activity discipline technique method mode way system
    work unit period strand body
""")
_NAMES = word_set("name term word phrase expression designation nickname pseudonym synonym label")
_NAME_FILLERS = word_set("""
    , used given assigned applied applies refer refers referred referring that which is was
""")
_DESCRIBES = word_set(
    "describe describing describes denote denoting denotes designate meaning means encompasses covering"
)
_ABOUT_THE_NAME = word_set("abbreviation acronym contraction portmanteau initialism spelling diminutive")
_NO_TYPE = (
    word_set("one thing something anything someone home today north south east west first second")
    | _ABOUT_THE_NAME
)
# Before "and" these modify a later noun: "a film and television actor".
_FIELDS = word_set("""
    film television radio stage screen theatre theater voice fiction fantasy horror science rock pop jazz
    blues folk country soul metal punk music hop track road rail football rugby league union cricket
    basketball baseball news research arts oil gas health sports food software hardware media business
""")
_SPORTS = word_set("football soccer hockey basketball baseball rugby cricket lacrosse handball wrestling")
_POSITIONS = word_set("forward back end guard tackle")
_ENDS_A_RUN = word_set("IN TO WDT WP WRB CC DT , . : VBN VBZ VBP") | {""}
# After a noun these take an object ("a firm selling software") where others modify ("a data mining tool").
_TAKE_AN_OBJECT = word_set("""
    being having making producing providing offering selling supplying serving featuring starring using
    containing covering including involving playing promoting representing supporting combining studying
    developing causing affecting concerning regarding following allowing requiring carrying connecting
    linking depicting describing lacking performing teaching
""")


def type_nouns(sentence: Sentence, start: int) -> list[int]:
    """The heads of the phrase at `start`, of its conjuncts and of its appositives."""
    head = _head_from(sentence, start)
    # Each word, and whether its place shows it to be a noun whatever its tag.
    waiting = [] if head is None else [(head, False)]
    nouns = []
    for word, is_noun in waiting:  # grows while it is walked
        content, keep = _content(sentence, word)
        others = _companions(sentence, word)
        if keep and _is_type(sentence, word, is_noun) and not _modifies_a_conjunct(sentence, word, others):
            nouns.append(word)
        found = [(other, False) for other in others]
        if content is not None:
            found.append((content, sentence.lemmas[word] not in _NAMES and sentence.tags[word] in NOUNS))
        seen = {other for other, _ in waiting}
        waiting += [pair for pair in found if pair[0] not in seen][: _MAX_PHRASES - len(waiting)]
    return sorted(nouns)


def _head_from(sentence: Sentence, start: int) -> int | None:
    """The head of the noun phrase that opens at `start`, or None if something else does."""
    lower, tags, heads = sentence.lower, sentence.tags, sentence.heads
    while tags[start] == "RB" or lower[start] in _OPENERS:
        if lower[start] in ("not", "never"):
            return None
        start += 1
    if lower[start - 1] == "," and tags[start] == "IN" and "," in lower[start : start + 12]:
        start = lower.index(",", start) + 1  # "is, in Norse myth, a giant"
    is_verb = tags[start].startswith("V") and lower[start - 1] not in ("of", "to")
    if (tags[start] not in _IN_A_PHRASE and lower[start - 1] != "of") or not lower[start]:
        return None
    if is_verb and heads[start] <= start:
        return None
    head = start
    while heads[head] > head and sentence.labels[head] not in ("attr", "dobj", "pobj", "appos"):
        head = heads[head]
    if (tags[head] not in COMMON_NOUNS and lower[head + 1] != "of") or len(lower[head]) == 1:
        head = head if is_verb else _last_noun_of_run(sentence, start) or head
    if lower[head] == "native" and lower[head + 1] == "to" and head > start:  # "a carnivore native to Peru"
        return head - 1
    if lower[head] in _SPORTS and (position := _position_after(sentence, head)):
        return position
    # Parsers cut long runs of nouns short.
    end = sentence.joined.get(head, (head, head))[1]
    is_measure = head > start and (tags[head - 1] == "CD" or lower[head] == "century")
    if is_measure or (end > head and tags[end] not in NOUNS):  # "a 7 km long river", "a coal-fired plant"
        head = _last_noun_of_run(sentence, end + 1) or head
    if tags[head + 1] == "POS":  # "a women's rights activist"
        head = _last_noun_of_run(sentence, head + 2) or head
    if _is_inside_a_compound(sentence, head + 1):
        head += 1
    while tags[head + 1] in COMMON_NOUNS or (lower[head + 1] == "-" and tags[head + 2] in COMMON_NOUNS):
        if len(lower[head + 1]) == 1 and lower[head + 1] != "-":  # "a set X"
            break
        head += 1 if tags[head + 1] in COMMON_NOUNS else 2
    closes = tags[head + 1] and (
        tags[head + 2] in _AFTER_A_PHRASE or lower[head + 2] in ("with", "of", "from")
    )
    if tags[head] in NOUNS and tags[head + 1] in _MISTAGGED and closes and lower[head + 1] not in _POSTPOSED:
        head += 1
    return head


def _position_after(sentence: Sentence, sport: int) -> int | None:
    """The last word of "football wide receiver" or "hockey left winger", which taggers seldom get right."""
    end = sport
    while end < sport + 3 and sentence.tags[end + 1] not in _ENDS_A_RUN:
        end += 1
    for word in range(end, sport, -1):
        if _is_position(sentence, word):
            return word
    return None


def _is_position(sentence: Sentence, word: int) -> bool:
    form = sentence.lower[word]
    is_role = form in _POSITIONS or (sentence.tags[word] in ("NN", "NNP") and form.endswith(("er", "wing")))
    return is_role and not _SPORTS.isdisjoint(sentence.lower[max(0, word - 3) : word])


def _is_inside_a_compound(sentence: Sentence, word: int) -> bool:
    """Whether a word in -ing joins two nouns: "a machine learning algorithm"."""
    tags = sentence.tags
    return tags[word - 1 : word + 2] == ["NN", "VBG", "NN"] and sentence.lower[word] not in _TAKE_AN_OBJECT


def _last_noun_of_run(sentence: Sentence, start: int) -> int | None:
    tags = sentence.tags
    word, noun, named = start, None, False
    while tags[word] in _IN_A_PHRASE or (noun is None and not named and tags[word] in (",", "CC")):
        if tags[word] in COMMON_NOUNS and len(sentence.lower[word]) > 1:
            noun = word
        elif (
            word > start
            and (noun is not None or tags[word] == "DT")
            and "HYPH" not in tags[word - 1 : word + 1]
        ):
            break
        named = tags[word] in NOUNS
        word += 1
    return noun


def _content(sentence: Sentence, word: int) -> tuple[int | None, bool]:
    """The noun that `word` stands for, if any, and whether `word` is a type as well."""
    lower, tags, lemma = sentence.lower, sentence.tags, sentence.lemmas[word]
    if lemma in _NAMES:
        named = _thing_named(sentence, word)
        return named, named is None and lemma != "term"  # a link to it means the thing, not the term
    if lower[word + 1] != "of":
        if lower[word] in ("type", "kind", "species", "subspecies", "breed") and tags[word - 1] == "NN":
            return word - 1, lemma not in ("type", "kind")
        return None, True
    if lemma == "title" and lower[word + 2] in ("a", "an"):
        return _head_from(sentence, word + 2), False
    if lemma in PARTS and lemma not in _PICKS_ONE:
        return None, False
    content = _head_from(sentence, word + 2)
    if tags[word] in _PICKING_TAGS or lower[word] in _PICKS_ONE or lower[word].endswith("most"):
        return content, False
    if content is None:
        return None, True
    is_bare = lower[word + 2] not in _ARTICLES and sentence.child(content, ("poss",)) is None
    if lemma in _IS_BOTH_IF_BARE:
        if tags[word + 2] == "VBG":  # "the act of killing", but not "the act of killing time"
            is_alone = content == word + 2 and sentence.child(content, ("dobj", "ccomp")) is None
            return content if is_alone else None, True
        return content if is_bare and tags[content] == "NN" else None, True
    if lemma == "member" and sentence.lemmas[content] in _RANKS | {"group"} and lower[content + 1] == "of":
        return _head_from(sentence, content + 2), False
    if lemma == "member" and sentence.lemmas[content] in _TAXA:  # says what it is related to, not what it is
        return None, False
    if lemma in _IS_BOTH:
        return content if tags[content] in COMMON_NOUNS else None, True
    if lemma in KINDS or lower[word] in KINDS:
        if sentence.lemmas[content] in ("genus", "family"):  # "a species of the genus Iris" is no genus
            return None, True
        return content, False
    if lemma in _IS_Y and tags[content] in COMMON_NOUNS:
        is_measure = lemma in QUANTITIES and lower[sentence.first[word]] == "the"
        return (None, True) if is_measure else (content, False)
    return None, True


def _thing_named(sentence: Sentence, name: int) -> int | None:
    """Y in "a name for Y" or "a term used to describe Y"."""
    lower = sentence.lower
    link = name + 1
    while lower[link] in _NAME_FILLERS or sentence.tags[link] == "RB":
        link += 1
    if lower[link] == "to" and lower[link + 1] in ("refer", *_DESCRIBES):
        link += 2 if lower[link + 1] == "refer" and lower[link + 2] == "to" else 1
    is_link = lower[link] in ("for", "to", *_DESCRIBES) or (lower[link], lower[name]) == ("of", "name")
    return _head_from(sentence, link + 1) if is_link else None


def _companions(sentence: Sentence, word: int) -> list[int]:
    """Conjuncts and appositives, except those that may belong to a noun in between."""
    lower, tags = sentence.lower, sentence.tags
    found = []
    after = word + 1
    while lower[after] in (",", "and", "or", "/"):
        after += 1
    if after > word + 1:  # word order is surer than the tree for the next one
        neighbour = _head_from(sentence, after)
        # A measure is no type: "a canyon, 40 miles long".
        if neighbour is not None and tags[neighbour] in COMMON_NOUNS and tags[neighbour - 1] != "CD":
            found.append(neighbour)
    for child in sentence.children[word]:
        label = sentence.labels[child]
        if child < word or label not in ("conj", "appos") or (found and child <= found[0]):
            continue
        opening = sentence.first[child]
        while tags[opening] in (",", "CC", "RB"):
            opening += 1
        is_apart = any(tag in ("IN", "TO", "WDT", "WP", ":") for tag in tags[word:opening])
        if is_apart and (label == "appos" or lower[opening] not in (*_ARTICLES, "former", "one")):
            continue
        if tags[child - 1] == "CD" or not _OPENS_A_CLAUSE.isdisjoint(tags[word + 1 : opening]):
            continue
        if tags[child] in COMMON_NOUNS or (label == "conj" and lower[child + 1] == "of"):
            found.append(child)
    return [other for other in found if not sentence.labels[other].startswith("nsubj")]


def _modifies_a_conjunct(sentence: Sentence, word: int, others: list[int]) -> bool:
    form = sentence.lower[word]
    if others and sentence.tags[word] == "NNP" and sentence.lower[word + 1] == ",":
        return sentence.tags[word + 2] == "JJ"  # "a Lutheran, orthodox philosopher"
    if not others or (form not in _FIELDS and not form.endswith("ing")):
        return False
    other = others[0]
    is_compound = sentence.tags[other - 1] in NOUNS or sentence.lower[other - 1].endswith("ing")
    return sentence.child(other, ("det",)) is None and (is_compound or sentence.lower[other] in _FIELDS)


def _is_type(sentence: Sentence, word: int, is_noun: bool) -> bool:
    lower, tag = sentence.lower, sentence.tags[word]
    if not is_noun_word(sentence, word) or sentence.lemmas[word] in _NO_TYPE:
        return False
    if tag in COMMON_NOUNS or _is_position(sentence, word):
        return True
    if is_noun and tag in NOUNS | _MISTAGGED | {"VBG"}:
        return True
    first = sentence.first[word]
    if tag in NOUNS:  # "King of France" and "the German Navy" say what they are, and "Estonia" does not
        is_described = tag == "NNP" and lower[first] == "the" and first < word - 1
        is_described = is_described and (
            sentence.tree.words[word - 1].istitle() or sentence.tags[word - 1] == "JJ"
        )
        return lower[first] in ("a", "an") or lower[word + 1] == "of" or is_described
    if (tag not in _MISTAGGED and tag != "VBG") or lower[word - 1] in ("most", "more"):
        return False
    return sentence.tags[word - 1] in NOUNS or (lower[first] in _ARTICLES and first < word)

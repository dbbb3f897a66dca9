"""What a phrase refers to: the thing its head names, the thing after "of", or nothing."""

from extractors.rules.nouns import AMBIGUOUS_PLURALS, is_noun_word, word_set
from extractors.rules.sentence import COMMON_NOUNS, Sentence

# "A species of bird" is a bird, and "a number of stories" are stories.
KINDS = word_set("kind sort type species subspecies variety breed form genre brand")
QUANTITIES = word_set("""
    number lot couple pair dozen score hundred thousand million billion handful bunch host plenty myriad
    multitude slew ton load deal bit piece majority minority string spate array
    range series wave flurry raft wealth mass influx sea flood barrage torrent deluge avalanche
""")
# "Parts of the capital" are neither parts nor a capital.
PARTS = word_set("""
    part portion rest remainder half third quarter fraction percent percentage proportion bulk amount
    quantity lack none
""")
_EMPTY = word_set("""
    something anything nothing everything someone anyone everyone somebody anybody everybody nobody none
    one other lot bit plenty etc whatever following latter former lets
""")

# Fixed expressions. The noun is the word before any closing preposition; "one's" is any possessive.
_IDIOMS = """
    in fact, in addition, in general, in particular, in order, in turn, in case, in effect, in short,
    in part, in common, in time, in place, in charge, in front, in favor, in favour, in spite, in light of,
    in terms of, in response, in return, in contrast, in comparison, in question, in essence, in truth,
    in reality, in principle, in practice, in theory, in person, in public, in private, in mind, in touch,
    in line, in advance, in total, in sum, in retrospect, in exchange, in accordance, in connection,
    in conjunction, in regard, in regards, in relation, in lieu, in love, in store, in hand, in view of,
    in other words, in any case, in any event, in this case, in that case, in the end, in the meantime,
    in the first place, in the long run, in the short run, in the wake of, in the face of, in the midst of,
    in the course of, in the case of, in the event of, in the name of, in the way, in a way, in a sense,
    in some ways, in many ways, in a row, in a nutshell, in no way, in this regard, in this respect,
    on the other hand, on the one hand, on one hand, on the contrary, on the whole, on behalf, on top,
    on average, on purpose, on time, on board, on hand, on earth, on account of, on the part of,
    on the basis of, on the verge of, on the grounds, on the heels of, on the way, of course, of sorts,
    for example, for instance, for sure, for good, for the sake of, for the most part, for that matter,
    for the moment, for the record, for a while, at all, at least, at first, at last, at times, at stake,
    at issue, at hand, at odds, at risk, at length, at present, at any rate, at the same time,
    at the moment, at the expense of, at the hands of, by the way, by contrast, by comparison, by means of,
    by way of, by virtue of, by no means, by chance, by accident, by hand, as a result, as a whole,
    as a rule, as a matter of, matter of fact, with respect, with regard, with regards, to date,
    to some extent, to the contrary, under way, all the time, all the way, no doubt, no matter, no wonder,
    no way, a great deal, a good deal, thanks to, from time to, time to time, from scratch, over time,
    out of business, out of hand, out of touch, out of control, out of place, out of date, full time,
    behind the scenes, across the board, off the hook, off the record, in the works, in the dark,
    at home, at heart, at large, in vain, in earnest, in sight, in play, on track, on hold, by far,
    once upon a time, of all time, the other way, one way or, either way, a little while, kind of, sort of,
    point of view, points of view, in chief, at a time, at one point, at some point, at this point,
    at that point, to the point, to a point, beside the point, case in point, for one thing, for starters,
    for one's part, on one's part, in large part, by definition, by design, by extension, by surprise,
    in search of, in pursuit of, in support of, in defense of, in defiance of, in need of, in excess of,
    in hopes of, in danger of, in the absence of, in the hands of, into the hands of, in the eyes of,
    in the spirit of, in the service of, in the interest of, in the interests of, in the habit of,
    in the process of, in the eye of, at the heart of, to the heart of, at the height of, on the eve of,
    on the brink of, on the order of, to the tune of, by the likes of, with the exception of, for fear of,
    over the course of, in that sense, in this sense, in some sense, in one sense, in the sense, in any way,
    in some way, in either case, to the extent, to a lesser extent, to some degree, to that effect,
    to the effect, to that end, to an end, to a close, on end, on one's way, on one's side, on one's behalf,
    in one's favor, in one's own right, to one's credit, at one's disposal, in one's wake, in one's hands,
    on one's hands, of one's hands, on one's feet, in one's face, on one's mind, to one's mind,
    up one's mind, up one's hands, in one's heart, in one's hearts, of hearts, behind one's back,
    under one's belt, up one's sleeve, over one's head, in one's tracks, to mind, to task, to boot, to terms,
    to light, to heart, to pieces, into question, into play, into effect, into account, on the rise,
    on the line, on the mark, on the books, on the same page, on the table, on the fence, on the spot,
    on the ropes, on the run, on the side of, on a par, on balance, on occasion, on record, on display,
    on tap, on edge, on fire, in check, in force, in progress, in motion, in reverse, in perspective,
    in attendance, in demand, in tow, in the making, in the flesh, in the interim, in the wind, in the loop,
    in the wings, in the cards, in the pipeline, in the short term, in the long term, in droves, at bay,
    at fault, at ease, at a loss, at face value, at first glance, at every turn, at the last minute,
    under fire, under siege, up for grabs, down the road, down the line, out the window, off the table,
    off the ground, off the top of, all over the place, all over the map, for good measure, side by side,
    hand in hand, face to face, center stage, the hell, the heck, no offense, the lion's share, a far cry,
    in large measure, in some measure, both ways, in one's view, in one's opinion
"""
_VERB_IDIOMS = """
    take place, take part, take care, take advantage, take effect, take issue, take hold, take aim,
    take charge, take note, make sense, make use, make fun, make way, make room, pay attention, give rise,
    give way, give birth, keep track, keep pace, lose sight, lose track, catch sight, set foot, set fire,
    take shape, take root, take heart, take toll, make difference, make point, make case, change hands,
    change mind, cross line, draw line, beg question, raise eyebrows, break ground, gain ground,
    lose ground, save face, keep eye, turn tables, pave way, find way, go way, come way, get way, make love,
    make headlines, make waves, make killing, make mark, make cut, make buck, make matters, make ends,
    take sides, take stock, take stand, take exception, take offense, take pains, take heed, take notice,
    take cake, take page, give pause, give credit, pay heed, pay dividends, put end, put stop, put finger,
    put cards, set stage, set tone, set sights, pull plug, pull punches, pull strings, call shots, cut slack,
    cut corners, cut teeth, cast doubt, cast shadow, shed light, draw fire, break ranks, hold water,
    hold sway, hold breath, hold tongue, turn back, turn backs, turn eye, lay eyes, lay claim, get hands,
    get grip, get nod, get hold, lose touch, lose face, keep tabs, curry favor, bear fruit,
    bear brunt, foot bill, fit bill, bite bullet, jump gun, do trick, run gamut, rub shoulders, poke nose,
    poke noses, thumb nose, lend hand, wash hands, drag feet, miss boat, hit nerve, strike chord, ring bell,
    raise hell, take turns
"""
_POSSESSIVES = ("my", "your", "his", "her", "its", "our", "their")


def _idioms_by_noun() -> dict[str, list[tuple[int, list[str]]]]:
    """For each noun, its expressions and its place in each."""
    table: dict[str, list[tuple[int, list[str]]]] = {}
    for idiom in _IDIOMS.split(","):
        for owner in _POSSESSIVES if "one's" in idiom else ("",):
            words = idiom.replace("one's", owner).replace("'s", " 's").split()
            place = len(words) - (2 if words[-1] in ("of", "to", "or") else 1)
            table.setdefault(words[place], []).append((place, words))
    return table


_IDIOMS_BY_NOUN = _idioms_by_noun()
_VERB_OBJECTS = frozenset(tuple(pair.split()) for pair in _VERB_IDIOMS.split(","))
_IDIOM_OBJECTS = frozenset(noun for _, noun in _VERB_OBJECTS)
_ALWAYS_CAPITALISED = word_set("tv ceo dvd cd pc suv ngo internet")
_MEASURES_MASS = word_set("lot plenty ton load deal bit piece wealth sea flood barrage torrent deluge")
_RAISING = word_set("be seem appear become remain turn happen take matter follow")
_PRONOUN_IDIOMS = frozenset({("thank", "you"), ("mind", "you"), ("let", "us")})
_TRANSPARENT = KINDS | QUANTITIES


def referent(sentence: Sentence, noun: int) -> int:
    """The noun that types the phrase headed by `noun`: itself, unless it is transparent."""
    for _ in range(3):  # "a number of kinds of bird"
        if sentence.lemmas[noun] not in _TRANSPARENT and sentence.lower[noun] not in _TRANSPARENT:
            break
        inner = sentence.object_of(noun)
        if inner is None or sentence.tags[inner] not in COMMON_NOUNS:
            break
        # "The number of voters" is a number, and "the score of the game" a score.
        is_kind = sentence.lemmas[noun] in KINDS or sentence.lower[noun] in KINDS
        if not is_kind and not _counts(sentence, noun, inner):
            break
        noun = inner
    return noun


def _counts(sentence: Sentence, noun: int, inner: int) -> bool:
    lemma, opening = sentence.lemmas[noun], sentence.first[noun]
    if lemma in ("majority", "minority"):
        return True
    if sentence.lower[opening] == "the" or sentence.labels[opening] == "poss":
        return False
    return sentence.tags[inner] == "NNS" or lemma in _MEASURES_MASS


def noun_doubt(sentence: Sentence, noun: int) -> str | None:
    """Why the noun is no type of its phrase."""
    lower = sentence.lower
    form, lemma = lower[noun], sentence.lemmas[noun]
    if not is_noun_word(sentence, noun):
        return "not_a_word"
    if lemma in _EMPTY:
        return "non_referring"
    if sentence.tree.words[noun][0].isupper() and _is_named(sentence, noun):
        return "name_like"
    for place, words in _IDIOMS_BY_NOUN.get(form, ()):
        if lower[noun - place : noun - place + len(words)] == words:
            return "idiom"
    if form in _IDIOM_OBJECTS and (sentence.lemmas[sentence.heads[noun]], form) in _VERB_OBJECTS:
        return "idiom"
    if _may_be_a_verb(sentence, noun):
        return "verb_like"
    if lemma in PARTS and lower[noun + 1] == "of":
        return "partitive"
    if form in AMBIGUOUS_PLURALS:
        return "ambiguous_plural"
    return None


def _may_be_a_verb(sentence: Sentence, noun: int) -> bool:
    """Whether it has an object, stands where a verb would after a name, or is joined to a verb."""
    tags, labels, children = sentence.tags, sentence.labels, sentence.children[noun]
    if tags[noun - 1] == "NNP" and tags[noun] == "NNS":  # "The Post fronts the story"
        return tags[noun + 1] in ("DT", "PRP$", "NNP") or (labels[noun] == "ROOT" and tags[noun + 1] == "TO")
    if children and labels[children[-1]] == "dobj":
        return True
    if labels[noun] != "conj" or sentence.first[noun] < noun:
        return False
    return tags[sentence.heads[noun]].startswith("V")  # "to finance and [arm] them"


def _is_named(sentence: Sentence, noun: int) -> bool:
    """Whether a capital marks a name. First in a sentence, "Bill" may be one, but hardly "Bills"."""
    if sentence.lemmas[noun] in _ALWAYS_CAPITALISED:
        return False
    opening = 1 if sentence.tags[0] in ("``", "-LRB-") else 0
    if noun > opening:
        return True
    return sentence.tags[noun] == "NN" and sentence.lower[noun + 1] not in ("of", "is", "was", "and")


def pronoun_doubt(sentence: Sentence, pronoun: int) -> str | None:
    """Whether "it" only holds the place of a later clause, or speaks of the weather."""
    lower, labels = sentence.lower, sentence.labels
    if lower[pronoun] == "i" and sentence.tags[pronoun - 1] == "NNP" and labels[pronoun] != "nsubj":
        return "not_a_word"  # "Charles I"
    if lower[pronoun] != "it":
        return "idiom" if (lower[pronoun - 1], lower[pronoun]) in _PRONOUN_IDIOMS else None
    if labels[pronoun] == "expl":
        return "expletive"
    if labels[pronoun] not in ("nsubj", "nsubjpass"):
        return None
    verb = sentence.heads[pronoun]
    lemma = sentence.lemmas[verb]
    if lemma in ("rain", "snow"):
        return "expletive"
    if lemma not in _RAISING and labels[pronoun] != "nsubjpass":
        return None
    after = [child for child in sentence.children[verb][-5:] if child > verb]
    predicates = [child for child in after if labels[child] in ("acomp", "attr")]
    clauses = {labels[child] for child in after}
    clauses.update(labels[child] for word in predicates for child in sentence.children[word][-5:])
    # "It seems to work" and "it was built to last" have real subjects.
    is_infinitive_subject = "xcomp" in clauses and (bool(predicates) or lemma == "take")
    return "expletive" if is_infinitive_subject or "ccomp" in clauses or "csubj" in clauses else None

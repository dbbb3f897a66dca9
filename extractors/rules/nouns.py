"""From a head noun to the names of its types."""

import unicodedata

from extractors.rules.sentence import NOUNS, Sentence


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These mean something else without their ending, or have no form without it.
_OWN_SINGULAR = word_set("""
    news series species subspecies means goods clothes pants trousers jeans shorts sunglasses scissors
    headquarters outskirts remains savings earnings winnings proceeds premises whereabouts odds thanks
    corps crossroads barracks stairs lyrics fireworks credentials damages belongings surroundings riches
    data media diabetes measles herpes rabies chaos lens bias canvas atlas gas alias customs manners dues
    politics economics physics mathematics ethics athletics gymnastics electronics dynamics graphics
    statistics genetics linguistics aesthetics logistics semantics robotics optics acoustics aerobics
    telecommunications innings acumen specimen omen abdomen regimen blues antics
""")
AMBIGUOUS_PLURALS = word_set("arms glasses grounds spirits woods looks axes quarters pains guts nuts")
_IRREGULAR = dict(
    pair.split(":")
    for pair in word_set("""
        people:person men:man women:woman children:child feet:foot teeth:tooth mice:mouse geese:goose
        lives:life wives:wife knives:knife leaves:leaf halves:half wolves:wolf thieves:thief shelves:shelf
        criteria:criterion phenomena:phenomenon bacteria:bacterium fungi:fungus algae:alga genera:genus
        larvae:larva alumni:alumnus nuclei:nucleus stimuli:stimulus cacti:cactus taxa:taxon indices:index
        matrices:matrix vertices:vertex analyses:analysis crises:crisis theses:thesis bases:base
        hypotheses:hypothesis diagnoses:diagnosis movies:movie cookies:cookie buses:bus viruses:virus
        taxes:tax phyla:phylum strata:stratum curricula:curriculum formulae:formula
    """)
)
# Their last word alone would be a wrong type: a hot dog is no dog.
_OPAQUE = word_set("""
    hot_dog real_estate ice_cream guinea_pig sea_lion black_hole red_tape red_herring cold_war
    sea_anemone sea_cucumber sea_urchin prairie_dog soap_opera think_tank lame_duck silver_bullet
    smoking_gun couch_potato loan_shark fat_cat big_shot big_deal lip_service home_run
    comic_strip heavy_metal death_metal black_metal thrash_metal hip_hop status_quo box_office
    sound_bite bottom_line punch_line soul_mate running_mate melting_pot spin_doctor rat_race
    stock_exchange middle_ground common_ground breeding_ground talking_head civil_servant
    defensive_end tight_end running_back extended_play hard_rock punk_rock alternative_rock
    artificial_intelligence next_door time_line air_conditioning
""")
_PLURAL_COMPOUNDS = word_set("human_rights civil_rights animal_rights family_values emergency_services")
_POSTMODIFIED = word_set("head_of_state body_of_water prisoner_of_war commander_in_chief medium_of_exchange")
# Adjectives that point or count, and so make no type.
_POINTING = word_set("""
    other own same such many much few several last next first second third only whole entire certain
    various different former recent previous current particular new something
""")
# These leave a noun what it is: a co-founder is a founder.
_PREFIXES = word_set("co ex vice sub re semi mini super micro half step self")
_AGENT_ENDINGS = ("er", "or", "ist", "ian")
_PARTICLES = word_set("up down in on off out over under by at to of for with through about along away de")
# A tagger takes these for nouns where a word was cut, or is only quoted.
_NO_NOUNS = (
    _PARTICLES
    | (_PREFIXES - {"ex", "vice", "sub", "half", "step", "self"})
    | word_set("non anti pre pseudo un th st nd rd ish ness the and or but if so no not do")
)
# Adjectives that follow their noun. Those of the pairs are nouns elsewhere: an army general.
_POSTPOSED = word_set("elect designate emeritus emerita apparent presumptive errant martial plenipotentiary")
_POSTPOSED_PAIRS = {
    "general": word_set("""
        attorney secretary surgeon solicitor inspector governor director auditor consul postmaster comptroller
        prosecutor procurator adjutant advocate paymaster quartermaster registrar vicar commissioner consulate
    """),
    "laureate": word_set("poet"),
    "major": word_set("sergeant"),
    "public": word_set("notary"),
    "politic": word_set("body"),
    "royal": word_set("princess astronomer battle"),
}
_AFTER_A_NOUN = _POSTPOSED.union(_POSTPOSED_PAIRS)
_IN_A_FIXED_NAME = _AFTER_A_NOUN.union(*(name.split("_") for name in _POSTMODIFIED | _OPAQUE))
_MODIFIER_TAGS = word_set("NN NNS NNP NNPS JJ VBG VBN")
_MODIFIER_LABELS = word_set("compound amod nmod")


def is_word(form: str) -> bool:
    """Letters, and hyphens between them. Raised letters and ligatures are print's, not the word's."""
    if form.isalpha() and form.isascii():
        return len(form) > 1
    return (
        len(form) > 1 and all(map(str.isalpha, form.split("-"))) and unicodedata.is_normalized("NFKC", form)
    )


def is_noun_word(sentence: Sentence, noun: int) -> bool:
    """Whether the word, with all that hyphens join to it, could name a type."""
    if noun in sentence.joined:
        first, last = sentence.joined[noun]
        return is_word("".join(sentence.lower[first : last + 1]))
    form = sentence.lower[noun]
    return is_word(form) and form not in _NO_NOUNS and sentence.lemmas[noun] not in _PARTICLES


def singular(sentence: Sentence, noun: int) -> str:
    form = sentence.lower[noun]
    if form in _IRREGULAR:
        if form == "people" and sentence.lower[sentence.first[noun]] in ("a", "an"):
            return form
        return _IRREGULAR[form]
    if sentence.tags[noun] not in ("NNS", "NNPS") or form in _OWN_SINGULAR or form.endswith(("ss", "sis")):
        return form
    return sentence.lemmas[noun]


def _follows_its_noun(sentence: Sentence, noun: int, adjective: int) -> bool:
    form = singular(sentence, adjective)
    if form in _POSTPOSED_PAIRS:
        return singular(sentence, noun) in _POSTPOSED_PAIRS[form]
    return form in _POSTPOSED and sentence.tags[noun] in NOUNS


def head_first_end(sentence: Sentence, noun: int) -> int:
    """The last piece of a hyphenated word that the noun opens and heads ("passer-by"), or else the noun."""
    first, last = sentence.joined.get(noun, (noun, noun))
    if first < noun or last == noun:
        return noun
    return last if sentence.lower[noun + 2] in _PARTICLES or _follows_its_noun(sentence, noun, last) else noun


def _head_first_names(sentence: Sentence, noun: int, adjective: int) -> tuple[str, ...]:
    head = singular(sentence, noun)
    return head, f"{head}_{singular(sentence, adjective)}"


def _hyphenated_names(
    sentence: Sentence, noun: int, first: int, last: int, is_literal: bool
) -> tuple[str, ...]:
    """The whole word. A piece is seldom a type of it: a runner-up is no up, and a cease-fire no fire."""
    lower = sentence.lower
    pieces = lower[first : last + 1 : 2]
    if len(pieces) == 2 and _follows_its_noun(sentence, first, last):
        return _head_first_names(sentence, first, last)
    if noun == last:
        pieces[-1] = singular(sentence, last)
    if noun == first or not _PARTICLES.isdisjoint(pieces[1:]):  # "passers-by", "mothers-in-law"
        pieces[0] = singular(sentence, first)
    whole = "_".join(pieces)
    if noun < last or len(pieces[-1]) < 3 or not _NO_NOUNS.isdisjoint([pieces[-1], *pieces[1:-1]]):
        return (whole,)
    is_prefixed = len(pieces[-2]) == 1 or pieces[-2] in _PREFIXES
    is_both = all(piece.endswith(_AGENT_ENDINGS) for piece in pieces)  # "singer-songwriter"
    is_plain = is_literal and sentence.tags[last - 2] in NOUNS and pieces[-2] not in _NO_NOUNS
    return (pieces[-1], whole) if is_prefixed or is_both or is_plain else (whole,)


def type_names(sentence: Sentence, noun: int, is_literal: bool = False) -> tuple[str, ...]:
    """The singular noun, then its compounds of two and three words: card, graphics_card.

    A definition's words are literal, so there a violin-maker is a maker.
    """
    lower, tags = sentence.lower, sentence.tags
    if noun in sentence.joined:
        return _hyphenated_names(sentence, noun, *sentence.joined[noun], is_literal)
    name = singular(sentence, noun).replace("-", "_")
    if (name in _IN_A_FIXED_NAME or lower[noun + 1] in _AFTER_A_NOUN) and (
        fixed := _fixed_names(sentence, noun, name)
    ):
        return fixed
    first = sentence.first[noun]
    if first == noun:
        return (name,)
    names, word = [name], noun
    for _ in range(2):
        word -= 2 if lower[word - 1] == "-" else 1
        if (
            word < first
            or tags[word] not in _MODIFIER_TAGS
            or sentence.labels[word] not in _MODIFIER_LABELS
            or lower[word] in _POINTING
            or not is_word(lower[word])
        ):
            break
        name = f"{lower[word].replace('-', '_')}_{name}"
        if name in _OPAQUE:
            names = [name]
        elif lower[word - 1] != "-":  # a non-profit organisation is no profit organisation
            names.append(name)
        if tags[noun] == "NNS" and f"{name}s" in _PLURAL_COMPOUNDS:
            names.append(f"{name}s")
    return tuple(names)


def _fixed_names(sentence: Sentence, noun: int, name: str) -> tuple[str, ...]:
    """The types of a set phrase that does not end in its head, or whose head the tagger missed."""
    lower, tags = sentence.lower, sentence.tags
    if name in _AFTER_A_NOUN and _follows_its_noun(sentence, noun - 1, noun):
        return _head_first_names(sentence, noun - 1, noun)
    is_modified = lower[noun + 1] in _AFTER_A_NOUN and sentence.heads[noun + 1] == noun
    if is_modified and _follows_its_noun(sentence, noun, noun + 1):
        return _head_first_names(sentence, noun, noun + 1)
    if (longer := "_".join([name, *lower[noun + 1 : noun + 3]])) in _POSTMODIFIED:
        return (longer,)
    if tags[noun] not in NOUNS and (pair := f"{lower[noun - 1]}_{name}") in _OPAQUE:
        return (pair,)  # no tree helps where "running back" was read as a verb and an adverb
    if tags[noun + 1] in ("RB", "RP") and (pair := f"{name}_{lower[noun + 1]}") in _OPAQUE:
        return (pair,)
    return ()

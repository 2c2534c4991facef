"""English endings: a verb's third-person form, and word lists that match every regular form."""

import re

from memhouse_extraction.validation.words import listed

IRREGULAR = {"am": "is", "are": "is", "have": "has", "were": "was", "be": "is"}


def third_person(verb: str) -> str:
    if verb in IRREGULAR:
        return IRREGULAR[verb]
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if re.search(r"(s|x|z|ch|sh|[^aeiou]o)$", verb) else "s")


def nouns(words: str) -> frozenset[str]:
    return listed(words) | {third_person(word) for word in words.split()}


def verbs(words: str) -> frozenset[str]:
    """Add the regular forms; irregular ones must be listed.

    Matching forms saves running a lemmatiser. Some of the forms are not words, and match nothing.
    """
    forms = set(nouns(words))
    for word in words.split():
        for stem in (word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word)):
            forms |= {stem + "ed", stem + "ing"}
    return frozenset(forms)

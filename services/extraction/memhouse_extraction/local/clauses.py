"""Finds a sentence's asserted clauses, each with its own subject and without its filler."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.lexicon import REPORTING
from memhouse_extraction.local.tree import AUXILIARIES, FINITE, SUBJECTS, Word, in_order

FILLER = listed(
    """actually also really just so well anyway anyways honestly definitely totally basically
    finally even plus besides btw fyi though however luckily thankfully unfortunately sadly
    absolutely literally truly super personally obviously oh yeah yes yep yup wow hey hi ok okay
    lol haha now currently lately too already then especially"""
)
EMOTICON = re.compile(r"[:;=]-?[()DPp]+|<3|:\w+:|[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]+")
COMPLEMENTS = ("dobj", "attr", "acomp", "prep", "xcomp", "oprd", "npadvmod", "ccomp")


@dataclass(frozen=True, slots=True)
class Clause:
    """A verb with its subject, and the words that belong to them."""

    verb: Word
    subject: Word
    auxiliaries: tuple[Word, ...]
    words: tuple[Word, ...]

    @property
    def finite(self) -> Word:
        """The word that carries the tense, and agrees with the subject."""
        return self.auxiliaries[0] if self.auxiliaries else self.verb

    @property
    def negated(self) -> bool:
        return any(word.dep == "neg" or word.lower == "no" for word in self.words)

    @property
    def past(self) -> bool:
        return self.finite.tag in ("VBD", "VBN")

    @property
    def perfect(self) -> bool:
        return bool(self.auxiliaries) and self.finite.lower in ("have", "has", "'ve", "ve")

    def without(self, head: Word) -> "Clause":
        removed = set(head.subtree())
        return replace(self, words=_tidy([word for word in self.words if word not in removed]))


def clauses(words: list[Word]) -> Iterator[Clause]:
    root = next(word for word in words if word.head is None)
    yield from sorted(_from_verb(root, None), key=lambda clause: clause.verb.index)


def _from_verb(verb: Word, previous: Clause | None) -> Iterator[Clause]:
    siblings = [child for child in verb.children if _stands_alone(child, verb)]
    clause = _clause(verb, siblings, previous)
    if clause:
        yield clause
    for sibling in siblings:
        yield from _from_verb(sibling, clause if sibling.dep == "conj" else None)


def _stands_alone(word: Word, head: Word) -> bool:
    if not word.is_verb:
        return word.dep == "conj" and word.child(*SUBJECTS) is not None
    has_subject = word.child(*SUBJECTS) is not None
    if word.dep == "conj":
        # "I don't drink and drive" denies neither half, and "or" asserts neither.
        either = any(joint.lower in ("or", "nor") for joint in head.having("cc"))
        return not either and (has_subject or head.child(*COMPLEMENTS) is not None)
    if not has_subject:
        # "We went camping, had a blast": a second deed, joined by a comma alone.
        spliced = word.tag in ("VBD", "VB") and not word.having("aux") and word.index > head.index
        return spliced and word.dep in ("dep", "advcl")
    mark = word.child("mark", "advmod")
    if word.dep == "advcl":
        return mark is not None and mark.lower == "so" and not word.having("aux", "mark")[1:]
    # The first half of a comma splice is parsed as a complement of the second.
    first = word.subtree()[0].index
    after_comma = any(other.text == "," and other.index == first - 1 for other in head.children)
    spliced = word.dep == "ccomp" and head.lower not in REPORTING
    spliced = spliced and (word.index < head.index or after_comma)
    return spliced or word.dep == "parataxis" or (word.dep in ("ccomp", "dep") and not head.is_verb)


def clause_of(verb: Word) -> Clause | None:
    return _clause(verb, [child for child in verb.children if _stands_alone(child, verb)], None)


def _clause(verb: Word, siblings: list[Word], previous: Clause | None) -> Clause | None:
    subject, auxiliaries = verb.child(*SUBJECTS), verb.having(*AUXILIARIES)
    words = [verb]
    if subject is None and previous:
        subject = previous.subject
        words += subject.subtree()
        if not auxiliaries and _shares_auxiliaries(verb, previous):
            if previous.negated:
                return None
            # "I have been painting and joined a club" shares "have", but not "been".
            shared = 1 if verb.tag == "VBN" and previous.verb.tag == "VBG" else None
            auxiliaries = list(previous.auxiliaries[:shared])
            words += auxiliaries
    if subject is None or not _is_declarative(verb, subject, auxiliaries):
        return None
    for child in verb.children:
        if child not in siblings and not _is_aside(child, verb, subject, siblings):
            words += child.subtree()
    kept = [word for word in in_order(words) if not _is_filler(word)]
    if previous and subject is previous.subject:
        kept = [word for word in kept if word.text != "," or word.index > verb.index]
    return Clause(verb, subject, tuple(auxiliaries), _tidy(kept))


def _is_declarative(verb: Word, subject: Word, auxiliaries: list[Word]) -> bool:
    finite = auxiliaries[0] if auxiliaries else verb
    if finite.index < subject.index or finite.tag not in (*FINITE, "VB", "VBN"):
        return False
    if finite.lower == "been" or (finite.lower in ("do", "does") and verb.tag == "VBG"):
        return False
    # "Bram, keep the receipt" addresses Bram.
    commas = [word.index for word in verb.children if word.text == ","]
    addressed = subject.index + 1 == finite.index - 1 and subject.index + 1 in commas
    return bool(subject.children) or not addressed


def _shares_auxiliaries(verb: Word, previous: Clause) -> bool:
    if not previous.auxiliaries or previous.finite.lower in ("do", "does"):
        return False
    return verb.tag in ("VBG", "VBN") or verb.tag == previous.verb.tag


def _is_aside(word: Word, verb: Word, subject: Word, siblings: list[Word]) -> bool:
    if word.dep == "cc":
        return not any(other not in siblings for other in verb.having("conj"))
    if word.index < subject.index:
        if word.text == ",":
            return False
        addressee = word.dep in ("npadvmod", "nsubj") and word.is_name and not _is_day(word)
        return addressee or word.dep in ("intj", "dep", "mark", "ccomp", "meta", "punct", "acomp")
    return word.dep == "intj" or (
        word.dep == "npadvmod" and word.is_name and _after_comma(word, verb)
    )


def _is_day(word: Word) -> bool:
    return word.lower.endswith("day") or any(
        child.lower in ("last", "next") for child in word.children
    )


def _after_comma(word: Word, verb: Word) -> bool:
    return any(other.text == "," and other.index == word.index - 1 for other in verb.children)


def _is_filler(word: Word) -> bool:
    if word.lower not in FILLER or word.children or word.head is None:
        return EMOTICON.fullmatch(word.text) is not None
    if word.lower in ("too", "so", "well", "just", "really", "now"):
        # These carry meaning in "too loud", "sings well" and "not just Java".
        denied = word.head.child("neg") is not None and word.lower != "now"
        if word.lower in ("well", "so"):
            idiom = word.head.lower in ("far", "much", "many", "as") or word.head.child("ccomp")
            return word.index < word.head.index and word.tag != "IN" and not (denied or idiom)
        return not denied and (word.lower != "too" or word.index > word.head.index)
    return word.dep in ("advmod", "intj", "cc", "npadvmod")


def _tidy(words: list[Word]) -> tuple[Word, ...]:
    """Drop the punctuation and conjunctions that removed words leave stranded."""

    def loose(word: Word) -> bool:
        return word.dep == "cc" or word.lower == "so" or not word.text.strip(".,:;!-–*~")

    kept: list[Word] = []
    for word in words:
        if not (loose(word) and (not kept or (word.text == "," and loose(kept[-1])))):
            kept.append(word)
    while kept and loose(kept[-1]):
        kept.pop()
    return tuple(kept)

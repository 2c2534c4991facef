"""Makes a clause stand alone, using only changes that leave it true."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.lexicon import LIKING, SURROUNDINGS
from memhouse_extraction.local.references import dangling
from memhouse_extraction.local.specificity import is_exact, total
from memhouse_extraction.local.tree import Word

REASONS = listed("because 'cause cause cuz so since as to though although even")
DEMONSTRATIVES = listed("this that these those")
CIRCUMSTANCES = listed("with for in at during after near like on")
AFTERTHOUGHTS = listed("and so like which including mostly mainly")
LINKS = listed("besides especially since like")
FREQUENCIES = listed("sometimes usually often never always rarely once occasionally")
UNCOUNTED = listed("stuff work art music furniture advice food software equipment information")


def surroundings(clause: Clause) -> dict[Word, str]:
    """In a scope's own memory, "this repo" is the repo."""
    return {
        word: "the"
        for word in clause.words
        if word.lower == "this"
        and word.head
        and word.head.lower in SURROUNDINGS
        and not clause.past
    }


def indefinites(clause: Clause, dates: Collection[Word]) -> dict[Word, str]:
    """Whoever "baked this apple pie" baked an apple pie. That holds for deeds, not for tastes."""
    if clause.negated:
        return {}
    edits = {}
    for word, after in zip(clause.words, clause.words[1:], strict=False):
        noun = word.head
        first_mention = word.lower == "the" and noun is clause.verb.head
        if (
            (word.lower in DEMONSTRATIVES or first_mention)
            and word.dep == "det"
            and noun
            and word not in dates
        ):
            if not _may_be_new(noun, clause):
                continue
            if noun.lower in UNCOUNTED or noun.tag == "NNS":
                edits[word] = "some"
            elif noun.tag == "NN":
                edits[word] = "an" if after.lower[0] in "aeio" else "a"
    return {word: text for word, text in edits.items() if clause.subject is not word.head}


def _may_be_new(noun: Word, clause: Clause) -> bool:
    """False of "this time" and "with that name", which say nothing once they stop pointing."""
    idle = noun.dep in ("npadvmod", "pobj") and len(noun.children) == 1 and noun.doubles_as_verb
    return not (idle or noun.child("predet")) and (clause.past or _is_presented(noun, clause))


def _is_presented(noun: Word, clause: Clause) -> bool:
    """Whether "this" brings in something new, and describes it: "this great game called Go"."""
    if noun.dep not in ("dobj", "attr") or noun.subtree()[0].lower != "this":
        return False
    admired = noun.head is not None and noun.head.lower in LIKING
    titled = any(word.lower in ("called", "named") for word in noun.having("acl"))
    return titled or (
        not admired and noun.child("compound") is not None and total(noun.subtree()) > 2
    )


def trimmed(clause: Clause, dates: Collection[Word], resolved: Collection[Word]) -> Clause | None:
    """Cut off asides that point outside the sentence; None if the core itself does."""
    for part in clause.verb.children:
        if part.index < clause.subject.index and _is_scene_setting(part, clause, dates):
            clause = clause.without(part)
    while loose := dangling(clause, resolved):
        parts = (loose[0], *loose[0].ancestors())
        aside = next((part for part in parts if _is_optional(part, clause)), None)
        if aside is None or any(word in dates for word in aside.subtree()):
            shorter = _before_afterthought(clause, loose[0], dates)
        else:
            shorter = clause.without(aside)
        if shorter is None:
            return None
        clause = shorter
    return clause


def _before_afterthought(clause: Clause, loose: Word, dates: Collection[Word]) -> Clause | None:
    """Cut "I paint birds, especially these" at its comma, however the rest was parsed."""
    for position, (comma, opener) in enumerate(pairwise(clause.words)):
        if comma.text == "," and clause.verb.index < comma.index < loose.index:
            following = clause.words[position:]
            filler = opener.index > comma.index + 1
            if (filler or opener.lower in AFTERTHOUGHTS) and not any(w in dates for w in following):
                return None if clause.negated else replace(clause, words=clause.words[:position])
    return None


def _is_scene_setting(part: Word, clause: Clause, dates: Collection[Word]) -> bool:
    """An opening such as "On another note", which links the sentence to the talk before it."""
    words = part.subtree()
    if part.dep not in ("prep", "advcl", "advmod", "npadvmod") or part.lower in FREQUENCIES:
        return False
    if any(word in dates or is_exact(word) for word in words):
        return False
    aside = any(word.lower in ("note", "point", "fact", "side", "top") for word in words)
    return aside or words[0].lower in LINKS


def _is_optional(part: Word, clause: Clause) -> bool:
    words = part.subtree()
    if part not in clause.words or clause.verb in words:
        return False
    after_comma = any(w.text == "," and w.index == words[0].index - 1 for w in clause.words)
    if part.dep in ("relcl", "appos", "acl", "ccomp", "conj", "dep") and after_comma:
        return True
    if clause.negated:
        return False
    if part.dep == "conj" and part.is_verb and part.head:
        return any(joint.lower == "and" for joint in part.head.having("cc"))
    if part.dep == "advcl":
        return clause.past or words[0].lower in REASONS or (after_comma and part.tag == "VBG")
    # A deed done "with them" or "there" was still done, provided that something else is said.
    circumstance = part.lower in ("here", "there", "time") or (
        part.dep == "prep" and part.lower in CIRCUMSTANCES
    )
    deed = clause.past or clause.perfect or clause.verb.tag == "VBG"
    if part.index < clause.subject.index:
        return circumstance and deed
    done = [word for word in clause.words if clause.verb.index < word.index < part.index]
    return circumstance and deed and total(done) >= 1 and not (part.children and done[-1].is_verb)

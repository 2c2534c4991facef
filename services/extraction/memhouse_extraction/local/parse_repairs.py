"""Spots where the parser, trained on edited prose, misreads a short chat sentence."""

from collections.abc import Iterator
from itertools import pairwise

from memhouse_extraction.local.tree import FINITE, SUBJECTS, Word
from memhouse_extraction.validation.words import listed

# What the parser is shown in place of a clipped word.
SPELLINGS = dict(
    pair.split("=")
    for pair in listed(
        """i=I m=am 'm=am ve=have 've=have 're=are n't=not nt=not 'll=will ca=can wo=will gon=going
        'cause=because cuz=because cos=because bc=because na=to fam=family biz=business w=with
        til=until hubby=husband ppl=people thru=through gf=girlfriend bf=boyfriend
        wanna=want"""
    )
)
# The tagger reads "The release ships on Thursday" as one long noun phrase.
VERBS_OR_NOUNS = listed(
    """ships leads runs works starts ends costs uses needs reports manages owns hosts stores
    supports handles reviews deploys launches lives likes loves plays drives opens closes meets
    returns releases lands moves covers tracks maintains builds tests designs heads coaches leaves
    studies cooks paints backs calls logs offers charges renews expires restarts syncs matters
    approves visits signs books schedules processes monitors triggers blocks faces barks sheds"""
)
NOT_VERBS = listed("for too myself kinda sorta lowkey def all both kind sort gotta")
NOT_SUBJECTS = listed("DT IN CC PRP$ POS CD TO")


def as_parsed(word: Word) -> str:
    if word.text == "s":
        return "'s"
    return "Acme" if word.text.startswith("`") else SPELLINGS.get(word.lower, word.text)


def clipped_verbs(words: list[Word]) -> Iterator[Word]:
    """Each "s" that is no possessive: that of a "she's" whose pronoun is replaced, or "wifes a"."""
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        is_certain = before.is_supplied or after.lower in ("a", "an")
        if word.text in ("s", "'s") and is_certain and not word.is_supplied:
            yield word


def stand_in(words: list[Word]) -> tuple[Word, str] | None:
    """A word that was misread, and one that can only be read in the right way."""
    root = next(word for word in words if word.head is None)
    if misread := _own_verb(words):
        return misread, "operated" if misread.lower.endswith("ed") else "operate"
    if root.is_verb and root.child(*SUBJECTS):
        return None
    if root.index > 1 and root.text.istitle() and root.having("aux"):
        return root, "Acme"  # "I like Go"
    if any(word.tag in FINITE and word.child(*SUBJECTS) for word in words):
        return None
    for before, word in pairwise(words[:-2]):
        if word.text in VERBS_OR_NOUNS and before.tag not in NOT_SUBJECTS:
            return word, "operates"
        named = before.lower == "name" or words[word.index + 1].tag in ("RB", "DT", "PRP$", "IN")
        if word.text == "'s" and named:
            return word, "is"
    return None


def _own_verb(words: list[Word]) -> Word | None:
    """The word after an opening "I", which can only be a verb, if it was taken for a noun."""
    if words[0].lower not in ("i", "we"):
        return None
    verb = next(word for word in words[1:] if not word.tag.startswith("RB") or word is words[-1])
    is_misread = verb.is_noun or verb.tag in ("JJ", "IN", "FW")
    is_a_word = verb.text.replace("-", "").isalpha() and verb.text.islower() and len(verb.text) > 2
    return verb if is_misread and is_a_word and verb.lower not in NOT_VERBS else None

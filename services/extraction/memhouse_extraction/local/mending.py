"""Spots where the parser, trained on edited prose, misreads a short chat sentence."""

import re
from collections.abc import Container

from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.tree import FINITE, SUBJECTS, Word

# The named groups are the auxiliaries that were dropped along with "I".
DROPPED_SUBJECT = re.compile(
    r"(?:(?P<have>(?:just )?been)|(?P<am>gonna|(?:still|currently) \w+ing|researching|planning (?:a|to))"
    r"|(?:just|finally|recently) (?:\w+ed|got|went|bought|took|had|did)"
    r"|started|joined|moved|bought|went|took|lost|adopted|signed|finished|got|had) (?!by\b)",
    re.IGNORECASE,
)
SPELLINGS = {
    "i": "I",
    "m": "am",
    "'m": "am",
    "ve": "have",
    "'ve": "have",
    "'re": "are",
    "n't": "not",
    "nt": "not",
    "'ll": "will",
    "ca": "can",
    "wo": "will",
    "'cause": "because",
    "cuz": "because",
    "gon": "going",
    "na": "to",
    "fam": "family",
    "biz": "business",
}
# The tagger reads "The release ships on Thursday" as one long noun phrase.
VERBS_OR_NOUNS = listed(
    """ships leads runs works starts ends costs uses needs reports manages owns hosts stores
    supports handles reviews deploys launches lives likes loves plays drives opens closes meets
    returns releases lands moves covers tracks maintains builds tests designs heads coaches leaves
    studies cooks paints backs calls logs offers charges renews expires restarts syncs matters"""
)
NOT_SUBJECTS = listed("DT IN CC PRP$ POS CD TO")


def dropped_subject(text: str) -> list[str]:
    """The words that "Just moved to Porto" leaves out."""
    match = DROPPED_SUBJECT.match(text)
    return [word for word in ("I", match.lastgroup) if word] if match else []


def as_parsed(word: Word) -> str:
    return "Acme" if word.text.startswith("`") else SPELLINGS.get(word.lower, word.text)


def stand_in(words: list[Word], known_verbs: Container[str]) -> tuple[Word, str] | None:
    """A verb that was missed, and a word in its tense that can only be read as a verb."""
    root = next(word for word in words if word.head is None)
    if root.is_verb and root.child(*SUBJECTS):
        return None
    first, second = words[:2]
    if first.lower in ("i", "we") and not second.is_verb:
        stem = second.lower.rpartition("-")[2]
        return (second, "operate") if stem in known_verbs and second.tag != "RB" else None
    if any(word.tag in FINITE and word.child(*SUBJECTS) for word in words):
        return None
    for before, word in zip(words, words[1:-2], strict=False):
        if word.text in VERBS_OR_NOUNS and before.tag not in NOT_SUBJECTS:
            return word, "operates"
        if word.text == "'s" and before.lower == "name":
            return word, "is"
        if word.text == "'s" and words[word.index + 1].tag in ("RB", "DT", "PRP$"):
            return word, "is"
    return None

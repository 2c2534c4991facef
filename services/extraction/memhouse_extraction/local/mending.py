"""Spots where the parser, trained on edited prose, misreads a short chat sentence."""

import re
from collections.abc import Container
from itertools import pairwise

from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.tree import FINITE, SUBJECTS, Word

# The named groups are the auxiliaries that were dropped along with "I".
DROPPED_SUBJECT = re.compile(
    r"(?:(?P<have>(?:just )?been)"
    r"|(?P<am>gonna(?! be)|(?:still|currently) \w+ing|researching|planning (?:a|to)|allergic to"
    r"|(?:based|living) in|working on|moving to(?= (?-i:[A-Z]))|looking forward)"
    r"(?!.*(?: is| has| was| can|, (?:i|we|my))\b)"
    r"|(?:just|finally|recently) (?:\w+ed|got|went|bought|took|had|did|made|met|won|wrote|read)"
    r"|(?:love|hate|enjoy)(?= \w{3,}ing )|prefer|always wanted"
    r"|started|joined|moved|bought|went|took|lost|adopted|signed|finished|got|had"
    r"|made|met|saw|won|wrote|spent|visited|played|watched|switched|graduated|sold) "
    r"(?!(?:by|in|and)\b)",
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
    studies cooks paints backs calls logs offers charges renews expires restarts syncs matters
    approves visits signs books schedules processes monitors triggers blocks"""
)
HABITS = {("live", "in"), ("work", "at"), ("work", "as")}
NOT_SUBJECTS = listed("DT IN CC PRP$ POS CD TO")


def dropped_subject(text: str) -> list[str]:
    """The words that "Just moved to Porto" leaves out."""
    match = DROPPED_SUBJECT.match(text)
    return [word for word in ("I", match.lastgroup) if word] if match else []


def as_parsed(word: Word) -> str:
    return "Acme" if word.text.startswith("`") else SPELLINGS.get(word.lower, word.text)


def stand_in(words: list[Word], known_verbs: Container[str]) -> tuple[Word, str] | None:
    """A word that was misread, and one that can only be read in the right way."""
    root = next(word for word in words if word.head is None)
    if root.is_verb and root.child(*SUBJECTS):
        return _second_verb(words, root)
    if root.index > 1 and root.text.istitle() and root.having("aux"):
        return root, "Acme"  # "I like Go"
    first, second = words[:2]
    if first.lower in ("i", "we") and not second.is_verb:
        stem = second.lower.rpartition("-")[2]
        return (second, "operate") if stem in known_verbs and second.tag != "RB" else None
    if any(word.tag in FINITE and word.child(*SUBJECTS) for word in words):
        return None
    for before, word in pairwise(words[:-2]):
        if word.text in VERBS_OR_NOUNS and before.tag not in NOT_SUBJECTS:
            return word, "operates"
        named = before.lower == "name" or words[word.index + 1].tag in ("RB", "DT", "PRP$", "IN")
        if word.text == "'s" and named:
            return word, "is"
    return None


def _second_verb(words: list[Word], root: Word) -> tuple[Word, str] | None:
    """The verb of "I love sushi but hate wasabi", when it was taken for a noun."""
    if root.tag != "VBP":
        return None
    for before, word, after in zip(words, words[1:], words[2:-1], strict=False):
        joined = before.lower in ("and", "but", ",") and after.lower not in ("and", "for", ",")
        taste = word.lower in ("love", "hate") and word.lower != root.lower
        if joined and not word.is_verb and (taste or (word.lower, after.lower) in HABITS):
            return word, "prefer"
    return None

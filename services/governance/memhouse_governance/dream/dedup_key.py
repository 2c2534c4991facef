"""The canonical form of a statement's wording, by which its duplicates are found.

Every word keeps its place, and only the listed ones are dropped or respelled. So two statements
that differ in a number, a name, a date, a negation, a tense or a symbol never have the same form.
"""

import hashlib
import unicodedata

import regex

from memhouse_governance.knowledge.identity import STRAIGHT_APOSTROPHES
from memhouse_store.combining_marks import limit_combining_marks

# Other punctuation is kept: it may be a sign, a grade or the boundary of a name.
_IGNORED_PUNCTUATION = regex.compile(
    r"""(?<!\d)["“”„]                       # a quotation mark, which is no inch
      | (?:[.。]|(?<!\d)[!！])++["”]?\s*+$   # the end of the sentence
      | (?<=\p{L})\.(?=\s)                  # as in "Dr. Lee"
      | ,(?=\s(?:and|or|but|too|as\swell)\b)
      | (?<=\p{L}{2})-(?=\p{L}{2})          # a hyphen inside a word""",
    regex.VERBOSE,
)
_TOKEN = regex.compile(r"[\p{L}\p{M}]+(?:'\p{L}+)?|-?[.,]?\d+(?:[.,:/-]\d+)*|\S")
# Canonical spelling: pattern. Patterns match in lower case only, so they never alter a name.
_SYNONYMS = {
    "": "the|really|currently|also|actually|presently|too$|as well$|right now$|at the moment$",
    "a": "an|one(?= \\w+ (?:named|called) )",
    "is not": "isn't",
    "are not": "aren't",
    "was not": "wasn't",
    "does not": "doesn't",
    "do not": "don't",
    "did not": "didn't",
    "has not": "hasn't",
    "will not": "won't",
    "cannot": "can't",
    "has a": "has got an?",
    "lives in": "resides in|is living in",
    "works for": "works at(?= \\p{Lu})|is working (?:at|for)(?= \\p{Lu})|is employed (?:at|by)",
    "works as": "is working as|is employed as",
    "keeps": "is keeping",
    "studies": "is studying",
    "likes": "enjoys|is fond of",
    "named": "(?<=\\ban? \\p{Ll}+ )called",
    "favorite": "favourite",
    "color": "colour",
    **{
        str(value): word
        for value, word in enumerate(
            ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2
        )
    },
}
_RESPELLED = regex.compile(
    r"(?<![^ ])(?:" + "|".join(f"({forms})" for forms in _SYNONYMS.values()) + r")(?![^ ])"
)
_SPELLINGS = list(_SYNONYMS)
# "Does not really" and "not currently" deny less than "not".
_HEDGED = regex.compile(r"(?:\bnot|n't|\bnever) $")


def _respelled(match: regex.Match[str]) -> str:
    spelling = _SPELLINGS[(match.lastindex or 1) - 1]
    is_hedge = not spelling and match[0] != "the" and _HEDGED.search(match.string, 0, match.start())
    return match[0] if is_hedge else spelling


def canonical_form(statement: str) -> str:
    text = unicodedata.normalize("NFC", limit_combining_marks(statement)).translate(
        STRAIGHT_APOSTROPHES
    )
    spaced = regex.sub(
        r"^The (?=\p{Ll})", "", " ".join(_TOKEN.findall(_IGNORED_PUNCTUATION.sub(" ", text)))
    )
    return " ".join(_RESPELLED.sub(_respelled, spaced).casefold().split())


def digest(*parts: object) -> bytes:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).digest()

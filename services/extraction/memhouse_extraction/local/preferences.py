"""Cuts a stated taste out of a long sentence or a question, so that it is read by itself."""

import re
from collections.abc import Iterator

from memhouse_extraction.local.lexicon import LIKING
from memhouse_extraction.local.screen import CONDITIONS, MAKE_BELIEVE
from memhouse_extraction.local.sentences import MAX_SENTENCE, Sentence, without_quotations

TASTE = re.compile(
    rf"""(?:^|,\ (?:and\ |but\ |so\ )?|\ (?:but|so|and|because|since|although|though)\ |^since\ )
    (?P<clause>
      i(?:\ (?:\w+ly|also|always|much|still|just|do|don'?t|do\ not|tend\ to|kinda))*
      \ (?:{"|".join(sorted(LIKING))}|can'?t\ stand)
    | i(?:'?d|\ would)\ (?:\w+\ )?(?:rather|sooner|prefer)
    | i(?:'?m|\ am)\ (?:not\ )?a\ (?:\w+\ )?fan\ of
    | my\ (?:favou?rite|preferred|preference)
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
# "I love the idea" may be small talk, but nobody says these in passing.
EXPLICIT_PREFERENCE = re.compile(
    r"\b(?:prefer|rather|sooner|favou?rite|stand\b|dislike|hate)", re.I
)
# A new clause: one with its own subject, or a question.
NEXT_CLAUSE = re.compile(
    r"""(?:,\ (?:and\ |but\ |so\ )?|\ (?:but|so|and)\ )
    (?: i | we | it's
      | (?:can|could|would|will|do|did|have|are|is|should)\ (?:you|u|i|we|there|it|that)
      | what | how | where | why | any | please | pl[sz] )\b
    | ,\ (?:so|but|which|considering)\b | \ (?:can|could)\ (?:you|u)\b | \?""",
    re.VERBOSE | re.IGNORECASE,
)
# After one of these, the taste may be only supposed, or somebody else's account of it.
UNASSERTED = re.compile(
    r"\b(?:sa(?:ys?|id)|thinks|thought|told|tells|claims?|assumes?|suppose|imagine|pretend)\b",
    re.IGNORECASE,
)


def taste_clauses(sentence: Sentence) -> Iterator[Sentence]:
    """From "I need a laptop, and I prefer Linux, so what fits?", this gives "I prefer Linux"."""
    text = without_quotations(sentence.text).replace("’", "'")
    for taste in TASTE.finditer(text):
        start = taste.start("clause")
        before = text[:start]
        is_supposed = not CONDITIONS.isdisjoint(before.lower().rpartition(", ")[0].split()[:2])
        is_supposed |= not CONDITIONS.isdisjoint(before.lower().rpartition(", ")[2].split())
        if is_supposed or UNASSERTED.search(before) or MAKE_BELIEVE.search(text, 0, taste.end()):
            return
        following = NEXT_CLAUSE.search(text, taste.end())
        end = following.start() if following else len(text)
        is_the_question = sentence.asks and text[end : end + 1] in ("", "?")
        if end - start <= MAX_SENTENCE and not is_the_question:
            yield Sentence(sentence.start + start, sentence.text[start:end])

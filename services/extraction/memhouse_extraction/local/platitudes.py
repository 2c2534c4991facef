"""Pep talk and figures of speech, whose nouns sound concrete and name nothing."""

import re
from itertools import accumulate

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.tree import Word

FIGURES = re.compile(
    r"""\b(?:
        (?:mak\w+|made)\ an?\ (?:\w+\ )?(?:difference|impact|team) | as\ a\ team
      | (?:liv\w+|chas\w+|follow\w*)\ (?:'\ )?(?:my|our|the)\ (?:dreams?|passions?|heart)
      | (?:on|off)\ track | in\ the\ works | over\ the\ moon | silver\ linings? | roller\ coaster
      | comfort\ zone | second\ nature | ups\ and\ downs | fingers\ crossed | to\ death
      | (?:my|our)\ rocks? | the\ (?:best|unknown)(?:\ part)?$ | any\ way | clear\ my\ (?:mind|head)
      | (?:stay\w*|keep\w*)\ (?:me\ )?(?:calm|going|posted|updated|in\ touch) | lend\ a\ hand
      | (?:quality|family|free|some|good|great)\ times? | loved\ ones | (?:big|little)\ picture
      | (?:skills|talents)\ and\ (?:skills|talents) | new\ (?:chapter|heights|horizons)
      | (?:do\w*|did)\ (?:my|our)\ (?:part|bit) | lucky\ to\ have\ my\ (?:family|friends)$
    )\b""",
    re.VERBOSE,
)
# Here "we" and "our" mean everybody, so the claim is not about the speaker.
EVERYBODY = re.compile(
    r"\bour (?:hearts|lives|souls|minds|future|world|bodies|spirits|emotions|dreams|goals)\b"
    r"|\bwe (?:all|both)\b|\b(?:both|all) of us\b|\bus (?:all|both)\b|\beach other\b"
)


def figurative(clause: Clause) -> set[Word]:
    lowered = [word.lower for word in clause.words]
    starts = list(accumulate((len(text) + 1 for text in lowered), initial=0))
    return {
        word
        for match in FIGURES.finditer(" ".join(lowered))
        for word, start in zip(clause.words, starts, strict=False)
        if match.start() <= start < match.end()
    }


def is_platitude(clause: Clause) -> bool:
    """A general truth in the first person, such as "Pets enrich our lives"."""
    if clause.past or clause.subject.lower == "i":
        return False
    if EVERYBODY.search(" ".join(word.lower for word in clause.words)):
        return not any(word.is_name or word.tag == "CD" for word in clause.words)
    generic = not clause.subject.child("poss", "det") and not clause.subject.is_name
    return generic and any(w.lower == "us" for w in clause.verb.having("dobj", "dative"))

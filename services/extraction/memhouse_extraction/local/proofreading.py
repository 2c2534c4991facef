"""Parses a finished statement again, and accepts only one well-formed clause.

A statement has its subject, capitals and full words, so it parses far better than the chat did.
"""

import re
from itertools import pairwise

from memhouse_extraction.local.clauses import Clause, main_clause
from memhouse_extraction.local.inflection import verbs
from memhouse_extraction.local.lexicon import REPORTING
from memhouse_extraction.local.name_masking import PLACEHOLDER
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.tree import AUXILIARIES, FINITE, SUBJECTS, Word
from memhouse_extraction.validation.words import listed

# "Sam volunteers" reads as a noun phrase, and "he volunteers" cannot.
SPEAKER = re.compile(rf"(^|, |^(?:After|Since|As of|These) [\w ]+? ){PLACEHOLDER}(?= (?!and ))")
DRAWN_OUT = re.compile(r"\b[a-z]*([a-v])\1\1")  # "looove" is ironic as often as not
COMPLEMENTS = ("dobj", "attr", "acomp", "xcomp", "ccomp", "oprd", "prt", "auxpass", "dative")
# With no object, these lean on something that was said before: "quit in 2018".
TRANSITIVE = verbs(
    """quit start stop finish try do did done make made take took get got have has had buy bought
    sell sold use want need like love hate know leave left join cancel lose lost announce"""
)
UNFINISHED = listed(
    """a an the their and but or n because cos than very so since if while when as of is was has
    does did been own not to especially"""
)
PARTICIPLES = listed("been seen done gone taken eaten driven flown ridden given written spoken")
BEFORE_PARTICIPLES = listed("has have had having is are was were be been being got get gets")


def is_well_formed(masked: str, parser: Parser) -> bool:
    """`masked` is a statement with the placeholder for its speaker's name."""
    text = SPEAKER.sub(r"\1he", masked.removesuffix(".").replace(" no longer ", " never "), count=1)
    text = text.replace(f"{PLACEHOLDER}'s", "his")
    (words,) = parser.parse([Sentence(0, text[0].upper() + text[1:])])
    clause = main_clause(words)
    if clause is None or words[-2].text in UNFINISHED or DRAWN_OUT.search(text):
        return False
    return (
        _agrees(clause)
        and _is_complete(clause)
        and not any(_starts_another_clause(word, clause) for word in clause.words)
    )


def _agrees(clause: Clause) -> bool:
    """False of "Sam never seen Rome" and of "Sam moved and still feel lost"."""
    is_helped = False
    for word in clause.words[: clause.verb.index + 1]:
        if word.lower in PARTICIPLES and not is_helped:
            return False
        is_helped |= word.lower in BEFORE_PARTICIPLES
    if clause.subject.lower != "he" or clause.subject.child("conj"):
        return True
    joined = [] if clause.auxiliaries else clause.verb.having("conj")
    finites = [clause.finite, *(verb.child(*AUXILIARIES) or verb for verb in joined)]
    if clause.verb.child("xcomp", "advcl"):  # "wants to quit and move" has a bare verb by right
        finites = finites[:1]
    if clause.verb.tag == "VBZ" and clause.verb.lower != "helps":  # "metals detect"
        finites += clause.words[clause.verb.index + 1 :][:1]
    return not any(word.lower in ("were", "are") or _is_bare(word) for word in finites)


def _is_bare(verb: Word) -> bool:
    has_no_ending = verb.text.islower() and verb.text[-1] not in "st"  # "quit" may be a past
    return verb.tag in ("VB", "VBP") and has_no_ending


def _is_complete(clause: Clause) -> bool:
    """Whether its verbs have their objects. What was told or said is never kept."""
    verb = clause.verb
    if any(deed.lower in REPORTING - verbs("write") for deed in verb.having("xcomp")):
        return False
    if verb.lower not in TRANSITIVE | REPORTING or verb.child(*COMPLEMENTS):
        return True
    following = [word.lower for word in clause.words[verb.index + 1 :]]
    is_dated = following[:1] in (["in"], ["on"], ["since"], ["until"])
    return bool(following) and not (is_dated and clause.subject.lower == "he")


def _starts_another_clause(word: Word, clause: Clause) -> bool:
    """A later verb with a tense needs a word that ties it to the first: "that", "when", "and"."""
    finite = word.child(*AUXILIARIES) or word
    is_first = word in (clause.verb, *clause.auxiliaries) or word.index < clause.verb.index
    if is_first or word.dep in AUXILIARIES or finite.tag not in FINITE:
        return False
    subject = word.child(*SUBJECTS)
    opening = subject and subject.subtree()[0]
    between = clause.words[clause.verb.index : word.index + 1]
    if any(each.dep == "mark" or each.tag.startswith("W") for each in between):
        return False
    is_spliced = any(a.text == "," and b is opening for a, b in pairwise(clause.words))
    return subject is not None and (is_spliced or word.dep != "relcl") and finite.tag != "VBN"

"""Judges whether a claim says something that is still worth knowing next month."""

from collections.abc import Collection

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed, nouns, verbs
from memhouse_extraction.local.lexicon import PEOPLE, VAGUE_NOUNS, WORK
from memhouse_extraction.local.specificity import is_exact, is_routine, total, weight
from memhouse_extraction.local.tree import Word

ASPIRATIONS = nouns("goal dream plan passion")
MILESTONES = listed(
    """married divorced retired graduated resigned quit lost adopted joined bought sold started
    used switched left moved born fired promoted hired became studied won opened met visited went
    broke"""
)
# In the past tense these give the background of a story, and nothing that still holds.
BACKGROUND = listed("wanted needed hoped meant ended noticed spoke talked chatted")
SHARED_LIFE = verbs(
    """have 've got own live love enjoy like plan consider think go put do play watch use prefer
    follow write keep offer going"""
)
AFFECTS = verbs(
    """help make made bring brought give gave given keep calm relax mean matter allow inspire
    become get motivate brighten boost be is 's"""
)
PLACES = listed("in on under behind inside beside near")
INDEFINITE = listed("a an some another")
FUTURE = listed("will 'll wo going gon")


def is_substantial(clause: Clause, dates: Collection[Word]) -> bool:
    """Whether a claim about a person names enough in particular."""
    subject = clause.subject
    if subject.lower == "me" and not subject.children:
        return False
    about = subject.subtree()
    said = total((word for word in clause.words if word not in about), dates)
    if any(word.lower in ("i", "we") for word in (subject, *subject.having("conj"))):
        said += 0.5 * bool(dates) + 0.5 * _is_plain_present(clause, bool(dates))
        said += is_routine(clause.words) and not clause.past
        return _may_last(clause, bool(dates)) and said >= _needed(clause, dates)
    if subject.tag == "EX":
        return bool(dates) and said >= 1
    if subject.lower in PEOPLE and any(noun.child("poss") for noun in clause.verb.having("attr")):
        return True
    if subject.dep != "csubj" and (subject.child("poss") or not _affects_speaker(clause)):
        if subject.lower in VAGUE_NOUNS - ASPIRATIONS:
            return any(word.lower.startswith("favo") for word in about) and said >= 1
        return said + bool(dates) >= 1 and total(about) + (subject.lower in ASPIRATIONS) > 0
    # "Painting helps me relax" is a lasting taste, if it is clear what does the helping.
    if subject.dep == "csubj" and (clause.past or clause.perfect):
        return (
            any(word.lower in ("my", "me") for word in clause.words)
            and total(about) >= 1
            and any(weight(noun) >= 1 for noun in subject.having("dobj"))
        )
    if clause.past or (subject.child("det") and not subject.child("compound")):
        return total(about) >= 1.5 and said >= 1
    return total(about) + 0.5 * any(
        word.lower in PEOPLE for word in about
    ) >= 1 and _affects_speaker(clause)


def _affects_speaker(clause: Clause) -> bool:
    about = clause.subject.subtree()
    mine = any(word.lower in ("me", "my", "i") and word not in about for word in clause.words)
    is_me = any(word.lower == "me" for word in clause.verb.having("attr"))
    return mine and not is_me and clause.verb.lower in AFFECTS


def _is_plain_present(clause: Clause, dated: bool) -> bool:
    """A habit or a state, as in "I cycle to work" or "I am a morning person"."""
    verb = clause.verb
    if verb.tag != "VBP" or clause.subject.lower != "i":
        return False
    if verb.lower in ("am", "'m", "m"):
        return dated or verb.child("attr") is not None
    return weight(verb) > 0 or verb.lower in ("cherish", "value", "love", "enjoy")


def _may_last(clause: Clause, dated: bool) -> bool:
    verb, finite = clause.verb, clause.finite
    if clause.past and not dated and _is_background(clause):
        return False
    if finite.lower in ("can", "ca"):
        # "I can weld" is a skill; a longer sentence is an offer or a hope.
        return len(clause.words) <= 7 and (verb.lower not in AFFECTS)
    if clause.subject.lower == "we" and not clause.past and not dated:
        at_work = any(word.lower in WORK or is_exact(word) for word in clause.words)
        return finite.lower != "should" and (
            at_work or (verb.lower in SHARED_LIFE and finite.tag != "MD")
        )
    return finite.lower != "should"


def _introduces(verb: Word) -> bool:
    """Whether the verb's object is something new and concrete, as in "I got a kayak"."""
    return any(
        weight(noun) >= 1 and any(word.lower in INDEFINITE for word in noun.having("det"))
        for noun in verb.having("dobj")
    )


def _is_background(clause: Clause) -> bool:
    """A step in a story, which means little without the story."""
    verb = clause.verb
    if (verb.lower in BACKGROUND and verb.tag == "VBD") or verb.tag == "VBG":
        return True
    if verb.lower in ("tried", "had") and verb.child("xcomp") and not verb.child("dobj"):
        return total(verb.subtree()) < 2
    if verb.lower in ("was", "were"):
        return not verb.child("prep", "xcomp") and total(verb.subtree()) < 2
    things = [word for word in clause.words if word.index > verb.index and word.is_noun]
    return bool(things) and all(weight(word) < 1 for word in things) and total(things) < 1


def _needed(clause: Clause, dates: Collection[Word]) -> float:
    """A habit needs one plain word. What happened once, or may yet, needs more to be of use."""
    verb = clause.verb
    needed = 1.0
    if clause.past and verb.lower not in MILESTONES:
        needed += 0.5 * (not _introduces(verb)) + 0.5 * (clause.subject.lower == "we" and not dates)
    elif (clause.finite.lower in FUTURE or verb.lower in FUTURE) and not dates:
        needed += 0.75
    objects = verb.having("dobj", "attr")
    hollow = any(word.lower in VAGUE_NOUNS and not total(word.subtree()) for word in objects)
    return needed + 0.25 * hollow


def is_specific(clause: Clause, dates: Collection[Word], *, document: bool) -> bool:
    """Whether a claim about no participant is a fact of the workplace, and not a platitude."""
    subject = clause.subject
    about = subject.subtree()
    rest = [word for word in clause.words if word not in about]
    if subject.tag == "EX":
        return bool(dates) and total(rest, dates) >= 1.5
    if subject.tag == "PRP" or subject.dep == "csubj" or _is_vague(subject):
        return False
    if subject.lower in PEOPLE - WORK and not document and not any(w.is_name for w in about):
        return False
    named = any(is_exact(word) and word not in dates for word in about)
    named |= subject.tag == "NNP" and not subject.children and clause.finite.tag == "VBZ"
    news = named and clause.verb.lower in MILESTONES and clause.verb.child("dobj") is not None
    if _says_where(clause):
        return True
    if total(rest, dates) + bool(dates) + news < 1 or not any(map(weight, about)):
        return False
    if document or named:
        return True
    at_work = any(word.lower in WORK for word in about)
    exact = bool(dates) or any(is_exact(word) or word.tag == "CD" for word in rest)
    if clause.past or clause.verb.tag == "VBG":
        return exact and (at_work or subject.child("poss") is not None)
    if clause.finite.lower == "can" and not exact:
        return at_work and subject.tag == "NNS"
    workaday = clause.verb.tag == "VBZ" and any(word.lower in WORK for word in rest)
    return at_work or exact or workaday or any(w.lower in ("must", "our") for w in clause.words)


def _is_vague(subject: Word) -> bool:
    qualified = any(word.lower in WORK for word in subject.having("amod", "compound"))
    return subject.lower in VAGUE_NOUNS - {"plan"} and not qualified


def _says_where(clause: Clause) -> bool:
    """As in "The spare key is under the mat"."""
    place = clause.verb.child("prep")
    if clause.verb.lower not in ("is", "are") or clause.verb.child("attr", "acomp") or not place:
        return False
    ends = [clause.subject, *place.having("pobj")]
    definite = [word for word in ends if word.subtree()[0].lower == "the" and weight(word)]
    return place.lower in PLACES and len(definite) == 2 and total(clause.words) >= 1.5

"""Decides whom a clause is about, and puts its first-person words in the third person."""

from dataclasses import dataclass, field

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import third_person
from memhouse_extraction.local.lexicon import HOUSEHOLD, PEOPLE, PLURAL, SINGULAR, WORK, WORK_VERBS
from memhouse_extraction.local.prose import CLIPPED
from memhouse_extraction.local.tree import SUBJECTS, Word
from memhouse_extraction.validation.verbatim.alignment import ADVERBS
from memhouse_extraction.validation.words import listed
from memhouse_extraction.window import Peer, Window

# In "I line dance", the first word is no verb, though it looks like one.
FIRST_HALVES = listed("line fly rock ice scuba mountain weight strength meal roller metal")


@dataclass(frozen=True, slots=True)
class Attribution:
    """A clause's subject, and the word replacements that put it in the third person."""

    subject: Peer | None  # None is the scope
    edits: dict[Word, str] = field(default_factory=dict)
    team: bool = False  # it is about the work of a "we"


def attribute(clause: Clause, window: Window) -> Attribution | None:
    """None if it has a first person that cannot be rewritten, or no name to put there."""
    own = [word for word in clause.words if word.lower in SINGULAR | PLURAL and word.text != "US"]
    named = _participant(clause, window)
    if not own:
        return Attribution(named)
    team = all(word.lower in PLURAL for word in own) and _is_work(clause)
    if team and all(word.lower == "our" for word in own):
        return Attribution(named, dict.fromkeys(own, "the"))
    speaker = window.anchor.speaker
    if speaker is None or speaker.is_agent or not speaker.name:
        return None
    edits = _as_person(own, clause, speaker.name)
    for pronoun in (word for word in own if word.lower == "i"):
        if (verbs := _agreement(pronoun, clause)) is None:
            return None
        edits |= verbs
    return Attribution(speaker, edits, team)


def _participant(clause: Clause, window: Window) -> Peer | None:
    """The one participant whose full or first name is the subject, or owns it."""
    head = clause.subject.child("poss") or clause.subject
    written = " ".join(word.lower for word in [*head.having("compound"), head])
    matches = [
        peer
        for peer in window.subjects
        if peer.name and written in (peer.name.lower(), peer.name.lower().partition(" ")[0])
    ]
    return matches[0] if len(matches) == 1 else None


def _is_work(clause: Clause) -> bool:
    lowered = {word.lower for word in clause.words}
    if not lowered.isdisjoint(HOUSEHOLD):
        return False
    if clause.subject.lower != "we":
        return clause.subject.child("poss") is not None or not lowered.isdisjoint(WORK)
    return not lowered.isdisjoint(WORK - {"team"}) or any(
        verb.lower in WORK_VERBS and verb.child("dobj", "prep")
        for verb in (clause.verb, *clause.verb.having("xcomp"))
    )


def _as_person(own: list[Word], clause: Clause, name: str) -> dict[Word, str]:
    """Nothing tells us a gender, so a later mention is the name again, or singular "their"."""
    edits: dict[Word, str] = {}
    for word in own:
        match word.lower:
            case "my" | "our":
                edits[word] = "their" if edits and _owner_is_clear(word, clause) else f"{name}'s"
            case "myself":
                edits[word] = "themself"
            case "ourselves":
                edits[word] = "themselves"
            case "we" | "us":
                repeated = f"{name} and others" in edits.values()
                pronoun = "they" if word.lower == "we" else "them"
                edits[word] = pronoun if repeated else f"{name} and others"
            case _:
                edits[word] = name
    return edits


def _owner_is_clear(word: Word, clause: Clause) -> bool:
    rivals = (other for other in clause.words if other.index < word.index)
    if word.lower == "our" and clause.subject.child("conj"):
        return True
    return clause.subject.tag != "NNS" and not any(
        other.lower in PEOPLE or other.lower in ("people", "others") for other in rivals
    )


def _agreement(pronoun: Word, clause: Clause) -> dict[Word, str] | None:
    """The verbs of an "I" in the third person. None if its verb cannot be found."""
    before, after = clause.words[: pronoun.index], clause.words[pronoun.index + 1 :]
    if before and before[-1].lower == "and" and not any(word.is_verb for word in before):
        return {}  # "Bram and I own a boat"
    finite = next((w for w in after if w.lower not in ADVERBS and not _is_adverb(w)), None)
    if finite is None or not finite.is_verb or finite.tag in ("VBG", "VBZ"):
        return None
    following = clause.words[finite.index + 1 :]
    if finite.lower in FIRST_HALVES and following and following[0].doubles_as_verb:
        return None
    if finite.tag not in ("VB", "VBP"):
        return {}
    changing = [finite]
    for word in following:
        between = {other.lower for other in clause.words[changing[-1].index + 1 : word.index]}
        is_listed = bool(between) and between <= {",", "and", "or"} and word.doubles_as_verb
        is_joined = (
            word.dep == "conj" and word.head in changing and not word.child(*SUBJECTS, "aux")
        )
        if is_listed or (is_joined and word.tag in ("VB", "VBP")):
            if "to" in between and any(w.tag == "VB" for w in following if w.index < word.index):
                return None  # "I want to sell up, live in Bali" can be read in two ways
            changing.append(word)
    return {word: _singular(word) for word in changing}


def _is_adverb(word: Word) -> bool:
    return word.lower.endswith("ly") and not word.doubles_as_verb


def _singular(verb: Word) -> str:
    spelled = CLIPPED.get(verb.lower, verb.lower)
    return "wants to" if spelled == "want to" else third_person(spelled)

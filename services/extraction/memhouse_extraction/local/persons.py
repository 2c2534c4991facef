"""Decides whom a clause is about, and puts its first-person words in the third person."""

from dataclasses import dataclass, field

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import third_person
from memhouse_extraction.local.lexicon import HOUSEHOLD, PEOPLE, PLURAL, SINGULAR, WORK, WORK_VERBS
from memhouse_extraction.local.tree import AUXILIARIES, SUBJECTS, Word
from memhouse_extraction.window import Peer, Window


@dataclass(frozen=True, slots=True)
class Attribution:
    """A clause's subject, and the word replacements that put it in the third person."""

    subject: Peer | None  # None is the scope
    edits: dict[Word, str] = field(default_factory=dict)
    team: bool = False  # "we" stands for the people of this scope


def attribute(clause: Clause, window: Window) -> Attribution | None:
    """None if the clause speaks of "me" and there is no person's name to put there."""
    own = [word for word in clause.words if word.lower in SINGULAR | PLURAL and word.text != "US"]
    named = _participant(clause, window)
    if not own:
        return Attribution(named)
    if all(word.lower in PLURAL for word in own) and _is_work(clause):
        return Attribution(named, _as_team(own, clause), team=clause.subject.lower == "we")
    speaker = window.anchor.speaker
    if speaker is None or speaker.is_agent or not speaker.name:
        return None
    return Attribution(speaker, _as_person(own, clause, speaker.name))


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


def _as_team(own: list[Word], clause: Clause) -> dict[Word, str]:
    edits: dict[Word, str] = {}
    for word in own:
        if word.lower == "our":
            edits[word] = "its" if "the team" in edits.values() else "the"
        else:
            edits[word] = "itself" if word.lower == "ourselves" else "the team"
            edits |= _agreement(word, clause)
    return edits


def _as_person(own: list[Word], clause: Clause, name: str) -> dict[Word, str]:
    """Nothing tells us a gender, so a later mention is the name again, or singular "their"."""
    edits: dict[Word, str] = {}
    for word in own:
        clear = bool(edits) and _owner_is_clear(word, clause)
        match word.lower:
            case "my" | "our":
                edits[word] = "their" if clear else f"{name}'s"
            case "myself":
                edits[word] = "themself" if edits else name
            case "ourselves":
                edits[word] = "themselves"
            case "we" | "us":
                repeated = f"{name} and others" in edits.values()
                pronoun = "they" if word.lower == "we" else "them"
                edits[word] = pronoun if repeated else f"{name} and others"
            case _:
                edits[word] = name
                edits |= _agreement(word, clause)
    return edits


def _owner_is_clear(word: Word, clause: Clause) -> bool:
    rivals = (other for other in clause.words if other.index < word.index)
    return clause.subject.tag != "NNS" and not any(
        other.lower in PEOPLE or other.lower in ("people", "others") for other in rivals
    )


def _agreement(pronoun: Word, clause: Clause) -> dict[Word, str]:
    if pronoun.dep not in SUBJECTS or pronoun.head is None or pronoun.child("conj"):
        return {}
    verb = clause.verb if pronoun is clause.subject else pronoun.head
    finite = clause.finite if verb is clause.verb else verb.child(*AUXILIARIES) or verb
    # In "Bram and I own a boat", the parser may take "I" for the whole subject.
    before = [word for word in clause.words if word.index < pronoun.index]
    joined = bool(before) and before[-1].lower == "and" and pronoun.lower == "i"
    plural = joined and (finite.lower in ("are", "were") or not any(w.is_verb for w in before))
    if pronoun.lower in ("me", "us") or finite.tag == "TO" or plural:
        return {}
    changing = [finite]
    if finite is verb:
        changing += [
            other
            for other in verb.subtree()
            if other.dep == "conj" and other.head in changing and not other.child(*SUBJECTS)
        ]
    elif finite.lower in ("'m", "m", "'re", "'ve", "ve"):
        return {finite: "has" if "ve" in finite.lower else "is"}
    return {
        word: _singular(word)
        for word in changing
        if word.tag in ("VBP", "VB") or word.lower == "were"
    }


def _singular(verb: Word) -> str:
    spelled = {
        "'m": "am",
        "m": "am",
        "'re": "are",
        "'ve": "have",
        "ve": "have",
        "ai": "am",
        "wanna": "want",
    }
    return third_person(spelled.get(verb.lower, verb.lower)) + " to" * (verb.lower == "wanna")

"""Checks that the source says this of the person whom the statement names."""

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.english import AUXILIARIES, ENGLISH, PEOPLE, TENTATIVE
from memhouse_extraction.validation.languages.language import FIRST_PERSON, NEGATORS, Role, listed
from memhouse_extraction.validation.mentions import mentions
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Mood, Word, english_keys
from memhouse_extraction.window import Peer

_MOSTLY = 0.6
_TENTATIVE_KEYS = english_keys(TENTATIVE)
_BETWEEN = AUXILIARIES | listed("a an also just really still always often now recently already")
_SINGULAR = (Role.ME, Role.MY)
_THIRD_PERSON = listed("he she his her him they their er sie él ella il elle он она")


def quoted(claim: Claim) -> Refusal | None:
    """Words that were passed on can tell of their author or the world, but not of the speaker."""
    if not claim.names(claim.speaker) or not _mostly(claim, "borrowed"):
        return None
    own = [w for w in claim.content if any(e.mood == "asserted" for e in claim.echoes.get(w, ()))]
    introduces = bool(own) and own[0] is claim.content[0]  # "Orla's brother…", "Orla's motto…"
    return None if introduces else Refusal.QUOTED


def not_asserted(claim: Claim) -> Refusal | None:
    if not _mostly(claim, "supposed"):
        return None
    hedged = any(word.key in _TENTATIVE_KEYS or word.mood == "supposed" for word in claim.words)
    return None if hedged else Refusal.NOT_ASSERTED


def _mostly(claim: Claim, mood: Mood) -> bool:
    found = claim.echoes.items()
    only = sum(word.weight for word, echoes in found if all(e.mood == mood for e in echoes))
    return only > _MOSTLY * sum(word.weight for word in claim.echoes)


def is_about_the_speaker(claim: Claim) -> bool:
    """Whether the source says it of "I" or "my"."""
    doers = _doers(claim)
    return bool(doers) and all(w.role in _SINGULAR and w.mood != "borrowed" for w in doers)


def attribution(claim: Claim) -> Refusal | None:
    if is_about_the_speaker(claim) and not claim.names(claim.speaker):
        if claim.speaker and not claim.speaker.name:
            return Refusal.NAMELESS_SUBJECT
        return (
            Refusal.SUBJECT_NOT_NAMED
            if claim.speaker and not claim.people
            else Refusal.WRONG_SUBJECT
        )
    if not claim.people:
        return None
    first = claim.people[0].peer
    holds = _holds_of_speaker(claim) if first == claim.speaker else _holds_of(claim, first)
    return None if holds else Refusal.WRONG_SUBJECT


def _holds_of_speaker(claim: Claim) -> bool:
    """Not if "my sister lives in Porto" has become "Orla lives in Porto"."""
    stated = {word.key for word in claim.words}

    def is_somebody_else(doer: Word) -> bool:
        named = doer.capital and doer.role is Role.CONTENT and _takes_third_person(claim, doer)
        if doer.text in ("he", "she"):
            return not stated & PEOPLE and not any(word.capital for word in claim.content)
        return (named or doer.text in PEOPLE) and doer.key not in stated

    doers = _doers(claim)
    return not doers or not all(map(is_somebody_else, doers))


def _takes_third_person(claim: Claim, doer: Word) -> bool:
    """A capital that opens a sentence shows a name only before a verb such as "lives" or "is"."""
    words = claim.source.words
    index = words.index(doer)
    opens = index == 0 or words[index - 1].sentence != doer.sentence
    return not opens or words[index + 1].text.endswith("s")


def _holds_of(claim: Claim, peer: Peer) -> bool:
    """Another participant must be named, addressed or referred to where the claim is made."""
    source, clause = claim.source, claim.nearest_clause
    if not clause:
        return False
    named = [m.words[0] for m in mentions(source.turn.text, source.words, [peer])]
    if any(word in clause for word in named) or any(word.role is Role.YOU for word in clause):
        return True
    if any(word.role in FIRST_PERSON and word.mood != "borrowed" for word in clause):
        return claim.names(claim.speaker) and bool(named)
    sentence = [word for word in source.words if word.sentence == clause[0].sentence]
    if any(word.mood == "borrowed" or word.text in _THIRD_PERSON for word in sentence):
        return bool(named or mentions("", source.lent, [peer]))
    return any(word in sentence and not _is_addressed(word, sentence) for word in named)


def _is_addressed(name: Word, sentence: list[Word]) -> bool:
    """As in "Thanks, Bram": the name is a clause of its own, and no "who" or "my" explains it."""
    after = [word for word in sentence if word.clause == name.clause + 1]
    alone = sum(word.clause == name.clause and word.weight > 0 for word in sentence) <= 2
    explained = bool(after) and (after[0].role is Role.MY or after[0].text in ("who", "our"))
    return alone and not explained


def _doers(claim: Claim) -> list[Word]:
    """What stands before each echo of the statement's first word: in English, who does it."""
    head = claim.content[0] if claim.content else None
    if head is None or head.capital and head.start or head not in claim.echoes:
        return []
    words, doers = claim.source.words, []
    for echo in claim.echoes[head]:
        if echo not in claim.source.focus:
            continue
        index = words.index(echo) - 1
        while index >= 0 and (words[index].text in _BETWEEN or words[index].role in NEGATORS):
            index -= 1
        if index < 0 or words[index].clause != echo.clause:
            return []
        if echo.language is not ENGLISH and words[index].role not in FIRST_PERSON:
            return []
        doers.append(words[index])
    return doers

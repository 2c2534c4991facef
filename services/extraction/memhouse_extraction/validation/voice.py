"""Checks that the source says this of the person whom the statement names."""

from memhouse_extraction.validation.claim import Claim, alike
from memhouse_extraction.validation.languages.english import ATTITUDES, AUXILIARIES, ENGLISH
from memhouse_extraction.validation.languages.language import FIRST_PERSON, NEGATORS, Role, listed
from memhouse_extraction.validation.mentions import mentions
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word, english_keys, preceding
from memhouse_extraction.window import Peer

_ATTITUDE_KEYS = english_keys(ATTITUDES)
_BETWEEN = AUXILIARIES | listed("a an also just really still always often now recently already")
_SINGULAR = (Role.ME, Role.MY)
_REFERS_BACK = listed("his her him they their er sie il")


def is_about_the_speaker(claim: Claim) -> bool:
    """Whether the source says it of "I" or "my"."""
    doers = _doers(claim)
    # In a document, "Can I bring a guest?" is the reader's question.
    others = ("borrowed", "supposed") if claim.is_from_a_document else ("borrowed",)
    return bool(doers) and all(w.role in _SINGULAR and w.mood not in others for w in doers)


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
    verb = next((word for word in claim.predicate if word.weight), None)
    if verb is None:
        return True
    if verb.key in _ATTITUDE_KEYS and verb not in claim.echoes:
        return True
    echoes = claim.echoes.get(verb, ())
    if echoes and all(_follows_pronoun(e, claim) or _is_anothers(e, claim) for e in echoes):
        return False
    foreign = sum(
        word.weight
        for word, found in claim.echoes.items()
        if all(_tells_of_another(echo, claim) for echo in found)
    )
    return not foreign or 2 * foreign < sum(word.weight for word in claim.echoes)


def _follows_pronoun(echo: Word, claim: Claim) -> bool:
    """Whether "she" or "you" does what the statement has the speaker do."""
    doer = echo.doer
    if doer is None or not (doer.is_third_person or doer.role is Role.YOU):
        return False
    if doer.role is Role.YOU and len(claim.people) > 1:
        return False
    between = claim.source.words[doer.position + 1 : echo.position]
    skipped = sum(word.weight for word in between)
    # "It is a fine old film. You should see it" speaks from experience.
    if doer.role is Role.YOU and _is_shared(echo, between, claim):
        return False
    if skipped > (doer.role is not Role.YOU) or any(w.role in FIRST_PERSON for w in between):
        return False
    # "He is a beagle" does say that Orla has one.
    owns = claim.predicate[0].text == "has" and all(word.text != "has" for word in between)
    return doer.role is Role.YOU or not owns


def _is_shared(echo: Word, between: list[Word], claim: Claim) -> bool:
    """Whether a question or advice only lends a word to what the speaker tells elsewhere."""
    if echo.mood != "supposed" and all(word.text != "should" for word in between):
        return False
    own = sum(
        word.weight
        for word, found in claim.echoes.items()
        if any(e.sentence != echo.sentence and e.mood == "asserted" for e in found)
    )
    return 2 * own > sum(word.weight for word in claim.content)


def _is_anothers(echo: Word, claim: Claim) -> bool:
    """As the van is in "I drive my dad's van"."""
    return any(
        owner.is_person
        and claim.source.turn.text.endswith(("'s", "’s"), 0, owner.end)
        and not any(alike(owner, word) for word in claim.words)
        for owner in preceding(echo, claim.source.words, 1)
    )


def _tells_of_another(echo: Word, claim: Claim) -> bool:
    """Whether its clause is about a relative or a named person whom the statement leaves out."""
    doer, words = echo.doer, claim.source.words
    if doer is None or not doer.weight:
        return False
    rest = [w for w in words[doer.position + 1 : doer.position + 20] if w.clause <= echo.clause]
    if any(word.role in FIRST_PERSON for word in rest):
        return False
    # "My manager is Chen" gives a name, unless the statement only repeats it: "is Catholic".
    naming = rest[:1] and rest[0].text == "is" and not claim.content[0].capital
    called = [doer, *(w for w in rest[: 2 if naming else 1] if w.capital and w.language is ENGLISH)]
    if doer.language is not ENGLISH and any(word.is_person for word in claim.words):
        return False
    return not any(alike(name, word) for name in called for word in claim.words)


def _holds_of(claim: Claim, peer: Peer) -> bool:
    """Another participant must be named, addressed or referred to where the claim is made."""
    source, clause = claim.source, claim.nearest_clause
    if not clause:
        return False
    named = [m.words[0] for m in mentions(source.turn.text, source.words, [peer])]
    if not set(named).isdisjoint(clause) or any(word.role is Role.YOU for word in clause):
        return True
    if claim.is_from_a_document and any(_labels(name, claim) for name in named):
        return True
    if any(word.role in FIRST_PERSON and word.mood != "borrowed" for word in clause):
        return claim.names(claim.speaker) and bool(named)
    sentence = [word for word in source.words if word.sentence == clause[0].sentence]
    if any(word.mood == "borrowed" or _refers_back(word) for word in sentence):
        return bool(named or mentions("", source.lent, [peer]))
    return any(
        word.sentence == clause[0].sentence and not _is_addressed(word, sentence) for word in named
    )


def _labels(name: Word, claim: Claim) -> bool:
    """Whether a name is in a row or a "Warden: Bram" line, of which the statement takes more."""
    line = [word for word in claim.source.words if word.sentence == name.sentence]
    text = claim.source.turn.text[line[0].start : line[-1].end]
    return ("|" in text or text.count(":") == 1) and not claim.used.isdisjoint(line)


def _refers_back(word: Word) -> bool:
    return word.is_third_person or (word.text in _REFERS_BACK and not word.weight)


def _is_addressed(name: Word, sentence: list[Word]) -> bool:
    """As in "Thanks, Bram": the name is a clause of its own, and no "who" or "my" explains it."""
    after = [word for word in sentence if word.clause == name.clause + 1]
    alone = sum(word.clause == name.clause and word.weight > 0 for word in sentence) <= 2
    explained = bool(after) and (after[0].role is Role.MY or after[0].text in ("who", "our"))
    return alone and not explained


def _doers(claim: Claim) -> list[Word]:
    """What stands before each echo of the first word that has one: in English, who does it."""
    head = next(iter(claim.echoes), None)
    if head is None or (head.capital and head.start):
        return []
    words, doers = claim.source.words, []
    for echo in claim.echoes[head]:
        if echo not in claim.source.focus:
            continue
        index = echo.position - 1
        while index >= 0 and (words[index].text in _BETWEEN or words[index].role in NEGATORS):
            index -= 1
        if index < 0 or words[index].clause != echo.clause:
            return []
        if echo.language is not ENGLISH and words[index].role not in FIRST_PERSON:
            return []
        doers.append(words[index])
    return doers

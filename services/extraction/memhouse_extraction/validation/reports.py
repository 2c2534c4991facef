"""Takes the claim out of "Orla mentioned that…", which would otherwise cost a repair."""

import regex

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.english import AUXILIARIES
from memhouse_extraction.validation.languages.language import Role, listed
from memhouse_extraction.validation.words import Word

# "Said" and "told" are left out: a model that writes them is transcribing, and must be corrected.
_FRAME = regex.compile(
    r" (?:also )?(?:mention(?:s|ed)|(?:note|state)[sd]|(?:explain|remark|comment)(?:s|ed))"
    r"(?P<that> that)? (?P<opening>[A-Za-z]+)(?P<rest> .+)"
)
_SECOND_CLAUSE = regex.compile(r"(?<=\b(?:and|but)) that(?= (?:s?he|his|her)\b)")
_SECOND_GERUND = regex.compile(r"\b(?:and|but|or) (?:\w+ )?\w+ing\b")
_FINITE = listed("is are was were has have had will can")
_LONGEST_SUBJECT = 3  # words
_BE_AND_HAVE = {
    "being": regex.compile(r"(?i)\bI(?:(?P<is> am|['’]m)|(?P<was> was))\b(?! \w+ing\b)"),
    "having": regex.compile(r"(?i)\bI(?:(?P<has> have|['’]ve got)|(?P<had> had))\b"),
}
_PROGRESSIVE = regex.compile(r"(?i)(?<=\bI(?:(?P<is> am|['’]m)|(?P<was> was)) )")
_ARTICLES = listed("a an the")
_IRREGULAR_PAST = listed(
    """went got made took ran bought taught found met saw gave wrote ate spoke drove won lost left
    kept held built brought sold sent spent paid sang swam flew grew chose broke became felt"""
)
_TENSELESS = listed("read put quit hurt cut hit set let beat")


def reported_claim(claim: Claim) -> str | None:
    """The statement without its report of speaking, if English grammar allows that safely."""
    if not claim.people or claim.people[0].peer != claim.speaker:
        return None
    reporter = claim.people[0].words
    frame = _FRAME.fullmatch(claim.text, reporter[-1].end)
    if reporter[0].start or not frame:
        return None
    name, rest = claim.text[: frame.start()], _SECOND_CLAUSE.sub("", frame["rest"])
    opening = next(word for word in claim.words if word.end > frame.start("opening"))
    if opening.text in ("he", "she"):
        return name + rest
    if not frame["that"] and not _opens_a_clause(opening, claim):
        verb = None if _SECOND_GERUND.search(rest) else _finite(opening, claim)
        return f"{name} {verb}{rest}" if verb else None
    if opening.text in ("his", "her"):
        return f"{name}'s{rest}"
    # A claim about another participant would be filed under the reporter.
    if len(claim.people) == 1 and (opening.weight or opening.text in _ARTICLES):
        return f"According to {name}, {frame['opening']}{rest}"
    return None


def _opens_a_clause(opening: Word, claim: Claim) -> bool:
    """True of "mentioned her van is red", and not of "mentioned her van that is red"."""
    for word in claim.words[opening.position + 1 :][:_LONGEST_SUBJECT]:
        if not word.weight:
            return word.text in _FINITE and word.clause == opening.clause
    return False


def _finite(gerund: Word, claim: Claim) -> str | None:
    """ "Moving" as "moved" or "moves", in the tense that follows the speaker's own "I"."""
    if not gerund.text.endswith("ing"):
        return None
    if forms := _BE_AND_HAVE.get(gerund.text):
        clause = claim.nearest_clause
        said = claim.source.turn.text[clause[0].start : clause[-1].end] if clause else ""
        match = forms.search(said)
        return match.lastgroup if match else None
    stem, source = gerund.text.removesuffix("ing"), claim.source
    for echo in claim.echoes.get(gerund, ()):
        if echo.text == gerund.text and (tense := _PROGRESSIVE.match(source.turn.text, echo.start)):
            return f"{tense.lastgroup} {gerund.text}" if echo in source.focus else None
        if echo.key != gerund.key or not _follows_i(echo, claim):
            continue
        if echo.text in (stem, f"{stem}e", stem[:-1]):
            return None if echo.text in _TENSELESS else _third_person(echo.text)
        if echo.text.endswith("ed") or echo.text in _IRREGULAR_PAST:
            return echo.text
    return None


def _follows_i(verb: Word, claim: Claim) -> bool:
    doer = verb.doer
    if verb not in claim.source.focus or doer is None or doer.text != "i":
        return False
    between = claim.source.words[doer.position + 1 : verb.position]
    adverbs = all(w.role is Role.FUNCTION and w.text not in (*AUXILIARIES, "to") for w in between)
    contracted = doer.end - doer.start > 1  # I'd, I'll
    return doer.position < verb.position and adverbs and not contracted


def _third_person(verb: str) -> str:
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else f"{verb}s"

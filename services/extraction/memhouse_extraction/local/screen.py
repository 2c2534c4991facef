"""Cheap tests that spare the parser the sentences that could not yield a fact."""

import re
from itertools import product

from memhouse_extraction.local.lexicon import DECREES, SURROUNDINGS
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.validation.words import listed

WORD = re.compile(r"[^\W_]+")
FIRST_PERSON = listed("i im ive my me we our us")
ENGLISH = FIRST_PERSON - {"i", "im", "me", "my", "we"} | listed(
    "the is are was were has have had of to and for with on at by from will must not every"
)
# Common in other Latin-script languages, and rare as lower-case words in English.
FOREIGN = listed(
    """ich und ist nicht ein eine einen der das mit habe bin wir mein meine auf für sind zu bei
    je suis est une les des et nous pas avec dans pour mon du au le la il sont
    el los las una es soy tengo que mi en y por para con muy de del eu sou não uma meu minha em
    com tenho sono ho di che gli della mio mia è ik het een niet mijn van heb zijn op wij
    jag och är inte har jeg og er ikke på att jest nie się mam jestem na z jsem bir
    ben saya dan yang olen ja ei"""
)
PREFIX = re.compile(r"\bde-(?=[a-z])")  # "de-stress" is not Spanish
CONDITIONS = listed("if unless whether either assuming supposing according allegedly")
SUPPOSING = listed("suppose pretend imagine")
MAKE_BELIEVE = re.compile(
    r"\bin (?:my|the|a|an|this|our) (?:\w+ )?(?:dreams?|nightmare|fantasy|scenario|world|novel)\b"
    r",? (?:i|we|my)\b|\bin theory\b|\bas (?:a joke|though)\b|\bfor (?:example|instance)\b"
    r"|^not (?:that|like)\b",
    re.IGNORECASE,
)
CODE = re.compile(r"\w\(\)|[{}]|==|=>|->|</|\w = |[\x00\ud800-\udfff]")
IDLE_OPENERS = listed(
    """it its that thats this these those here you your youre they what whats wtf how why who
    where which let lets thanks thank congrats congratulations glad sounds looks hope good
    sorry please can could would should do does did maybe perhaps"""
)
LATER_CLAIM = re.compile(r"(?i)(?:[,:]|\b(?:and|but|so|since|because|bc)) (?:i|im|my|we|our)\b")
NOT_IDLE = {("these", "days"), *product(["this"], SURROUNDINGS), *product(["they"], DECREES)}


def worth_parsing(sentence: Sentence) -> bool:
    words = WORD.findall(re.sub(r"n['’]t", "nt", sentence.text.lower()))
    if not words or not (len(words) == 1 or is_english_prose(sentence.text)):
        return False
    # After an idle opening, only a later clause can still make a claim.
    return not _opens_idly(words) or LATER_CLAIM.search(sentence.text) is not None


def may_be_asserted(clause: Sentence) -> bool:
    words = WORD.findall(f"{clause.supplied} {clause.text}".lower())
    if not words or _opens_idly(words):
        return False
    return (CONDITIONS | SUPPOSING).isdisjoint(words) and not MAKE_BELIEVE.search(clause.text)


def _opens_idly(words: list[str]) -> bool:
    return words[0] in IDLE_OPENERS and tuple(words[:2]) not in NOT_IDLE


def is_english_prose(text: str) -> bool:
    """Whether it has two words or more, and is neither code nor another language."""
    prose = re.sub(r"`[^`]*`", "Code", text)
    written = WORD.findall(PREFIX.sub("", prose))
    words = [word.lower() for word in written]
    return len(words) > 1 and _may_be_english(written, words) and not CODE.search(prose)


def _may_be_english(written: list[str], words: list[str]) -> bool:
    """Names may be in any language, so capitalised words inside the sentence do not count."""
    plain = [words[0], *(word for word in written[1:] if not word[0].isupper())]
    foreign = sum(word in FOREIGN or not word.isascii() for word in plain)
    english = sum(word in ENGLISH for word in words)
    english += written[0] in ("I", "My", "We") and words[1] not in FOREIGN
    return foreign == 0 or english >= foreign + (foreign > 1)

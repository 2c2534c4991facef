"""Strips the greetings, lead-ins and trailing questions that surround a claim in chat."""

import re

from memhouse_extraction.local.mending import dropped_subject
from memhouse_extraction.local.sentences import Sentence

LEAD_IN = re.compile(
    r"""
    (?: (?:hey|hi|hello|thanks|thank\ you|wow|yeah|yes|yep|yup|oh|ok|okay|well|congrats|agreed)
        (?:,?\ (?-i:[A-Z][a-z]+)(?=[,!:]))?
      | and | but | so | also | plus | btw | fyi | ps | update | note | anyway
      | (?:reminder|decision|correction|context|important|fun\ fact)(?=:)
      | by\ the\ way | as\ for\ me | for\ me(?=,) | guess\ what | in\ the\ meantime | in\ fact
      | for\ (?:the\ record|context|reference) | just\ so\ you\ know | heads[\ -]up | of\ course
      | (?:good|great|big|bad)\ news | besides\ that | to\ be\ (?:honest|clear) | tbh | turns\ out
      | since\ (?:we|our|the)\ (?:last\ )?(?:spoke|talked|chat(?:ted)?|talk)(?:\ last)?
      | (?:please\ )?(?:remember|note|keep\ in\ mind|do(?:n['’]t|\ not)\ forget)
        (?:\ that|(?=[,:]|\ (?:i|my|we|our)\b))
      | (?:i(?:['’]m|\ am)?\ )?(?:just\ |so\ )?(?:wanted|want|excited|happy|have|had)\ to
        \ (?:let\ you\ know|tell\ y(?:ou|a)|say|share|mention|announce)
        (?:\ that|(?=[,:]|\ (?:i|my|we)\b))
      | speaking\ of\ (?:which|that) | for\ me(?=\ i\b) | i\ gotta\ say
      | (?:that|this)(?:['’]s|\ is)\ why
    )(?:[,:!.]+\s*|\s+)
    """,
    re.VERBOSE | re.IGNORECASE,
)
QUESTION = re.compile(
    r",\s+(?:so |and |but )?(?:(?:can|could|would|do|did|have|are|will) you|what|how|any|which"
    r"|(?:can|should) (?:i|we)|(?:is|are) there)\b",
    re.IGNORECASE,
)
# A comment tacked on with a comma misleads the parser, and could not stand alone anyway.
REMARK = re.compile(
    r", (?:and |but )?(?:it|that)(?:['’]s| is| was| has| made| felt)\b"
    r"(?!.*\b(?:joke|lie|dream|true)\b)"
    r"|(?:, maybe you|, so no|, it \w+s| and it(?:['’]s been| was))\b"
    r"(?!.*\b(?:joke|lie|dream|true|I|my|we|our)\b)"
    r"|,? which (?:is|was|has been) (?:\w+ )?(?:exciting|great|awesome|cool|amazing|nice|fun)$"
)
SIGN_OFF = re.compile(
    r"(?:,? (?:lol|lmao|(?:ha){2,}|hehe|btw|fyi|tbh|tho|by the way|thanks|thx))+$", re.IGNORECASE
)
REQUEST = re.compile(r"(?:please|pls) (?!note|remember)[^,]+, (?=(?:i|my|we|our)\b)", re.IGNORECASE)
DECLARES = re.compile(r"(?:i|my|we|our)\b", re.IGNORECASE)


def unframed(sentence: Sentence) -> Sentence | None:
    """None for a question, unless it opens with a claim: "I'm vegan, what can I cook?"."""
    start, end = 0, len(sentence.text)
    while lead := LEAD_IN.match(sentence.text, start) or REQUEST.match(sentence.text, start):
        start = lead.end()
    if sentence.asks:
        question = QUESTION.search(sentence.text, start)
        if not (question and DECLARES.match(sentence.text, start)):
            return None
        end = question.start()
    elif _is_personal(sentence.text[start:]) and (remark := REMARK.search(sentence.text, start)):
        end = remark.start()
    if sign_off := SIGN_OFF.search(sentence.text, start, end):
        end = sign_off.start()
    return Sentence(sentence.start + start, sentence.text[start:end])


def _is_personal(text: str) -> bool:
    return bool(DECLARES.match(text) or dropped_subject(text))

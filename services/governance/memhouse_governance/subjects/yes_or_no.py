"""Reads a plain yes or no from a person's turn. Anything else is no answer."""

import re
from dataclasses import dataclass

MAX_REPLY_CHARS = 500


def _any_of(phrases: str) -> str:
    listed = (phrase.strip() for phrase in phrases.split(","))
    return "|".join(re.escape(phrase) for phrase in sorted(listed, key=len, reverse=True))


_YES = _any_of("""
    yes, yeah, yep, yup, correct, true, indeed, exactly, absolutely, confirmed, still true,
    that's right, that is right, that's correct, that is correct, that's true, that is true,
    that's still true, it is, ja, jawohl, stimmt, genau, richtig, klopt, oui, exact, c'est vrai,
    sí, si, sì, correcto, cierto, esatto, sim, tak, ano, evet, kyllä, да, верно, так, ναι, نعم,
    כן, हाँ, はい, そうです, 是的, 是, 对, 對, 没错, 네, 예, 맞아요
""")
_NO = _any_of("""
    no, nope, nah, wrong, false, incorrect, never, not true, not anymore, not any more, no longer,
    that's wrong, that is wrong, that's not true, that is not true, that's not right,
    that's incorrect, nein, falsch, nicht mehr, stimmt nicht, nee, nej, nei, non, faux, falso,
    ya no, não, nie, ne, hayır, ei, нет, ні, неверно, όχι, لا, לא, नहीं, いいえ, 違います, 不是,
    不对, 不對, 아니요, 아니
""")
# "No idea" and "yes if" are no answers, so the word has to stand alone or before a pronoun.
OPENING = re.compile(
    rf"\W*(?:(?:oh|well|um|hmm|actually)\W+)?(?:(?P<yes>{_YES})|(?P<no>{_NO}))"
    r"(?=\s*(?:$|[^\w\s'])|\s+(?:i|it|that|still|not|never|thanks)\b)",
    re.IGNORECASE,
)
DOUBT = re.compile(
    r"[?？¿]|\b(?:maybe|perhaps|probably|guess|think|know|idea|sure|kidding|if|vielleicht|weiß"
    r"|peut-être|sais|quizás?|sé|sei|forse|talvez|może|может|знаю)\b|知道|たぶん",
    re.IGNORECASE,
)
TAKES_YES_BACK = re.compile(
    r"n't\b|\b(?:no|not|never|but|though|except|until|used to|was|aber|nicht|nein|mais|pas|non|pero"
    r"|mas|não|ma|maar|niet|ale|nie|но|не|нет)\b|但|不|ません|でも|ない|지만",
    re.IGNORECASE,
)
TAKES_NO_BACK = re.compile(
    r"\b(?:yes|(?<!not )(?<!n't )(?<!longer )(?:right|correct|true)|problem|worries)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Reply:
    """A yes or a no, and where in the turn it stands."""

    confirms: bool
    span: tuple[int, int]


def parse_reply(turn: str) -> Reply | None:
    if len(turn) > MAX_REPLY_CHARS:
        return None
    turn = turn.replace("’", "'")
    if not (opening := OPENING.match(turn)):
        return None
    confirms, rest = bool(opening["yes"]), turn[opening.end() :]
    if DOUBT.search(rest) or (TAKES_YES_BACK if confirms else TAKES_NO_BACK).search(rest):
        return None
    return Reply(confirms, opening.span("yes" if confirms else "no"))

"""Finds the words of the previous turn that a reply takes up, as "Porto." takes up "Where?"."""

from dataclasses import dataclass, field

import regex

from memhouse_extraction.validation.clauses import asks, clauses, read, sentences
from memhouse_extraction.validation.languages import Languages
from memhouse_extraction.validation.languages.language import FIRST_PERSON, listed
from memhouse_extraction.validation.moods import question_opening
from memhouse_extraction.validation.words import Word
from memhouse_extraction.window import Turn

_YES = regex.compile(
    r"(?i)\W{0,4}(?:(?:yes|yeah|yep|yup|correct|absolutely|of course|that['’]s right|i do|i did"
    r"|i am|i have|ja|sí|sì|sim|oui|tak|да|evet|نعم|हाँ|네)\b|はい|是的|对|ใช่)"
)
_NO = regex.compile(
    r"(?i)\W{0,4}(?:(?:no|nope|nah|never|not really|not any ?more|not yet|none"
    r"|(?:sadly|afraid|unfortunately) not|nein|nee|non|não|nie|нет|hayır|لا|नहीं|아니요)"
    r"(?: ?[,.!]|$)|i (?:don['’]t|do not|am not|haven['’]t)(?:[,.!]|$)|いいえ|不是)"
)
_LIKEWISE = regex.compile(
    r"(?i)\W{0,4}(?:me (?:too|neither)|same here|(?:so|neither) (?:do|am|have|did) i|ich auch"
    r"|yo también|moi aussi|я тоже|我也是|私も)\W*$"
)
_OPEN = regex.compile(
    r"(?i)\b(?:what|where|when|which|who|how|why|где|как|кем|сколько|أين|कहाँ)\b"
    r"|^any\b|[何哪]|どこ|什么|多少|어디|무엇"
)
# "Was it fun?" is no open question in English.
_OPEN_ELSEWHERE = regex.compile(
    r"(?i)\b(?:wo|was|wie|wann|welche\w?|dónde|qué|cuál|cuánt\w+|cómo|où|quel|quelle|combien|dove"
    r"|onde|qual|waar|nerede)\b"
)
_REQUEST = regex.compile(r"(?i)(?:please )?(?:tell me|let me know|give me) your\b")
_ACKNOWLEDGEMENTS = listed("ok okay cheers sure cool fine hmm bye please")
_CHOICES = listed("or oder ou или")
_FRAMES = listed("since as because given")  # what follows is the asker's own belief


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a reply answers. Its words are denied if the answer is no."""

    words: list[Word] = field(default_factory=list)
    text: str = ""
    is_open: bool = False  # a "what" or a "where": the reply itself must hold the answer


def answered(
    previous: Turn, reply: str, said: list[Word], languages: Languages, reach: int
) -> Prompt:
    """The part of `previous` that the words `said` of the text `reply` answer or agree with."""
    if previous.role not in ("user", "assistant") or not said:
        return Prompt()
    text = previous.text
    spoken = list(sentences(read(text, languages, max(0, len(text) - reach))))
    if spoken and previous.role == "user" and _LIKEWISE.match(reply, said[0].start, said[-1].end):
        own = [word for word in spoken[-1] if spoken[-1][0].role in FIRST_PERSON]
        return Prompt(own)
    asked = next((s for s in reversed(spoken) if _is_question(s, text)), None)
    if asked is None:
        return Prompt()
    asked = _without_frame(asked)
    wording = text[asked[0].start : asked[-1].end]
    options = _options(asked)
    opener = _OPEN.search(wording) or (not asked[0].english and _OPEN_ELSEWHERE.search(wording))
    if options or opener or _REQUEST.match(wording):
        fills = any(word.weight == 1 and word.text not in _ACKNOWLEDGEMENTS for word in said)
        if fills and not _NO.fullmatch(reply, said[0].start, said[-1].end):
            return Prompt([word for word in asked if word not in options], wording, is_open=True)
    denied = bool(_NO.match(reply, said[0].start))
    if options or not (denied or _YES.match(reply, said[0].start)):
        return Prompt()
    for word in asked:
        word.negated = denied
    return Prompt(asked, wording, is_open=not denied and bool(opener and not opener.start()))


def _is_question(sentence: list[Word], text: str) -> bool:
    return asks(text, sentence[-1]) or bool(_REQUEST.match(text, sentence[0].start))


def _without_frame(question: list[Word]) -> list[Word]:
    """A yes to "Since you love jazz, shall I book?" does not say that I love jazz."""
    parts = list(clauses(question))
    kept = [part for part in parts[question_opening(parts) or 0 :] if part[0].text not in _FRAMES]
    return [word for part in kept for word in part] or question


def _options(question: list[Word]) -> list[Word]:
    """The words on each side of an "or": only the reply can say which one holds."""
    options = []
    for index, word in enumerate(question):
        if word.text in _CHOICES:
            options += [w for w in question[:index] if w.weight][-1:]
            options += [w for w in question[index:] if w.weight][:1]
    return options

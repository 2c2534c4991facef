"""Finds the words that a speaker passes on from somebody else."""

from collections.abc import Iterator

import regex

from memhouse_extraction.validation.languages.language import FIRST_PERSON
from memhouse_extraction.validation.words import Word

# No body may hold its own opening mark, so an unclosed one is scanned once.
_QUOTE = regex.compile(
    r'"[^"]++"|“[^“”]++”|„[^„“”]++[“”]|«[^«»]++»|»[^«»]++«|「[^「」]++」|『[^『』]++』'
    r"|(?<!\w)['‘](?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w))++['’]"
)
_BLOCKQUOTE = regex.compile(r"(?m)^[ \t]{0,8}>.*")
_FORWARD = regex.compile(
    r"(?im)^[-\s]{0,20}?(?:(?:begin )?forwarded (?:message|from)|original message|fwd?:"
    r"|weitergeleitete nachricht|mensaje reenviado|message transféré|пересланное сообщение"
    r"|from: .{1,200}\n(?:sent|date|to|subject):|on .{5,200} wrote:\s{0,4}$(?!\s{0,4}>))"
)
_SAYS = (
    r"(?:said|says|wrote|writes|texted|replied|reads|told \w{1,20}|sent (?:me )?this|forwarded"
    r"|forwarding|(?:message|email|note|text|letter|this) from(?: \w{1,20}){1,3}|schrieb|schreibt"
    r"|sagte|dijo|escribió|a dit|a écrit|сказала?|написала?)"
)
_REPORT = regex.compile(rf"(?i)\b{_SAYS}(?: \w{{1,20}}){{0,3}} ?:\s{{0,4}}(?![\s\"“„«'‘>])(.+)")
_INTRODUCED = regex.compile(rf"(?i)(?<=\b{_SAYS}[,:]? )")
_OWN_WORDS = regex.compile(
    r"(?i)(?<=\bI (?:\w{1,20} )?(?:said|say|wrote|told|replied)[^.!?\n]{0,30})"
)


def quoted_ranges(text: str, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Whatever stands in quotation marks that open before `end`, titles included."""
    for match in _QUOTE.finditer(text):
        if end is not None and match.start() >= end:
            return
        yield match.span()


def mark_borrowed(words: list[Word], text: str) -> None:
    """Marks quoted speech, reported speech, block quotes and all that follows a forward's header."""
    if not words:
        return
    for start, end, needs_voice in _passages(text, words[-1].end):
        if end <= words[0].start:
            continue
        inside = [word for word in words if start <= word.start < end]
        # A title or a scare quote is the speaker's own wording.
        if needs_voice and not any(word.role in FIRST_PERSON for word in inside):
            continue
        for word in inside:
            word.mood = "borrowed"


def _passages(text: str, limit: int) -> Iterator[tuple[int, int, bool]]:
    for start, end in quoted_ranges(text, limit):
        if not _OWN_WORDS.match(text, start):
            yield start, end, not _INTRODUCED.match(text, start)
    if ">" in text:
        yield from ((*line.span(), False) for line in _BLOCKQUOTE.finditer(text, 0, limit))
    if ":" in text:
        for report in _REPORT.finditer(text, 0, limit):
            if not _OWN_WORDS.match(text, report.start(1)):
                yield *report.span(1), False
    if header := _FORWARD.search(text, 0, limit):
        yield header.end(), len(text), False

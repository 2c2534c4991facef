"""Marks the words of a source that are only asked, supposed or intended."""

from memhouse_extraction.validation.clauses import asks, clauses, sentences
from memhouse_extraction.validation.languages.english import AUXILIARIES, QUESTION_WORDS
from memhouse_extraction.validation.languages.language import FIRST_PERSON, Role, listed
from memhouse_extraction.validation.words import Mood, Word

_OPEN_A_QUESTION = AUXILIARIES | QUESTION_WORDS
_DOUBTS = listed("might maybe perhaps thinks assumes assumed vielleicht quizás quizá возможно")
_INTENDS = listed("wanna gonna considering")
_INTENDS_TO = listed("want wish hope hoping plan planning intend aim aiming")
# "Going to" also leads to places, so it shows an intention only before a known verb.
_VERBS = listed("be get start buy sell move try make take learn quit run visit join open adopt")
_PAIRS: dict[tuple[str, str], Mood] = {
    ("let", "say"): "supposed",
    ("i", "may"): "supposed",
    ("thinking", "about"): "intended",
    ("thinking", "of"): "intended",
    ("dream", "of"): "intended",
}


def mark_moods(words: list[Word], text: str) -> None:
    for sentence in sentences(words):
        parts = list(clauses(sentence))
        for part in parts:
            _mark_hedged(part, text)
        if any(part[0].role is Role.CONDITION for part in parts) and not _is_a_request(sentence):
            _mark_conditional(parts, text)
        if asks(text, sentence[-1]):
            # "Ana lives in Porto, right?" states its first clause.
            opening = question_opening(parts)
            for part in parts[-1 if opening is None else opening :]:
                _mark_asked(part)


def question_opening(parts: list[list[Word]]) -> int | None:
    """Which clause starts to ask, in a language that shows it by its first word."""
    return next((n for n, part in enumerate(parts) if part[0].english in _OPEN_A_QUESTION), None)


def _mark_hedged(clause: list[Word], text: str) -> None:
    mood: Mood | None = None
    for index, word in enumerate(clause):
        if mood:
            word.mood = mood
        if word.text in _DOUBTS:
            mood = "supposed"
        elif not mood and index:
            mood = "intended" if _intends(clause, index, text) else None
            mood = mood or _PAIRS.get((clause[index - 1].text, word.text))


def _intends(clause: list[Word], index: int, text: str) -> bool:
    """Whether the words after this one are a wish or a plan."""
    if clause[index].text != "to":
        return clause[index].text in _INTENDS
    verb = clause[index - 1]
    if verb.text == "going":
        return any(word.text in _VERBS for word in clause[index + 1 : index + 2])
    would_like = verb.key == "like" and index > 1 and _is_would(clause[index - 2], text)
    return would_like or verb.text in _INTENDS_TO


def _is_a_request(sentence: list[Word]) -> bool:
    wording = " ".join(word.english for word in sentence)
    return "prefer if you" in wording or "prefer it if you" in wording


def _mark_conditional(parts: list[list[Word]], text: str) -> None:
    for part in parts:
        would = any(_is_would(word, text) for word in part)
        if would or part[0].role is Role.CONDITION:
            for word in part:
                word.mood = "supposed"


def _is_would(word: Word, text: str) -> bool:
    return text.endswith(("would", "'d", "’d"), word.start, word.end)


def _mark_asked(clause: list[Word]) -> None:
    """A question takes some things for granted: "a vet for my dog", "did you know I moved"."""
    previous = ""
    for word in clause:
        if word.role in FIRST_PERSON and (word.role is Role.MY or previous not in AUXILIARIES):
            return
        word.mood = "supposed"
        previous = word.text

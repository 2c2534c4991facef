"""Marks each word of a source with the person whom its clause tells of, where that is plain."""

from memhouse_extraction.validation.clauses import clauses, sentences
from memhouse_extraction.validation.languages.english import AUXILIARIES, ENGLISH
from memhouse_extraction.validation.languages.language import FIRST_PERSON, Role, listed
from memhouse_extraction.validation.words import Word

_ALWAYS_SUBJECTS = listed("i im ive we he she")
_CARRY_ON = listed("and but who und y et и")
_SLURRED = listed("wanna gonna gotta")
_NEW_SUBJECTS = listed("the a an it this that there they his her their")


def mark_doers(words: list[Word]) -> None:
    for sentence in sentences(words):
        doer = None
        previous: list[Word] = []
        for clause in clauses(sentence):
            # "Me and my wife moved" tells of the speaker too.
            joint = bool(previous) and previous[-1].role is Role.ME and len(previous) == 1
            if not joint:
                doer = _subject(clause) or (doer if _carries_on(clause) else None)
            for word in clause:
                if word.english in _ALWAYS_SUBJECTS:
                    doer = word
                word.doer = doer
            previous = clause


def _subject(clause: list[Word]) -> Word | None:
    for index, word in enumerate(clause[:4]):
        following = clause[index + 1] if index + 1 < len(clause) else None
        # In Chinese, "I sister" is "my sister".
        if word.role is Role.MY or (following and following.is_person and not word.weight):
            continue
        if word.role in (*FIRST_PERSON, Role.YOU) or word.is_third_person:
            return word
        if following and (word.is_person or _is_name(word, following)):
            return word
        if word.weight and not (index and clause[index - 1].role is Role.MY):
            return None
    return None


def _is_name(word: Word, following: Word) -> bool:
    """A capital that opens a clause shows a name only before a verb such as "lives" or "is"."""
    if word.language is not ENGLISH or not word.capital or word.role is not Role.CONTENT:
        return False
    inflected = following.weight > 0 and following.text.endswith(("s", "ed"))
    acts = inflected or following.text in AUXILIARIES
    return acts and not word.text.endswith(("ing", "ed", "ly", "ts")) and word.text not in _SLURRED


def _carries_on(clause: list[Word]) -> bool:
    if clause[0].weight or clause[0].text not in _CARRY_ON or len(clause) < 2:
        return False
    return clause[1].english not in _NEW_SUBJECTS and clause[1].role is not Role.MY

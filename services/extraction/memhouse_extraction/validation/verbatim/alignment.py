"""Matches a statement with its source word by word. Only person, agreement and dates may differ."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from memhouse_dates import DatePhrase, find_dates
from memhouse_extraction.validation.mentions import name_forms
from memhouse_extraction.validation.verbatim.tokens import Token, tokens_of
from memhouse_extraction.validation.words import listed
from memhouse_extraction.window import Span, Turn

# What follows the speaker's name in place of each first-person word.
_SUFFIXES = {"i": "", "me": "", "my": "'s", "our": "'s", "we": "and others", "us": "and others"}
# A pronoun is allowed only once the name has been used.
_PRONOUNS = {
    **dict.fromkeys(("i", "me"), listed("he she they him her them")),
    **dict.fromkeys(("my", "our"), listed("his her their")),
    **dict.fromkeys(("myself", "ourselves"), listed("himself herself themself themselves")),
    **dict.fromkeys(("we", "us"), listed("they them")),
}
FIRST_PERSON = listed("i me my mine myself we us our ours ourselves")
ADVERBS = listed("also always never often sometimes just still even now already kinda no longer")
_AGREEING = {"am": ("is", "are"), "have": ("has",), "was": ("were",), "were": ("are",)}
_SAME_IN_THE_PAST = listed("quit read put hit cut set let hurt beat found were")
_BEFORE_A_DATE = listed("on in")

_State = tuple[int, int, bool]  # `i`, `j`, and whether the name has been used


class Alignment:
    """A statement's tokens beside a sentence's. `i` indexes the sentence, and `j` the statement."""

    def __init__(self, statement: str, turn: Turn, sentence: Span, *, cautious: bool) -> None:
        self.statement, self.turn, self.sentence = statement, turn, sentence
        self.cautious = cautious
        self.stated = tokens_of(statement.rstrip(".! "))
        self.said = tokens_of(turn.text, *sentence)
        name = turn.speaker.name if turn.speaker and not turn.speaker.is_agent else None
        self._names = [[token.text for token in tokens_of(form)] for form in name_forms(name or "")]

    def word(self, i: int) -> str:
        return self.said[i].text if 0 <= i < len(self.said) else ""

    def follow(self, first: int, j: int = 0) -> int | None:
        """Where the tokens end that, from `first` on, match the statement from `j` on."""
        pending, seen = [(first, j, j > 0)], set()
        while pending:
            i, j, is_named = state = pending.pop()
            if j < len(self.stated):
                if self.word(i) and state not in seen:
                    pending += self._steps(first, i, j, is_named=is_named)
                seen.add(state)
            elif i > first and not (self.is_clitic(i) and (self.cautious or self.word(i) != "'s")):
                return i
        return None

    def is_clitic(self, i: int) -> bool:
        """Whether a token is the second half of a contraction, where no clause starts or ends."""
        return 0 < i < len(self.said) and self.said[i].start == self.said[i - 1].start

    def after_name(self, j: int, suffix: str) -> Iterator[int]:
        """Where the statement goes on, if it has the speaker's name and this suffix at `j`."""
        for name in self._names:
            wanted = [*name, *suffix.split()]
            if [token.text for token in self.stated[j : j + len(wanted)]] == wanted:
                yield j + len(wanted)

    def _steps(self, first: int, i: int, j: int, *, is_named: bool) -> Iterator[_State]:
        word, stated = self.word(i), self.stated[j].text
        if word in FIRST_PERSON and self.turn.text[self.said[i].start : self.said[i].end] != "US":
            if word in _SUFFIXES:
                yield from ((i + 1, end, True) for end in self.after_name(j, _SUFFIXES[word]))
            is_shared = (word, stated) == ("our", "the") and not self.cautious
            if is_shared or (is_named and stated in _PRONOUNS.get(word, ())):
                yield i + 1, j + 1, is_named
            return
        if word == stated or self._agrees(first, i, stated) or self._writes_out(i, stated):
            yield i + 1, j + 1, is_named
        if (j or not self.cautious) and self._dates[1]:
            yield from ((*ends, is_named) for ends in self._after_same_date(i, j))

    def _agrees(self, first: int, i: int, stated: str) -> bool:
        """Whether the word is the verb of an "I", and the statement has its third person."""
        verb = self.word(i)
        if stated not in _AGREEING.get(verb, (f"{verb}s", f"{verb}es", f"{verb[:-1]}ies")):
            return False
        before = (token.text for token in reversed(self.said[first:i]))
        subject = next((w for w in before if not w.endswith("ly") and w not in ADVERBS), None)
        if self.cautious:  # after "and", "boat" may be a noun
            return subject == "i" and verb not in _SAME_IN_THE_PAST
        is_listed = self.turn.text.endswith(", ", 0, self.said[i].start)
        is_own = is_listed or subject in (None, "i", "and", "n", "but", "or")
        return i == first if verb == "were" else is_own  # "were moving" has lost its apostrophe

    def _writes_out(self, i: int, stated: str) -> bool:
        """ "My name's Jo" may become "is". In "my sister's ill" that could change the meaning."""
        word, following = self.word(i), self.word(i + 1)
        if word == "'d" and stated == "would":
            return following in ("like", "love", "rather", "prefer") or not self.cautious
        is_plain = following in ("a", "an", "been", "got") or self.word(i - 1) == "name"
        likely = "has" if following in ("been", "got") else "is"
        allowed = (likely,) if is_plain else () if self.cautious else ("is", "has")
        return word == "'s" and stated in allowed

    @cached_property
    def _dates(self) -> tuple[dict[int, tuple[DatePhrase, int]], ...]:
        """The sentence's date phrases, and the statement's."""
        stated = _dates_by_token(
            self.statement, (0, len(self.statement)), self.stated, self.turn.at
        )
        return stated and _dates_by_token(
            self.turn.text, self.sentence, self.said, self.turn.at
        ), stated

    def _after_same_date(self, i: int, j: int) -> Iterator[tuple[int, int]]:
        """The ends of a date phrase and of the calendar date that the statement has for it."""
        lead, (said_dates, stated_dates) = self.stated[j].text, self._dates
        i += self.word(i) in _BEFORE_A_DATE and lead in _BEFORE_A_DATE
        is_elapsed = i in said_dates and said_dates[i][0].form == "elapsed"
        j += is_elapsed or lead in _BEFORE_A_DATE
        if i not in said_dates or j not in stated_dates or (is_elapsed and lead != "since"):
            return
        (said, said_end), (stated, stated_end) = said_dates[i], stated_dates[j]
        is_same = (stated.start, stated.end) in said.readings[: 1 if self.cautious else None]
        if is_elapsed:  # what began three weeks ago has gone on since that month
            if stated.precision == "month" and said.precision != "year":
                is_same = stated.start <= said.start < stated.end
            perfect = self.said[:i] if self.cautious else self.stated[:j]
            is_same &= any(token.text in ("has", "have") for token in perfect)
        if is_same and stated.form == "absolute":
            yield said_end, stated_end
            if is_elapsed and self.word(said_end) == "now":
                yield said_end + 1, stated_end


def _dates_by_token(
    text: str, part: Span, tokens: list[Token], at: datetime
) -> dict[int, tuple[DatePhrase, int]]:
    """Each date phrase and the index after its last token, by the index of its first."""
    found = {}
    for phrase in find_dates(text[slice(*part)], at):
        start, end = (part[0] + edge for edge in phrase.span)
        if inside := [n for n, token in enumerate(tokens) if start <= token.start < end]:
            found[inside[0]] = phrase, inside[-1] + 1
    return found

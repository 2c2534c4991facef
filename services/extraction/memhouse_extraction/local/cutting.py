"""Cuts sentences into clauses that stand by themselves, and supplies the subjects that they drop.

Words that start no clause stay with the clause before them, so that no qualifier is lost.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from memhouse_extraction.local.clauses import Clause, main_clause
from memhouse_extraction.local.dropped_subjects import ADVERB, dropped_subject, self_description
from memhouse_extraction.local.lexicon import PEOPLE, PETS
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.pieces import FRONTED, Piece, pieces
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.tails import NEGATION
from memhouse_extraction.validation.words import listed

MAX_PIECES = 24  # in one sentence, since each may cost a parse

OWN_SUBJECT = re.compile(r"\b(?:i|im|ive|id|we)\b(?!-)", re.IGNORECASE)
PRONOUN_SUBJECT = re.compile(r"(?:s?hes?|its?|they|theyre|thats|that's|you|there)\b", re.IGNORECASE)
OPENS_A_SUBJECT = re.compile(r"(?:my|our|neither|both|the|me)\b|(?-i:[A-Z]\w+$)", re.IGNORECASE)
SUBORDINATE = re.compile(
    r"(?:(?:even|only|especially) )?(?:if|unless|when(?:ever)?|while|once|until|whether|which|who"
    r"|whose|where|as (?:long|soon)|except|or|not(?!.* any ?more$))\b",
    re.IGNORECASE,
)
# A clause after one of these and "and" may be under it too.
EMBEDS = re.compile(
    r"\b(?:if|unless|when(?:ever)?|whether|until|where|that|who|think|thinks|thought|says?|said"
    r"|hope|wish|guess|heard|told|tell\w*|worried|sure|know|knows|glad|afraid)\b",
    re.IGNORECASE,
)
# So may a bare verb: "I want to quit and live in Bali", "I don't drink and drive".
TAKES_A_BARE_VERB = re.compile(
    r"(?:'ll|'d|\b(?:can|will|would|could|must|should|gonna|wanna|help\w*))\b"
    r"|\bto (?!the\b|an?\b|my\b|\d|(?-i:[A-Z]))",
    re.IGNORECASE,
)
FINITE_AUXILIARY = re.compile(
    r"(?i)(?:am|was|have(?= been| never| \w+ed\b)|had|can|cannot|will"
    r"|(?:do|did|have|ca|wo)(?:n'?t| not))\b"
)
FIRST_VERB = re.compile(rf"(?:(?:{ADVERB}|often|then|\w+ly) )*(?P<verb>[\w']+)", re.IGNORECASE)
IS_PASSIVE = re.compile(r"\b(?:am|im|i'm|was|were|are|been|got|get)\b", re.IGNORECASE)
IS_PERFECT = re.compile(r"\b(?:have|has|had|been|ive)\b|'ve\b", re.IGNORECASE)
PURPOSE = re.compile(r"\b(?:can|could|won'?t|don'?t|doesn'?t)\b", re.IGNORECASE)
MAY_BE_MODIFIED = re.compile(
    r"\b(?:the|an?|all|(?:every|any|some)\w*)(?: \w+){0,3}$|(?:books|things|people)$"
)
GOVERNING_WORD = re.compile(
    r"\b(?:time|day|way|place|reason|year|moment|like|than|as|before|after|how|what|why|while|that)$"
)
# A name in lower case, as in "zuzu and i live in doha".
WITH_ME = re.compile(r"(?!\w+ing )[a-z]{3,} and i (?:(broke up|split up|are )|live|moved)")
WE_ARE = re.compile(r"were (?=\w+ing |an? )")  # typed without its apostrophe
LINKS = listed("was were are made gave felt")
COMMON_VERBS = listed("work live have love hate use own speak need want play take grow")

# A draft is a `clause`, or words that are `waiting` for their verb, or words that give no fact.
State = Literal["clause", "waiting", "skipped"]


@dataclass(frozen=True, slots=True)
class Draft:
    """A run of pieces, by its offsets in their sentence."""

    start: int
    end: int
    state: State
    supplied: str = ""


class ClauseCutter:
    """Cuts the sentences of one message, in order."""

    def __init__(self, parser: Parser, *, is_about_speaker: bool, is_a_reply: bool) -> None:
        """`is_about_speaker` is false where a missing subject may be somebody else."""
        self._is_a_reply = is_a_reply
        self._parser = parser
        self._topic: str | None = "I" if is_about_speaker else None  # who a dropped subject is
        self._may_supply = is_about_speaker
        self._describes = False  # whether the last piece was part of a list about the speaker
        self._sentence = Sentence(0, "")
        self.parse = cache(lambda sentence: parser.parse([sentence])[0])

    def cut(self, sentence: Sentence) -> Iterator[Sentence]:
        self._sentence = sentence
        drafts: list[Draft] = []
        parts = list(pieces(sentence))
        for piece in parts if len(parts) <= MAX_PIECES else ():
            last = drafts[-1] if drafts and not piece.follows_stop else None
            is_asked = sentence.asks and piece is parts[-1] and piece.follows_comma
            waiting = self._text(last) if last and last.state == "waiting" else ""
            is_request = piece.is_request and (sentence.asks or not OPENS_A_SUBJECT.match(waiting))
            if piece.start == piece.end or is_request or is_asked:
                drafts.append(Draft(piece.start, piece.end, "skipped"))
            elif last and (longer := self._extended(last, piece)):
                drafts[-1] = longer
            else:
                drafts.append(self._started(piece, last))
            self._note_topic(drafts[-1])
            self._describes = drafts[-1].supplied.startswith("I")
        for draft in drafts[: -1 if sentence.asks else None]:
            if draft.state == "clause":
                yield self._as_sentence(draft)

    def _as_sentence(self, draft: Draft) -> Sentence:
        text = self._sentence.text[draft.start : draft.end].rstrip(" ,:")
        replaced = len("were") if draft.supplied == "we are" else 0
        start = self._sentence.start + draft.start
        return Sentence(start, text, supplied=draft.supplied, replaced=replaced)

    def _text(self, draft: Draft) -> str:
        said = self._sentence.text[draft.start : draft.end].replace("’", "'")
        return f"{draft.supplied} {said}".strip()

    def _clause(self, draft: Draft) -> Clause | None:
        return main_clause(self.parse(self._as_sentence(draft)))

    def _note_topic(self, draft: Draft) -> None:
        text = self._text(draft)
        words = re.findall(r"\w+", text.lower())
        is_own_affair = draft.supplied == "my" and (PEOPLE | PETS).isdisjoint(words)
        if draft.state == "clause" and self._may_supply and not is_own_affair:
            subject = OWN_SUBJECT.search(text) if FRONTED.match(text) else OWN_SUBJECT.match(text)
            self._topic = subject and ("we" if subject[0].lower() == "we" else "I")

    def _extended(self, last: Draft, piece: Piece) -> Draft | None:
        """The draft with the piece added, unless the piece starts a clause of its own."""
        longer = replace(last, end=piece.end)
        if last.state == "skipped":
            is_apart = piece.follows_comma or piece.conjunction not in ("", "and", "since")
            if last.start == last.end or (is_apart and self._has_subject(piece)):
                return None
            supplied = self._supplied(piece) if piece.follows_comma else None
            is_news = supplied and piece.text.endswith((" now", " anymore", " permanently"))
            return None if is_news or supplied in ("I", "my") else longer
        if last.state == "waiting":
            if SUBORDINATE.match(self._text(last)):
                return longer
            is_own = OWN_SUBJECT.match(piece.text)
            if is_own and piece.follows_comma and not FRONTED.match(self._text(last)):
                return None
            is_whole = is_own or self._clause(longer)
            return replace(longer, state="clause") if is_whole else longer
        return None if self._ends_before(last, piece) else longer

    def _ends_before(self, last: Draft, piece: Piece) -> bool:
        text = self._text(last)
        if piece.runs_on:
            return self._is_run_on(text, piece)
        if SUBORDINATE.match(piece.text):
            return piece.text.lower().startswith("which") and not piece.conjunction
        if piece.conjunction in ("because", "bc", "cause", "cos", "cuz", "since"):
            may_be_bound = IS_PERFECT.search(text) or NEGATION.search(text)
            return (piece.follows_comma or not may_be_bound) and self._has_subject(piece)
        if piece.conjunction == "and" and not piece.follows_comma and EMBEDS.search(text):
            return False
        opening, _, rest = piece.text.lower().partition(" ")
        is_an_order = opening in ("no", "dont", "don't") or self._parser.is_base_verb(opening)
        if piece.conjunction == "so" and (piece.follows_comma or (is_an_order and rest)):
            return True
        return self._has_subject(piece) or self._supplied_after(last, piece) is not None

    def _is_run_on(self, before: str, piece: Piece) -> bool:
        """A relative clause, as in "the book I wrote", lacks its object."""
        if not self._sentence.text[0].islower() and not re.match(r"i(?:m|ve)?\b", piece.text):
            return False  # whoever writes capitals also punctuates
        if EMBEDS.search(before) or GOVERNING_WORD.search(before) or before.count(" ") < 1:
            return False
        clause = self._clause(Draft(piece.start, piece.end, "clause"))
        if clause is None or clause.words[-1].tag in ("IN", "RP", "TO"):
            return False
        last = self.parse(Sentence(0, before))[-2]
        if not (last.is_noun or last.tag in ("JJ", "CD", "RB")):
            return False
        is_whole = clause.verb.child("dobj", "attr", "acomp") or not MAY_BE_MODIFIED.search(before)
        return bool(is_whole) or clause.subject.lower in ("he", "she")

    def _has_subject(self, piece: Piece) -> bool:
        draft = Draft(piece.start, piece.end, "clause")
        return " " in piece.text and bool(_has_a_pronoun_subject(piece) or self._clause(draft))

    def _started(self, piece: Piece, last: Draft | None) -> Draft:
        draft = Draft(piece.start, piece.end, "clause")
        is_a_purpose = piece.conjunction == "so" and PURPOSE.search(piece.text)
        if last and is_a_purpose and not piece.follows_comma:
            return replace(draft, state="skipped")
        if SUBORDINATE.match(piece.text):
            return replace(draft, state="skipped" if last and last.state == "clause" else "waiting")
        if _has_a_pronoun_subject(piece):
            return draft
        if WE_ARE.match(piece.text) and self._may_supply and not piece.runs_on:
            return replace(draft, supplied="we are")
        follows_clause = last is not None and last.state == "clause"
        shared = last if follows_clause else None
        if supplied := self._supplied_after(shared, piece) if shared else self._supplied(piece):
            return replace(draft, supplied=supplied)
        if self._has_subject(piece):
            return draft
        pair = WITH_ME.match(self._sentence.text, piece.start)
        is_a_word = self._parser.knows(piece.text) or self._parser.is_past_verb(piece.text)
        opens_a_subject = (pair and (pair[1] or not is_a_word)) or OPENS_A_SUBJECT.match(piece.text)
        may_wait = FRONTED.match(piece.text) or (opens_a_subject and not follows_clause)
        return replace(draft, state="waiting" if may_wait else "skipped")

    def _supplied(self, piece: Piece) -> str | None:
        supplied = dropped_subject(piece.text, self._parser) if self._may_supply else None
        if supplied is None and self._may_supply and not self._is_a_reply:
            rest = self._sentence.text[piece.end :]
            # After other words, "45 lbs now" may be a dog's weight.
            is_late = self._sentence.start + piece.start and re.match(r"\d.* now$", piece.text)
            if (piece.follows_stop or self._describes) and not is_late:
                supplied = self_description(piece.text, rest)
        if supplied is None or supplied == "my":
            return supplied
        if self._topic != "I" and piece.text.lower().split()[0] not in COMMON_VERBS:
            return None  # "moved to Oslo" may go on about somebody else
        # In "Moving to Porto was hard", the opening words are a subject themselves.
        clause = self._clause(Draft(piece.start, piece.end, "clause"))
        if clause is None or clause.subject.subtree()[0].index:
            return supplied
        is_a_subject = clause.finite.tag in ("MD", "VBZ") or clause.finite.lower in LINKS
        return None if is_a_subject else supplied

    def _supplied_after(self, last: Draft, piece: Piece) -> str | None:
        """The subject of a piece that follows a clause, if it starts with a verb of its own."""
        text = self._text(last)
        is_listed = piece.conjunction == "and" or not piece.conjunction
        first = FIRST_VERB.match(piece.text)
        if first is None or self._topic is None:
            return self._supplied(piece) if piece.follows_comma else None
        verb = first["verb"].lower()
        if FINITE_AUXILIARY.match(piece.text, first.start("verb")):
            return self._topic
        is_bare = self._parser.is_base_verb(verb) and not self._parser.is_past_verb(verb)
        is_denied = NEGATION.search(text) and verb not in ("need", "live", "love", "hate")
        if is_listed and is_bare and (is_denied or TAKES_A_BARE_VERB.search(text)):
            return None
        supplied = self._supplied(piece)
        if supplied and (piece.follows_comma or supplied == "my"):
            return supplied
        if " " not in piece.text or text.count(" ") < 2:  # "I buy and sell cars"
            return None
        is_past = self._parser.is_past_verb(verb) and not (is_listed and IS_PASSIVE.search(text))
        # After a comma or "so", a bare verb is as likely an order, and a participle a state.
        is_own = piece.conjunction in ("and", "but") or verb in COMMON_VERBS
        if not ((is_bare or is_past) and (is_own or (is_past and " my " in piece.text))):
            return None
        offset = self._sentence.start + piece.start + first.start("verb")
        words = self.parse(self._as_sentence(replace(last, end=piece.end)))
        is_verb = any(word.start == offset and word.tag in ("VB", "VBP", "VBD") for word in words)
        is_verb |= first.start("verb") > 0 or (piece.follows_comma and verb in COMMON_VERBS)
        return self._topic if is_verb or supplied == "I" else None


def _has_a_pronoun_subject(piece: Piece) -> bool:
    text = piece.text
    is_fronted = FRONTED.match(text) and re.search(r"(?i) (?:i|im|ive|we)\b|, my ", text)
    return bool(OWN_SUBJECT.match(text) or PRONOUN_SUBJECT.match(text) or is_fronted)

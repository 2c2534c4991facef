"""Reads a message's facts: its clauses, what they take for granted, and a short answer."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memhouse_extraction.local.answers import lasting_answer
from memhouse_extraction.local.antecedents import with_antecedent
from memhouse_extraction.local.as_written import as_written
from memhouse_extraction.local.claims import Claim, claim
from memhouse_extraction.local.clauses import main_clause
from memhouse_extraction.local.cutting import ClauseCutter
from memhouse_extraction.local.durability import DATE, threshold
from memhouse_extraction.local.name_masking import mask_participants
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.presuppositions import presupposed
from memhouse_extraction.local.proofreading import is_well_formed
from memhouse_extraction.local.screen import may_be_asserted, worth_parsing
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.tails import shortenings
from memhouse_extraction.local.text_classifier import TextClassifier
from memhouse_extraction.window import Window
from memhouse_sensitivity.topics import has_secret

# "To deploy: run make build, then apply the manifests" is kept whole.
PROCEDURE = re.compile(
    r"To \w+[^:,]{0,60}[:,] (?!.*\b(?:I|i|me|my|we|our|you|your|it|this)\b).+, (?:and )?then \w"
)
QUESTION = re.compile(r"(?<![^.!?])[^.!?]*\?")
ABOUT_ANOTHER = re.compile(r"^(?!.*\b(?:you|u|up|new)\b).", re.IGNORECASE | re.DOTALL)


class FactReader:
    """Reads the sentences of one message, in order."""

    def __init__(self, parser: Parser, durability: TextClassifier, window: Window) -> None:
        self._parser = parser
        self._durability = durability
        self._window = window
        self._names = [peer.name for peer in window.subjects if peer.name]
        earlier = (turn for turn in window.turns[-2:-1] if turn.speaker != window.anchor.speaker)
        asked = "".join(QUESTION.findall("".join(turn.text[-200:] for turn in earlier))[-1:])
        # After "What did your sister do?", "moved to Oslo" is not about its speaker.
        is_own = window.anchor.speaker is not None and not ABOUT_ANOTHER.search(asked)
        self._cutter = ClauseCutter(parser, is_about_speaker=is_own, is_a_reply=bool(asked))

    def claims(self, sentence: Sentence) -> list[Claim]:
        if not worth_parsing(sentence):
            return []
        if PROCEDURE.match(sentence.text) and not sentence.asks:
            steps = as_written(f"{sentence.text}.", sentence.text, self._window.anchor, None)
            return [Claim(steps)]
        text = self._window.anchor.text
        clauses = (with_antecedent(clause, text) for clause in self._cutter.cut(sentence))
        asserted = filter(may_be_asserted, map(self._without_address, clauses))
        return list(filter(None, map(self._claim, asserted)))

    def presuppositions(self, sentence: Sentence, stated: str) -> Iterator[Claim]:
        """Those whose noun is not in the `stated` text already."""
        for phrase, noun in presupposed(sentence):
            if noun.lower() not in stated.lower() and (
                found := self._claim(phrase, is_wanted=True)
            ):
                named = re.sub(rf"(?<= {noun}) (?=[A-Z])", ", ", found.candidate.statement)
                yield replace(
                    found, candidate=found.candidate.model_copy(update={"statement": named})
                )

    def answer(self) -> Claim | None:
        """It cites the question too."""
        exchange, speaker = lasting_answer(self._window), self._window.anchor.speaker
        if exchange is None or speaker is None or speaker.is_agent or not speaker.name:
            return None
        in_full = exchange.as_sentence
        found = self._claim(Sentence(0, in_full), is_wanted=True) if in_full else None
        quoted = as_written(exchange.as_quotation(speaker.name), "", self._window.anchor, speaker)
        aliases = [exchange.asked_in.alias, *quoted.source_ids]
        cited = {"span": exchange.answer, "source_ids": aliases}
        if has_secret(f"{exchange.question[:-1]} is {exchange.answer}"):
            cited["sensitivity"] = "restricted"
        return Claim((found.candidate if found else quoted).model_copy(update=cited))

    def _without_address(self, clause: Sentence) -> Sentence:
        """ "I sold the van, Bram" is said to Bram."""
        names = {peer.name.partition(" ")[0] for peer in self._window.subjects if peer.name}
        first, _, rest = clause.text.partition(", ")
        if first in names and rest and "," not in rest:
            return replace(clause, start=clause.start + len(first) + 2, text=rest)
        words, _, last = clause.text.rpartition(", ")
        return replace(clause, text=words) if words and last in names else clause

    def _claim(self, said: Sentence, *, is_wanted: bool = False) -> Claim | None:
        """The longest part of the clause that makes a well-formed statement, if that will last."""
        whole = main_clause(self._cutter.parse(said))
        is_document = self._window.anchor.speaker is None
        for part in shortenings(said, whole) if whole and not is_document else [said]:
            clause = main_clause(self._cutter.parse(part))
            if found := clause and claim(clause, part, self._window, is_wanted=is_wanted):
                if is_document or found.candidate.is_secret:
                    return found
                masked = mask_participants(found.candidate.statement, self._names)
                if is_well_formed(masked, self._parser):
                    return found if is_wanted or self._will_last(masked, found) else None
        return None

    def _will_last(self, masked: str, found: Claim) -> bool:
        (log_odds,) = self._durability.log_odds(DATE.sub("", masked))
        return log_odds >= threshold(self._window, is_news=found.is_news)

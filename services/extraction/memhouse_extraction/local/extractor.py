"""Turns an anchor's durable declarative sentences into candidates."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from memhouse_extraction.candidate import Candidate
from memhouse_extraction.changes.scorer.decision import Lead, leads_in
from memhouse_extraction.changes.scorer.model import ChangeModel
from memhouse_extraction.local import document_facts, durability, make_believe
from memhouse_extraction.local.claims import Claim
from memhouse_extraction.local.facts import FactReader
from memhouse_extraction.local.instructions import standing_instructions
from memhouse_extraction.local.long_messages import both_ends, sentences_to_read
from memhouse_extraction.local.name_masking import mask_names
from memhouse_extraction.local.own_clauses import OwnClause, own_clauses
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.preferences import may_be_preference, preference, rewriting
from memhouse_extraction.local.sensitivity_classifier import SensitivityClassifier
from memhouse_extraction.local.sentences import MAX_SENTENCE, Sentence, own_sentences
from memhouse_extraction.local.standing_classifier import Chances, StandingClassifier
from memhouse_extraction.local.text_classifier import TextClassifier
from memhouse_extraction.window import Window
from memhouse_models.local_embedder import LocalEmbedder

RULES_VERSION = 12
MAX_CLAUSES = 100  # classified in one message


class LocalExtractor:
    """Not thread-safe, because of its classifiers' caches."""

    name = "spacy-en_core_web_sm"

    def __init__(
        self, model_folder: Path, classifier: SensitivityClassifier, embedder: LocalEmbedder
    ) -> None:
        self._classifier = classifier
        self._standing = StandingClassifier(embedder)
        self.change_scorer = ChangeModel(embedder)
        self._durability = TextClassifier(durability.WEIGHTS_FILE, embedder)
        self._make_believe = TextClassifier(make_believe.WEIGHTS_FILE, embedder)
        self._worth = TextClassifier(document_facts.WEIGHTS_FILE, embedder)
        self._parser = Parser(model_folder)
        self.version = f"{self._parser.model_version}+rules{RULES_VERSION}"

    def extract(self, window: Window) -> list[Candidate]:
        return list(filter(None, self.steps(window)))

    def steps(self, window: Window) -> Iterator[Candidate | None]:
        """None marks a place where other work may take a turn."""
        if window.anchor.is_document:
            reader = FactReader(self._parser, self._durability, window)
            yield from document_facts.document_facts(window, self._parser, self._worth, reader)
            return
        text = window.anchor.text
        own = list(own_sentences(text))
        if window.anchor.speaker:
            own = list(sentences_to_read(own))
        short = [sentence for sentence in own if len(sentence.text) <= MAX_SENTENCE]
        chances: dict[OwnClause, Chances] = {}
        for clause in _clauses_to_classify(own, window):
            chances[clause] = self._standing.classify(clause.text, self._parser)
            yield None
        instructions = standing_instructions(chances, window, self._parser)
        yield from instructions
        reader = FactReader(self._parser, self._durability, window)
        kept: list[Claim] = []
        for sentence in short:
            kept += reader.claims(sentence)
            yield None
        kept += filter(None, [reader.answer()])
        stated = " ".join(claim.candidate.statement for claim in kept)
        for sentence in short:
            kept += reader.presuppositions(sentence, stated)
            yield None
        found = {claim.candidate.statement: claim.candidate for claim in kept}
        yield from self._add_preferences(found, chances, window)
        of_a_team = {claim.candidate.statement for claim in kept if claim.team}
        for statement, candidate in found.items():
            is_played = not candidate.is_secret and make_believe.is_make_believe(
                candidate.span, window, self._make_believe
            )
            if not (is_played or any(_restates(candidate, other) for other in instructions)):
                yield self._classified(candidate, window, is_of_a_team=statement in of_a_team)

    def leads(self, window: Window) -> list[Lead]:
        """The passages that may tell of a change, whether or not they gave a candidate."""
        text = window.anchor.text
        return [
            lead
            for lead in leads_in(window, self.change_scorer)
            if not make_believe.is_make_believe(text[slice(*lead.span)], window, self._make_believe)
        ]

    def _add_preferences(
        self, found: dict[str, Candidate], chances: dict[OwnClause, Chances], window: Window
    ) -> Iterator[None]:
        for clause, chance in chances.items():
            if may_be_preference(clause, chance):
                rewritten = rewriting(clause, found.values()) or self._rewritten(clause, window)
                is_new = rewritten or not any(each.span in clause.text for each in found.values())
                if is_new and (taste := preference(clause, chance, rewritten, window.anchor)):
                    found[taste.statement] = taste
                yield None

    def _rewritten(self, clause: OwnClause, window: Window) -> Candidate | None:
        """Reads a clause by itself, as its sentence may be a question or too long to parse."""
        reader = FactReader(self._parser, self._durability, window)
        claims = reader.claims(Sentence(clause.start, clause.text))
        return rewriting(clause, (each.candidate for each in claims))

    def _classified(self, candidate: Candidate, window: Window, *, is_of_a_team: bool) -> Candidate:
        """A conversation's statement stays internal only if it is plainly the team's work."""
        speaker = window.anchor.speaker
        if speaker is None or candidate.sensitivity != "internal":
            return candidate
        statement = candidate.statement
        if is_of_a_team:  # the classifier was fitted on statements that say so
            statement = statement.replace(f"{speaker.name} and others", "The team")
        names = {peer.name for peer in (speaker, *window.subjects) if peer.name}
        if self._classifier.is_team_work(mask_names(statement, self._parser, names)):
            return candidate
        return candidate.model_copy(update={"sensitivity": "personal"})


def _clauses_to_classify(sentences: Sequence[Sentence], window: Window) -> Sequence[OwnClause]:
    """Only a person's own turn gives an instruction or a quoted preference."""
    if not window.anchor.is_from_a_person:
        return []
    return both_ends(list(own_clauses(sentences)), MAX_CLAUSES)


def _restates(candidate: Candidate, instruction: Candidate) -> bool:
    """Whether it is a piece of the instruction, such as "I want you to be brief"."""
    is_piece = candidate.kind == "preference" or candidate.subject is None
    is_piece |= instruction.span.startswith(candidate.span) and candidate.span[:2].lower() != "i "
    return candidate.span in instruction.span and (is_piece or " you " in candidate.span)

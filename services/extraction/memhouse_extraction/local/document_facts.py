"""Reads a document's facts: whole sentences that are worth having without the text around them.

A sentence is never cut, so no condition, exception or "not just" is parted from what it limits.
`benchmarks/document_facts_fit.py` writes the classifier's weights.
"""

import math
import re
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

from memhouse_extraction.candidate import Candidate
from memhouse_extraction.local.claims import claim
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.document_sentences import ProseSentence, prose_sentences
from memhouse_extraction.local.facts import FactReader
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.references import surely_leans_on_others
from memhouse_extraction.local.sentences import MAX_SENTENCE, Sentence, own_sentences
from memhouse_extraction.local.specificity import is_exact
from memhouse_extraction.local.text_classifier import TextClassifier
from memhouse_extraction.local.tree import AUXILIARIES, FINITE, SUBJECTS, Word
from memhouse_extraction.validation.words import listed
from memhouse_extraction.window import Window
from memhouse_sensitivity.topics import has_secret

WEIGHTS_FILE = Path(__file__).with_name("document_facts_weights.json")
# A brief sentence needs log-odds of 0. A longer one is more often argument than fact.
BRIEF = 10  # words
PER_EXTRA_WORD = 0.15
WITHOUT_STOP = 0.5
# A section is discursive if fewer of its sentences pass. Those that do then need a margin.
FACTUAL_SHARE = 1 / 3
NAMED_MARGIN = 0.75
NAMELESS_MARGIN = 2.5

FULL_STOP = re.compile(r"[.!?](?=\s+[A-Z]|\s*$)")
CONDITIONS = listed("if when whenever where unless once after before during until")
UNSPECIFIED = listed("some many several various few more other another certain")


def generalised(sentence: str) -> str:
    """What the classifier reads. That there is a number or a name counts, and not which."""
    named = re.sub(r"(?<=[\w,] )[A-Z][\w-]*(?: [A-Z][\w-]*)*", "Acme", sentence.removesuffix("."))
    return re.sub(r"\d(?:[\d,.:]*\d)?", "12", named)


def document_facts(
    window: Window, parser: Parser, worth: TextClassifier, reader: FactReader
) -> Iterator[Candidate | None]:
    """None marks a place where other work may take a turn."""
    text = window.anchor.text
    found: dict[str, Candidate] = {}
    # Secrets are looked for in fragments and rows too: see `Candidate.is_secret`.
    for fragment in own_sentences(text):
        if len(fragment.text) <= MAX_SENTENCE and has_secret(fragment.text):
            found |= {each.candidate.statement: each.candidate for each in reader.claims(fragment)}
            yield None
    secrets = [each.span for each in found.values() if each.is_secret]
    unread = (p for p in prose_sentences(text) if not any(s in p.sentence.text for s in secrets))
    found |= yield from _worthwhile(unread, window, parser, worth)
    yield from found.values()


def _worthwhile(
    sentences: Iterable[ProseSentence], window: Window, parser: Parser, worth: TextClassifier
) -> Generator[None, None, dict[str, Candidate]]:
    """Judging a sentence is slow, so it is done only if that can change what is kept."""
    margins: dict[Sentence, float] = {}
    unjudged = []  # these give no fact, and only count toward the share that passes
    for prose in sentences:
        if surely_leans_on_others(prose.sentence.text, window.anchor.at):
            unjudged.append(prose)
        elif (margin := _margin(prose, window, worth)) >= 0:
            margins[prose.sentence] = margin
        yield None
    stated: list[tuple[Candidate, bool]] = []  # and whether it holds up amid discussion
    for (sentence, margin), words in zip(margins.items(), parser.parse([*margins]), strict=True):
        clause = _whole_clause(words)
        if clause and (whole := claim(clause, sentence, window, is_wanted=True)):
            stated.append((whole.candidate, margin >= _margin_amid_discussion(clause)))
    lacking = FACTUAL_SHARE * len(FULL_STOP.findall(window.anchor.text)) - len(margins)
    if not all(is_clear for _, is_clear in stated):
        while 0 < lacking <= len(unjudged):
            lacking -= _margin(unjudged.pop(), window, worth) >= 0
            yield None
    return {each.statement: each for each, is_clear in stated if is_clear or lacking <= 0}


def _margin(prose: ProseSentence, window: Window, worth: TextClassifier) -> float:
    """By how much its log-odds exceed those that it needs."""
    text = prose.sentence.text
    if has_secret(text):
        return math.inf
    (log_odds,) = worth.log_odds_in(window.anchor.id, generalised(text))
    needed = PER_EXTRA_WORD * max(0, len(text.split()) - BRIEF)
    return log_odds - needed - (0 if prose.has_stop else WITHOUT_STOP)


def _margin_amid_discussion(clause: Clause) -> float:
    """In a text that explains or argues, a subject without a name is often an earlier one."""
    is_named = any(word.is_name for word in clause.subject.subtree())
    return NAMED_MARGIN if is_named else NAMELESS_MARGIN


def _whole_clause(words: list[Word]) -> Clause | None:
    """None unless its main verb has a subject and a tense, and it needs no earlier sentence."""
    verb = next(word for word in words if word.head is None)
    subject = verb.child(*SUBJECTS)
    if subject is None or subject.index > verb.index or verb.child("mark"):
        return None
    auxiliaries = tuple(word for word in verb.having(*AUXILIARIES) if word.tag != "TO")
    clause = Clause(verb, subject, auxiliaries, tuple(words[:-1]))
    is_whole = clause.finite.tag in FINITE and not _follows_on(clause)
    return clause if is_whole and not _has_unknown_subject(clause) else None


def _follows_on(clause: Clause) -> bool:
    """As after "However," or "For example,", and unlike after a condition, a time or a place."""
    if clause.finite.lower == "had" and clause.auxiliaries:  # before a time that was given earlier
        return True
    opening = clause.words[: clause.subject.subtree()[0].index]
    if not opening or opening[0].lower in CONDITIONS:
        return False
    is_specific = any(map(is_exact, opening)) or sum(word.is_noun for word in opening) > 1
    return not (opening[0].tag == "IN" and is_specific)


def _has_unknown_subject(clause: Clause) -> bool:
    """As in "Some tools were added" and "The release was frozen": it does not say which."""
    subject = clause.subject
    modifiers = {word.lower for word in subject.subtree() if word.index < subject.index}
    if subject.tag.startswith("W") or not modifiers.isdisjoint(UNSPECIFIED):
        return True
    is_bare = [word.lower for word in subject.children] == ["the"] and not subject.is_name
    return is_bare and clause.past and subject.dep == "nsubjpass"

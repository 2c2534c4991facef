"""Windows for the local extractor's tests."""

from datetime import datetime
from uuid import uuid4

from memhouse_extraction.validation import Refusal, validate
from memhouse_extraction.window import Peer, Turn, Window

ORLA = Peer(uuid4(), "orla", "Orla")
BRAM = Peer(uuid4(), "u-17", "Bram Visser")
WEDNESDAY = datetime.fromisoformat("2026-03-04T09:00:00+01:00")


def window(*texts, speaker=ORLA, at=WEDNESDAY):
    turns = (Turn(uuid4(), f"m{n}", speaker, "user", at, text) for n, text in enumerate(texts, 1))
    return Window(tuple(turns), (ORLA, BRAM), frozenset({"deskbot"}))


def accepted(extractor, *texts, **options):
    """The last text's candidates, each of which must pass the validator."""
    evidence = window(*texts, **options)
    candidates = extractor.extract(evidence)
    for candidate in candidates:
        assert candidate.span in evidence.anchor.text
        assert not isinstance(verdict := validate(candidate, evidence), Refusal), verdict
    return candidates


def statements(extractor, *texts, **options):
    return [candidate.statement for candidate in accepted(extractor, *texts, **options)]

"""The real requests with which `doctor` tries the extractor and the verifier."""

from datetime import UTC, datetime
from uuid import UUID

from memhouse_extraction.llm.claims import Claim
from memhouse_extraction.llm.compact_contract import COMPACT
from memhouse_extraction.llm.contract import FULL
from memhouse_extraction.llm.excerpts import MIN_PASSAGE_CHARS, OPENING_CHARS
from memhouse_extraction.llm.extraction_attempt import answers_by_anchor
from memhouse_extraction.llm.prompt_builder import PromptBuilder
from memhouse_extraction.llm.reading import Reading
from memhouse_extraction.llm.verifier import verification_prompt
from memhouse_extraction.window import Peer, Turn, Window
from memhouse_models.endpoints import Endpoint, ModelRole
from memhouse_models.health_checks import Probe, Probes
from memhouse_models.prompt import Prompt
from memhouse_models.verdicts import verdicts_in

_SPEAKER = Peer(UUID(int=1), "orla", "Orla")
_TEXT = "I cycle to the office."
_TURN = Turn(UUID(int=2), "m1", _SPEAKER, "user", datetime(2026, 3, 2, 9, tzinfo=UTC), _TEXT)
_WINDOW = Window((_TURN,), (_SPEAKER,), frozenset())
_CLAIM = Claim.citing_all("Orla commutes by bike.", _WINDOW)
# What the smallest passage of a long message needs beyond the sample, at three characters a token.
_PASSAGE_TOKENS = (OPENING_CHARS + 3 * MIN_PASSAGE_CHARS) // 3


def probes(output_tokens: int, *, compact: bool) -> Probes:
    def extraction_prompt(endpoint: Endpoint) -> Prompt:
        contract, reserve = COMPACT if compact else FULL, endpoint.reserve(output_tokens)
        return PromptBuilder(contract, endpoint.context_tokens, reserve).prompt(
            [Reading.of(_WINDOW)]
        )

    return {
        ModelRole.INGEST_EXTRACTOR: Probe(
            extraction_prompt, lambda answer: "m1" in answers_by_anchor(answer), _PASSAGE_TOKENS
        ),
        ModelRole.VERIFIER: Probe(
            lambda endpoint: verification_prompt([_CLAIM], endpoint),
            lambda answer: "c1" in verdicts_in(answer),
            _PASSAGE_TOKENS,
        ),
    }

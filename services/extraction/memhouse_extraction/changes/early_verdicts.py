"""Has the rules' replacements verified beside a message's claims, and not in a call after them."""

from collections.abc import Sequence
from contextlib import suppress

from memhouse_extraction.changes import rules
from memhouse_extraction.changes.comparison import possible_pairs
from memhouse_extraction.changes.proposals import as_own, with_cue
from memhouse_extraction.llm.claims import replacement_claim
from memhouse_extraction.llm.verifier import Verifier
from memhouse_extraction.own_statement import Replacement
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.window import Window
from memhouse_models.failures import ModelFailure

Foreseen = tuple[ExtractionResult, Replacement]


def foreseen_replacements(window: Window, result: ExtractionResult) -> list[Foreseen]:
    """What the rules will find among the known statements, if all of the claims are confirmed.

    They are tried only if the extractor says that something changes.
    """
    proposals = result.all_proposals
    if not (window.known and result.unverified and any(each.cue for each in proposals)):
        return []
    new = list(filter(None, (as_own(with_cue(each, window, ()), window) for each in proposals)))
    nominated = {found.texts for _, found in result.unverified if isinstance(found, Replacement)}
    pairs = rules.replacements_among(possible_pairs(new, window.known))
    return [(result, pair) for pair in pairs if pair.texts not in nominated]


async def judge_early(verifier: Verifier, foreseen: Sequence[Foreseen]) -> None:
    """Note the verdicts for `compare`. If there are none, it asks again."""
    with suppress(ModelFailure):
        verdicts = await verifier.judge([replacement_claim(pair) for _, pair in foreseen])
        for (result, pair), is_supported in zip(foreseen, verdicts, strict=True):
            result.early_verdicts[pair.texts] = is_supported

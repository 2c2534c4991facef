"""Hands a superseded statement's support on to the one that took its place."""

from sqlalchemy import text

from memhouse_governance.gatekeeper import Gatekeeper
from memhouse_governance.knowledge import Knowledge
from memhouse_governance.masks import mask_if_redacted

COPY_PROVENANCE = text("""
    INSERT INTO governance.provenance AS p (
        knowledge_id, observation_id, document_id, span_start, span_end, basis, provider, model,
        model_version, prompt_version, pipeline_version, withdrawn_at)
    SELECT :heir, observation_id, document_id, span_start, span_end,
           CASE WHEN :merged AND basis = 'extracted' THEN 'merged' ELSE basis END,
           provider, model, model_version, prompt_version, pipeline_version, withdrawn_at
    FROM governance.provenance WHERE knowledge_id = :id
    ON CONFLICT (account_id, knowledge_id, observation_id) DO UPDATE
    SET span_start = excluded.span_start, span_end = excluded.span_end, basis = excluded.basis
    WHERE p.span_start IS NULL AND excluded.span_start IS NOT NULL
""")


async def hand_on(gatekeeper: Gatekeeper, former: Knowledge, support: Knowledge) -> Knowledge:
    """Return the last heir. Without this, a new version of a document would undo an edit."""
    journal = gatekeeper.journal
    while former.replaced_by:
        (heir,) = await journal.lock([former.replaced_by])
        merged = former.succession == "merged"
        await journal.uow.execute(COPY_PROVENANCE, id=former.id, heir=heir.id, merged=merged)
        journal.change(heir, "inherited", {"from_id": former.id})
        former = gatekeeper.add_support(heir, support)
        await mask_if_redacted(journal.uow, former)
    return former

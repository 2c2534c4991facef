"""Statements that took another's place: the support that they inherit, and their whole line."""

from uuid import UUID

from sqlalchemy import text

from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.knowledge.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge, as_echo

COPY_PROVENANCE = text("""
    INSERT INTO governance.provenance AS p (
        knowledge_id, observation_id, document_id, span_start, span_end, basis, provider, model,
        model_version, prompt_version, pipeline_version, withdrawn_at)
    SELECT :heir, observation_id, document_id, span_start, span_end,
           CASE WHEN basis IN ('extracted', 'repeated') THEN coalesce(:basis, basis) ELSE basis END,
           provider, model, model_version, prompt_version, pipeline_version, withdrawn_at
    FROM governance.provenance WHERE knowledge_id = :id
    ON CONFLICT (account_id, knowledge_id, observation_id) DO UPDATE
    SET span_start = excluded.span_start, span_end = excluded.span_end, basis = excluded.basis
    WHERE p.span_start IS NULL AND excluded.span_start IS NOT NULL
""")
LINE = text("""
    WITH RECURSIVE line AS (
        SELECT id, replaced_by FROM governance.knowledge WHERE id = :id
        UNION
        SELECT k.* FROM line, LATERAL (
            SELECT id, replaced_by FROM governance.knowledge
            WHERE id = line.replaced_by OR replaced_by = line.id OFFSET 0) k)
    SELECT id FROM line
""")


async def inherit(
    gatekeeper: Gatekeeper, former: Knowledge, heir_id: UUID, support: Knowledge, basis: str | None
) -> Knowledge:
    """With no `basis`, the sources count as the heir's own."""
    journal = gatekeeper.journal
    (heir,) = await journal.lock([heir_id])
    if heir.owner_id != former.owner_id:  # one of the two has since been shared, or taken back
        return heir
    await journal.uow.execute(COPY_PROVENANCE, id=former.id, heir=heir_id, basis=basis)
    journal.change(heir, "inherited", {"from_id": former.id})
    return gatekeeper.add_support(heir, as_echo(support) if basis else support)


async def hand_on(gatekeeper: Gatekeeper, former: Knowledge, support: Knowledge) -> Knowledge:
    """Return the last heir. Without this, a new version of a document would undo an edit."""
    while former.replaced_by:
        basis = "repeated" if former.succession == "edited" else "merged"
        heir = await inherit(gatekeeper, former, former.replaced_by, support, basis)
        if heir.owner_id != former.owner_id:
            break
        former = heir
    return former


async def lock_line(journal: Journal, knowledge: Knowledge) -> list[Knowledge]:
    """It, its heirs, and all that they replaced. The caller holds the scope alone."""
    return await journal.lock([row.id for row in await journal.uow.rows(LINE, id=knowledge.id)])

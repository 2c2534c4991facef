"""A refresh's stages, and which of them each maintenance plan runs."""

from dataclasses import dataclass

from memhouse_jobs.runs import MaintenancePlan
from memhouse_projection.indexing.cards import CARDS
from memhouse_projection.indexing.entities import ENTITIES
from memhouse_projection.indexing.index import Index
from memhouse_projection.indexing.keywords import KEYWORDS
from memhouse_projection.indexing.recall_documents import RECALL
from memhouse_store.audit import ChangeFeed


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    feeds: tuple[ChangeFeed, ...]
    index: Index
    embeds: bool = False  # it keeps the vector index too


STAGES = (
    Stage("index_sources", (ChangeFeed.SOURCES, ChangeFeed.VERSIONS), KEYWORDS, embeds=True),
    Stage("index_knowledge", (ChangeFeed.KNOWLEDGE,), KEYWORDS, embeds=True),
    Stage("rebuild_recall_documents", tuple(ChangeFeed), RECALL),
    Stage("resolve_entities", tuple(ChangeFeed), ENTITIES),
    Stage("refresh_context", (ChangeFeed.KNOWLEDGE,), CARDS),
)
PLANS = {MaintenancePlan.CURRENT: STAGES, MaintenancePlan.MINIMAL: STAGES[:3]}

"""A refresh's stages, and which of them each maintenance plan runs."""

from dataclasses import dataclass

from memhouse_jobs.runs import MaintenancePlan
from memhouse_projection.indexing.cards import CARDS
from memhouse_projection.indexing.change_feeds import Feed
from memhouse_projection.indexing.entities import ENTITIES
from memhouse_projection.indexing.index import Index
from memhouse_projection.indexing.keywords import KEYWORDS
from memhouse_projection.indexing.recall_documents import RECALL


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    feeds: tuple[Feed, ...]
    index: Index
    embeds: bool = False  # it keeps the vector index too


STAGES = (
    Stage("index_sources", (Feed.SOURCES, Feed.VERSIONS), KEYWORDS, embeds=True),
    Stage("index_knowledge", (Feed.KNOWLEDGE,), KEYWORDS, embeds=True),
    Stage("rebuild_recall_documents", tuple(Feed), RECALL),
    Stage("resolve_entities", tuple(Feed), ENTITIES),
    Stage("refresh_context", (Feed.KNOWLEDGE,), CARDS),
)
PLANS = {MaintenancePlan.CURRENT: STAGES, MaintenancePlan.MINIMAL: STAGES[:3]}

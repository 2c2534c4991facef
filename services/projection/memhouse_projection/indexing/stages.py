"""The stages of a refresh, and which of them each maintenance plan runs."""

from dataclasses import dataclass

from memhouse_jobs.runs import MaintenancePlan
from memhouse_projection.indexing.cards import CARD_INDEX
from memhouse_projection.indexing.entities import ENTITY_INDEX
from memhouse_projection.indexing.index import Index
from memhouse_projection.indexing.keywords import KEYWORD_INDEX
from memhouse_store.audit import ChangeFeed


@dataclass(frozen=True, slots=True)
class Stage:
    """One step of a refresh: it brings an index up to date with some change feeds."""

    name: str
    feeds: tuple[ChangeFeed, ...]
    index: Index
    embeds: bool = False  # whether it updates the vector index too
    part: str | None = None  # what the API calls the part of `index` that it stands for


STAGES = (
    Stage("index_sources", (ChangeFeed.SOURCES, ChangeFeed.VERSIONS), KEYWORD_INDEX, embeds=True),
    Stage("index_knowledge", (ChangeFeed.KNOWLEDGE,), KEYWORD_INDEX, embeds=True),
    Stage("rebuild_recall_documents", tuple(ChangeFeed), KEYWORD_INDEX, part="recall"),
    Stage("resolve_entities", tuple(ChangeFeed), ENTITY_INDEX),
    Stage("refresh_context", (ChangeFeed.KNOWLEDGE,), CARD_INDEX),
)
STAGES_BY_PLAN = {MaintenancePlan.CURRENT: STAGES, MaintenancePlan.MINIMAL: STAGES[:3]}

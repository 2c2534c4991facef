"""Builds dream-time runs, and defines the cursor that orders a scope's changes."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple
from uuid import UUID, uuid5

from memhouse_jobs.kinds import JobKind
from memhouse_jobs.runs import Run
from memhouse_store.ids import new_id


class ChangeCursor(NamedTuple):
    """A position in a scope's changes. The id orders those that share a timestamp."""

    changed_at: datetime
    knowledge_id: UUID

    @property
    def fields(self) -> dict[str, str]:
        return {"changed_at": self.changed_at.isoformat(), "knowledge_id": str(self.knowledge_id)}

    @classmethod
    def parse(cls, changed_at: str, knowledge_id: str) -> "ChangeCursor":
        return cls(datetime.fromisoformat(changed_at), UUID(knowledge_id))


def latest_change(scope_id: str) -> str:
    """SQL for the `ChangeCursor` of a scope's latest change. `scope_id` is an SQL expression."""
    return f"""SELECT changed_at, id AS knowledge_id FROM governance.published_changes c
               WHERE c.scope_id = {scope_id} ORDER BY changed_at DESC, id DESC LIMIT 1"""


@dataclass(frozen=True, slots=True)
class DreamTrigger:
    """Why a dream-time run was queued. It is stored as the run's arguments."""

    name: Literal["hourly", "admin", "idle"]
    force: bool = False
    generation: ChangeCursor | None = None  # for an idle run, the change that began the wait

    def run(self, scope_id: UUID, latest: ChangeCursor, delay: timedelta = timedelta()) -> Run:
        """Build the run for a scope whose latest change is `latest`.

        Its id derives from that change, so a failed run is not queued again until something else
        changes. An admin's request always gets a new run.
        """
        key = f"dream:{self.name}:{latest.changed_at.timestamp():.6f}:{latest.knowledge_id}"
        run_id = new_id() if self.name == "admin" else uuid5(scope_id, key)
        generation = self.generation.fields if self.generation else None
        arguments = {"trigger": self.name, "force": self.force, "generation": generation}
        return Run(run_id, JobKind.DREAM, scope_id, delay=delay, arguments=arguments)

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> "DreamTrigger":
        generation = arguments["generation"] and ChangeCursor.parse(**arguments["generation"])
        return cls(arguments["trigger"], arguments["force"], generation)

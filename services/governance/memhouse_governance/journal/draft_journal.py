"""Takes proposals through the gates before they have rows, so that each row is written once."""

from collections.abc import Mapping, Sequence
from typing import Any

from memhouse_governance.journal import tables
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_store.audit import AuditEntry
from memhouse_store.unit_of_work import UnitOfWork


class DraftJournal(Journal):
    """A journal of statements that are taken to be new. It is used once, and ends with `insert`."""

    def __init__(self, uow: UnitOfWork, actor: str) -> None:
        super().__init__(uow, actor)
        self._entries: list[AuditEntry] = []
        self._append_audit = self._entries.append

    async def insert(
        self, texts: Sequence[Mapping[str, Any]], provenance: Sequence[Mapping[str, Any]]
    ) -> dict[bytes, Knowledge]:
        """Write the drafts, and return by identity the stored statements that some of them repeat.

        Those are locked, and their drafts leave no trace. For `texts`, see `insert_statements`.
        """
        if (changes := self._final_changes()) is None:
            return {}
        repeated = await tables.insert_statements(self.uow, changes, texts, provenance)
        new_ids = {text["id"] for text in texts if text["identity"] not in repeated}
        self._announce([each for each in changes.statements if each.id in new_ids])
        for entry in self._entries:
            if entry.resource_id in new_ids:
                self.uow.audit(entry)
        return repeated

"""Gives each address a session, and lists the sessions that must be created or claimed for that."""

from collections.abc import Mapping
from uuid import UUID

from memhouse_ingest.session_access import not_a_participant
from memhouse_ingest.session_routing import Session, SessionAddress, SessionName, choose_session
from memhouse_ingest.turns import Turn
from memhouse_store import scopes
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id

INSERT_SCOPES = BulkInsert("ingest.scopes", "ON CONFLICT DO NOTHING", id="uuid", path="text")


class SessionPlan:
    """The stored sessions that some turns can match, with the changes that those turns need."""

    def __init__(
        self, account_id: UUID, stored: Mapping[SessionName, Mapping[str, Session]]
    ) -> None:
        self._account_id = account_id
        self._sessions = {name: dict(by_owner) for name, by_owner in stored.items()}
        self.created: list[tuple[SessionName, Session]] = []
        self.claimed: list[Session] = []  # unclaimed ones, as given to a person or to the group

    def resolve(self, first_turns: Mapping[SessionAddress, Turn]) -> dict[SessionAddress, Session]:
        """Each address comes with the first turn that has it, for errors."""
        while True:
            chosen, missing = {}, {}
            for address, turn in first_turns.items():
                named = self._sessions[address.name]
                if session := choose_session(address, named, turn.field_prefix):
                    chosen[address] = session
                else:
                    missing[address] = turn
            if not missing:
                return chosen
            self._create_or_claim(missing)

    def _create_or_claim(self, missing: Mapping[SessionAddress, Turn]) -> None:
        """A key-only address that may match one of these sessions waits for the next round."""
        named = {each.name for each in missing if not each.is_key_only}
        claims: dict[SessionName, SessionAddress] = {}
        new = []
        for address, turn in missing.items():
            if address.is_key_only and address.name in named:
                continue
            by_owner = self._sessions[address.name]
            has_unclaimed = "" in by_owner and by_owner[""].is_unclaimed
            # If a person has their own session with this key, the unclaimed one's turns were
            # probably meant for them, so nobody else may claim it.
            if has_unclaimed and not turn.pinned and len(by_owner) == 1:
                claims.setdefault(address.name, address)
            elif has_unclaimed and address.is_group:
                raise not_a_participant(turn)
            else:
                new.append(address)
        for address in claims.values():
            self.claimed.append(self._add(address, self._sessions[address.name].pop("").id))
        for address in new:
            if address.owner_key not in self._sessions[address.name]:
                self.created.append((address.name, self._add(address, new_id())))

    def _add(self, address: SessionAddress, session_id: UUID) -> Session:
        scope_id = scopes.id_of(self._account_id, address.scope_path)
        session = Session(session_id, scope_id, address.owner_key, address.is_group)
        self._sessions[address.name][address.owner_key] = session
        return session

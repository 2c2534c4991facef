"""What both clients share: settings, default fields, retries and pagination."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import Any, BinaryIO, ClassVar

from memhouse.client.connecting import transport_to
from memhouse.client.conversion import to_json_value
from memhouse.client.discovery import Address, find
from memhouse.client.retries import call_with_retries, with_request_ids
from memhouse.client.rpc_table import RPCS
from memhouse.errors import InvalidArgument
from memhouse.wire.addressees import Envelope, with_addressees
from memhouse.wire.json_values import Json
from memhouse.wire.tls import Tls

PAGE_SIZE = 200  # the most that every list allows


def refuse_empty(**given: object) -> None:
    """An empty value is probably a bug, and the default could expose someone else's memory."""
    for name, value in given.items():
        if value is not None and not value:
            raise InvalidArgument(f"{name} is empty. Pass None for the default.", name)


def _envelope(turn: Json) -> Envelope:
    texts = (str(turn.get(name) or "") for name in Envelope._fields if name != "group")
    return Envelope._make([*texts, bool(turn.get("group"))])


class BaseClient:
    """The constructor and the private helpers of Client and AsyncClient."""

    _blocking: ClassVar[bool]

    def __init__(
        self,
        address: Address | None = None,
        key: str | None = None,
        *,
        admin: bool = False,
        scope_path: str = "/",
        peer_key: str | None = None,
        peer_name: str | None = None,
        retry_seconds: float = 10,
        tls: Tls | None = None,
    ) -> None:
        """
        address: the gateway's URL, `grpc://HOST:PORT`, or each gRPC service's address by its name.
            By default MEMHOUSE_URL, or else that of `memhouse up`.
        key: an API key, or a signed-in person's token. By default MEMHOUSE_API_KEY, or else
            that of `memhouse up`. With `admin`, the default is their admin key.
        scope_path, peer_key, peer_name: for the calls that do not give their own.
        retry_seconds: for how long a call is tried again, when that is safe.
        tls: for gRPC services that have it.
        """
        refuse_empty(address=address, key=key, peer_key=peer_key)
        self.scope_path, self.peer_key, self.peer_name = scope_path, peer_key, peer_name
        self.retry_seconds = retry_seconds
        self._first_peer, self._has_several_peers = peer_key, False
        self._transport = transport_to(
            *find(address, key, admin=admin), tls, blocking=self._blocking
        )

    async def _call(
        self, rpc: str, given: Json, file: BinaryIO | None = None, *, download: bool = False
    ) -> Json:
        if (method := RPCS.get(rpc)) is None:
            raise InvalidArgument("There is no such RPC. The OpenAPI document lists them.", "rpc")
        if (method.uploads, method.downloads) != (bool(file), download):
            raise InvalidArgument(f"{rpc} streams a file, so `call` cannot make it.", "rpc")
        fields = with_request_ids(method, to_json_value(given))

        async def attempt() -> Json:
            if file:
                file.seek(0)
            return await self._transport.call(method, fields, file)

        return await call_with_retries(method, attempt, self.retry_seconds, self._sleep)

    async def _download(self, rpc: str, given: Json) -> bytes:
        content: bytes = (await self._call(rpc, given, download=True))["file"]
        return content

    async def _paginate(self, rpc: str, fields: Json) -> AsyncIterator[Any]:
        """Yield the items of every page. They are in the response's first list field."""
        token = None
        while token != "":
            page = await self._call(rpc, {"page_size": PAGE_SIZE, **fields, "page_token": token})
            for item in next((value for value in page.values() if isinstance(value, list)), []):
                yield item
            token = page["next_page_token"]

    async def _sleep(self, seconds: float) -> None:
        if self._blocking:
            time.sleep(seconds)  # noqa: ASYNC251 (no event loop runs this)
        else:
            await asyncio.sleep(seconds)

    def _reader(self, peer_key: str | None) -> str | None:
        refuse_empty(peer_key=peer_key)
        return self._track_peer(peer_key or self.peer_key)

    def _track_peer(self, peer_key: str | None) -> str | None:
        """Note a Peer that the client acts for. With several, a reply has no default addressee."""
        self._first_peer = self._first_peer or peer_key
        if peer_key and peer_key != self._first_peer:
            self._has_several_peers = True
        return peer_key

    def _scope_and_peer(self, scope_path: str | None, peer_key: str | None) -> Json:
        scope_path = self.scope_path if scope_path is None else scope_path
        return {"scope_path": scope_path, "peer_key": self._reader(peer_key)}

    def _with_defaults(self, fields: Json) -> Json:
        """Fill in a turn's default scope, speaker and speaker's name.

        The default Peer is the speaker of a user's turn only: as the speaker of an assistant's
        turn, the server would record them as an agent.
        """
        speaker, addressee = fields.get("peer_key"), fields.get("with_peer_key")
        refuse_empty(peer_key=speaker, with_peer_key=addressee)
        self._track_peer(addressee)
        if _envelope(fields).is_reply:
            defaults = self._scope_and_peer(fields.get("scope_path"), None) | {"peer_key": speaker}
        else:
            defaults = self._scope_and_peer(fields.get("scope_path"), speaker)
        own_name = self.peer_name if defaults["peer_key"] == self.peer_key else None
        return fields | defaults | {"peer_name": fields.get("peer_name") or own_name}

    def _prepare_turns(self, given: Iterable[Json]) -> list[Json]:
        """Fill in the defaults, and whom each reply is for."""
        turns = [self._with_defaults(fields) for fields in given]
        envelopes = [_envelope(turn) for turn in turns]
        users = {each.peer_key for each in envelopes if not each.is_reply}
        for index, addressee in with_addressees(enumerate(envelopes), users):
            chosen = self._default_addressee(envelopes[index]) if addressee is None else addressee
            turns[index]["with_peer_key"] = chosen or None
        return turns

    def _default_addressee(self, reply: Envelope) -> str | None:
        """Return None when in doubt: the server then uses the only matching session, or refuses."""
        # The server takes a system turn's peer_key as its addressee. And if the default Peer speaks
        # an assistant's turn, it is the agent, and not the person addressed.
        names_its_person = reply.role == "system" and reply.peer_key
        is_by_default_peer = reply.role == "assistant" and reply.peer_key == self.peer_key
        if self._has_several_peers or names_its_person or is_by_default_peer:
            return None
        return self.peer_key

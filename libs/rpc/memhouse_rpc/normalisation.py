"""Puts a public request's paths, keys and names in normal form, before its use case sees them.

An odd value that is stored exactly as it was sent is left so: "bram " goes on reaching its own
data, and not that of "bram". Only an odd value costs a query.
"""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from google.protobuf.message import Message
from sqlalchemy import text

from memhouse.document.v1.document_pb2 import UploadDocumentRequest
from memhouse.errors import InvalidArgument
from memhouse.wire import field_limits, names
from memhouse.wire.catalogue import Method
from memhouse_rpc import stored_names
from memhouse_rpc.caller import Caller
from memhouse_rpc.name_fields import Kind, OddValue, normal_form, odd_values
from memhouse_rpc.stored_names import Spellings
from memhouse_store.database import Store

FIND_ACCOUNT = text("SELECT admin.find_account(:name) AS id")

# These never fall back to the normal form. Once "bram " is gone, a retry would remove "bram".
REMOVALS = frozenset({"Erase", "DeletePerson"})


@dataclass(frozen=True)
class Normaliser:
    method: Method
    store: Store

    async def request(self, request: Message, caller: Caller) -> Message:
        """Change it in place, and return it. A call between services is left as it is."""
        if self.method.call.route and (values := list(odd_values(request))):
            for kind in Kind:
                if of_kind := [value for value in values if value.kind is kind]:
                    spellings = await self._stored(request, caller, of_kind)
                    for value, stored in zip(of_kind, spellings, strict=True):
                        self._settle(value, stored)
            field_limits.enforce(request)  # NFC can lengthen a name
        return request

    async def stream(
        self, requests: AsyncIterator[Message], caller: Caller
    ) -> AsyncIterator[Message]:
        """An upload's fields may come in any order, so its key is held until its last message."""
        named, file_names = UploadDocumentRequest(), set()
        async for request in requests:
            if not isinstance(request, UploadDocumentRequest):
                yield await self.request(request, caller)
                continue
            named.key, request.key = request.key or named.key, ""
            if request.file_name:  # a form gives it twice: as a field, and escaped in a header
                named.file_name = request.file_name
                file_names.add(request.file_name)
            request.file_name = names.clean(request.file_name)
            await self.request(request, caller)
            named.scope_path = request.scope_path or named.scope_path
            if request.end:
                request.key = await self._document_key(named, file_names, caller)
                field_limits.enforce(request)
            yield request

    async def _document_key(
        self, named: UploadDocumentRequest, file_names: Collection[str], caller: Caller
    ) -> str:
        """A key that is the file's name, or a path to it, is cleaned where another is refused.

        Clients send it uncleaned, so that the file still replaces a document stored under it.
        """
        named.key = key = named.key or named.file_name
        is_from_file = any(f"/{key}".endswith(f"/{name}") for name in file_names)
        try:
            await self.request(named, caller)
        except InvalidArgument as refusal:
            if refusal.field != "key" or not is_from_file or not (cleaned := names.clean(key)):
                raise
            return cleaned
        return named.key

    async def _stored(
        self, request: Message, caller: Caller, values: Sequence[OddValue]
    ) -> Spellings:
        kind = values[0].kind
        if kind is Kind.ACCOUNT:
            return [v.sent if await self._account_id(v.sent) else None for v in values]
        if kind is Kind.LABEL:
            return [None] * len(values)
        # Sign-in and the operator have no Account but the one that the request names.
        account_id = caller.account or await self._account_id(getattr(request, "account", ""))
        async with self.store.unit_of_work(account_id) as uow:
            if kind is Kind.SCOPE:
                return await stored_names.stored_ancestors(uow, caller, values)
            if kind in (Kind.PEER_KEY, Kind.PEER_NAME):
                return await stored_names.stored_peers(uow, values)
            return await stored_names.stored_in_scopes(uow, caller, values, to_remove=self._removes)

    async def _account_id(self, name: str) -> UUID | None:
        async with self.store.unit_of_work(None) as uow:
            found: UUID | None = (await uow.one(FIND_ACCOUNT, name=name)).id
        return found

    @property
    def _removes(self) -> bool:
        return self.method.descriptor.name in REMOVALS

    def _settle(self, value: OddValue, stored: str | None) -> None:
        kind, place = value.kind, value.place
        if stored is not None:
            below = value.sent.removeprefix(stored) if kind is Kind.SCOPE else ""
            value.replace_with(stored + (below and normal_form(kind, below, place)))
        elif self.method.is_public:
            # A name that is no name fails as a wrong one does, or anybody could tell which exist.
            with suppress(InvalidArgument):
                value.replace_with(normal_form(kind, value.sent, place))
        else:
            value.replace_with(normal_form(kind, value.sent, place))
            if self._removes:
                raise InvalidArgument(
                    f"Nothing is stored under {place} as it was sent, with a space at an end or "
                    "not in NFC. This call removes data, so send the exact spelling.",
                    place,
                )

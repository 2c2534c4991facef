"""Puts a public request's paths, keys and names in normal form, before its use case sees them.

Release 0.1.0 stored names as they were sent. A value that matches such a name exactly is left
alone, so "bram " still reaches its own data and not that of "bram". Only a value that is not in
normal form costs a query.
"""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from google.protobuf.message import Message

from memhouse.document.v1.document_pb2 import UploadDocumentRequest
from memhouse.errors import InvalidArgument
from memhouse.wire import field_limits, names
from memhouse.wire.catalogue import Method
from memhouse_rpc import stored_names
from memhouse_rpc.account_lookup import find_account
from memhouse_rpc.caller import Caller
from memhouse_rpc.name_fields import NameKind, UnnormalisedField, normal_form, unnormalised_fields
from memhouse_rpc.stored_names import Spellings
from memhouse_store.database import Store

# These never fall back to the normal form. Once "bram " is gone, a retry would remove "bram".
DELETING_RPCS = frozenset({"Erase", "DeletePerson"})


@dataclass(frozen=True)
class Normaliser:
    """Normalises the requests of one RPC."""

    method: Method
    store: Store

    async def request(self, request: Message, caller: Caller) -> Message:
        """Normalise the request in place, and return it. Internal RPCs are left alone."""
        if self.method.call.route and (values := list(unnormalised_fields(request))):
            for kind in NameKind:
                if of_kind := [value for value in values if value.kind is kind]:
                    spellings = await self._stored_spellings(request, caller, of_kind)
                    for value, stored in zip(of_kind, spellings, strict=True):
                        self._replace(value, stored)
            field_limits.enforce(request)  # NFC can lengthen a name
        return request

    async def stream(
        self, requests: AsyncIterator[Message], caller: Caller
    ) -> AsyncIterator[Message]:
        """Normalise each request. An upload's key depends on its scope, so it is settled last."""
        header, file_names = UploadDocumentRequest(), set()
        async for request in requests:
            if not isinstance(request, UploadDocumentRequest):
                yield await self.request(request, caller)
                continue
            header.key, request.key = request.key or header.key, ""
            if request.file_name:  # a form gives it twice: as a field, and escaped in a header
                header.file_name = request.file_name
                file_names.add(request.file_name)
            request.file_name = names.clean(request.file_name)
            await self.request(request, caller)
            header.scope_path = request.scope_path or header.scope_path
            if request.end:
                request.key = await self._document_key(header, file_names, caller)
                field_limits.enforce(request)
            yield request

    async def _document_key(
        self, header: UploadDocumentRequest, file_names: Collection[str], caller: Caller
    ) -> str:
        """Return the upload's key. If it is invalid but comes from the file's name, clean it.

        Clients send it uncleaned, so that the file still replaces a document stored under that
        name.
        """
        header.key = key = header.key or header.file_name
        is_from_file = any(f"/{key}".endswith(f"/{name}") for name in file_names)
        try:
            await self.request(header, caller)
        except InvalidArgument as refusal:
            if refusal.field != "key" or not is_from_file or not (cleaned := names.clean(key)):
                raise
            return cleaned
        return header.key

    async def _stored_spellings(
        self, request: Message, caller: Caller, values: Sequence[UnnormalisedField]
    ) -> Spellings:
        kind = values[0].kind
        if kind is NameKind.ACCOUNT:
            return [v.sent if await find_account(self.store, v.sent) else None for v in values]
        if kind is NameKind.LABEL:
            return [None] * len(values)
        # Sign-in and the operator have no Account but the one that the request names.
        account_id = caller.account or await find_account(
            self.store, getattr(request, "account", "")
        )
        async with self.store.unit_of_work(account_id) as uow:
            if kind is NameKind.SCOPE:
                return await stored_names.stored_ancestors(uow, caller, values)
            if kind in (NameKind.PEER_KEY, NameKind.PEER_NAME):
                return await stored_names.stored_peers(uow, values)
            return await stored_names.stored_in_scopes(
                uow, caller, values, for_deletion=self._deletes
            )

    @property
    def _deletes(self) -> bool:
        return self.method.descriptor.name in DELETING_RPCS

    def _replace(self, value: UnnormalisedField, stored: str | None) -> None:
        kind, field_path = value.kind, value.field_path
        if stored is not None:
            below = value.sent.removeprefix(stored) if kind is NameKind.SCOPE else ""
            value.replace_with(stored + (below and normal_form(kind, below, field_path)))
        elif self.method.is_public:
            # An invalid name must fail like an unknown one, or anybody could tell which exist.
            with suppress(InvalidArgument):
                value.replace_with(normal_form(kind, value.sent, field_path))
        else:
            value.replace_with(normal_form(kind, value.sent, field_path))
            if self._deletes:
                raise InvalidArgument(
                    f"Nothing is stored under {field_path} as it was sent, with a space at an end "
                    "or not in NFC. This call removes data, so send the exact spelling.",
                    field_path,
                )

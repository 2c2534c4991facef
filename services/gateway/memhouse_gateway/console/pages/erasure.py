"""An erasure's preview, the list of those made, and a receipt."""

from contextlib import suppress

from starlette.responses import Response

from memhouse.errors import NotFound, PermissionDenied
from memhouse.wire.json_codec import Json
from memhouse_gateway.console import security
from memhouse_gateway.console.page_request import Done, Page, Visit
from memhouse_gateway.console.rendering import render

ERASED = "It is erased, and gone from every read."


async def listing(visit: Visit) -> Json:
    return await visit.page("ListErasures")


async def preview(visit: Visit) -> Json:
    """The address names a field of Erase as `what`, and gives its value as `id`."""
    query = visit.request.query_params
    field, value = query.get("what", "message_id"), query.get("id", "")
    # A pasted UUID may be trimmed. A key may not: "bram " can be somebody other than "bram".
    named = {field: value.strip() if field in ("message_id", "document_id") else value}
    named["scope_path"] = query.get("scope_path", "")
    which_session = {
        "with_peer_key": query.get("with_peer_key", ""),
        "group": query.get("group") == "true",
    }
    counted = await visit.ask("Erase", **named | which_session | {"preview": True})
    return counted | {"named": named | which_session, "source": await _source(visit, named)}


async def _source(visit: Visit, named: Json) -> Json:
    """A document's name, and the statements of it or of a message, if the person may read them."""
    for rpc, field in (("GetDocument", "document_id"), ("GetIngestStatus", "message_id")):
        if field in named:
            with suppress(NotFound, PermissionDenied):
                return await visit.ask(rpc, **{field: named[field]})
    return {}


async def erase(visit: Visit) -> Done | Response:
    erased = await visit.submit("Erase")
    if not erased["receipt_token"]:
        return Done(ERASED, f"/console/erasures/{erased['erasure_id']}")
    response = render(visit.request, "farewell", **erased)  # their sign-in has gone with them
    security.forget(response, security.SESSION)
    return response


async def receipt(visit: Visit) -> Json:
    return await visit.page("GetErasure")


PAGES = [
    Page("/erasures", "erasures", listing),
    Page("/erasures/new", "erase", preview, {"erase": erase}),
    Page("/erasures/{erasure_id}", "receipt", receipt),
]

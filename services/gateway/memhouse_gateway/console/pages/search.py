"""Search, and a curator's preview of what somebody else would be given."""

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Page, Visit

RESULTS = 25


async def search(visit: Visit) -> Json:
    found = None
    if visit.request.query_params.get("query", "").strip():
        scope_path = visit.scope()
        found = await visit.look(
            "Search", scope_path=scope_path, include_descendants=True, limit=RESULTS
        )
    return {"found": found, "scopes": await visit.scopes()}


async def preview_form(visit: Visit) -> Json:
    return {"scopes": await visit.scopes()}


async def preview(visit: Visit) -> Json:
    """It is a form's action, so that no link can put a look into the audit chain."""
    return await visit.submit("PreviewReader", include_descendants=True)


PAGES = [
    Page("/search", "search", search),
    Page("/preview", "preview", preview_form, {"preview": preview}),
]

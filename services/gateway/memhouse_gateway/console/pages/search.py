"""Search, and a curator's preview of what somebody else would be given."""

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Page, PageRequest

RESULT_LIMIT = 25


async def search(page_request: PageRequest) -> Json:
    found = None
    if page_request.request.query_params.get("query", "").strip():
        scope_path = page_request.current_scope()
        found = await page_request.call_with_url(
            "Search", scope_path=scope_path, include_descendants=True, limit=RESULT_LIMIT
        )
    return {"found": found, "scopes": await page_request.readable_scopes()}


async def preview_form(page_request: PageRequest) -> Json:
    return {"scopes": await page_request.readable_scopes()}


async def preview(page_request: PageRequest) -> Json:
    """Run the preview. It needs a POST, so that following a link cannot write an audit entry."""
    return await page_request.call_with_form("PreviewReader", include_descendants=True)


PAGES = [
    Page("/search", "search", search),
    Page("/preview", "preview", preview_form, {"preview": preview}),
]

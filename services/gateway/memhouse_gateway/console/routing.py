"""The console's routes. A form posts to its own page, and names its action in the field `do`."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from memhouse.errors import InvalidArgument, MemhouseError, NotFound, Unauthenticated
from memhouse.wire.json_codec import Json
from memhouse.wire.status import http_status
from memhouse_gateway.console import security, sign_in
from memhouse_gateway.console.forms import read_form
from memhouse_gateway.console.page_request import Done, Page, Visit
from memhouse_gateway.console.pages import PAGES, documents
from memhouse_gateway.console.rendering import here, redirect, render
from memhouse_gateway.console.security import ROOT
from memhouse_rpc.bearer import bearer_credential
from memhouse_rpc.channels import Channels

log = logging.getLogger(__name__)


async def _show(page: Page, visit: Visit, shown: Json, error: MemhouseError | None) -> Response:
    """If the page's content cannot be had, its heading and its filters are still drawn."""
    try:
        values = await page.view(visit) | {"loaded": True}
    except Unauthenticated:
        raise
    except MemhouseError as failure:
        values, error = {"loaded": False}, error or failure
    status, csrf = http_status(error) if error else 200, security.csrf_token(visit.token)
    values |= {"visit": visit, "csrf": csrf, "error": error, "shown": shown}
    return render(visit.request, page.template, status, **values)


async def _act(page: Page, visit: Visit) -> Response:
    security.check_site(visit.request)
    try:
        visit.form = await read_form(visit.request, with_files=page.takes_files)
        security.check_token(visit.token, visit.form.get("csrf"))
        action = {"sign_out": sign_in.sign_out, **page.actions}.get(visit.sent("do"))
        if action is None:
            raise InvalidArgument("This page has no such action.")
        outcome = await action(visit)
    except Unauthenticated:
        raise
    except MemhouseError as refused:
        return await _show(page, visit, {}, refused)
    finally:
        await visit.form.close()
    if isinstance(outcome, Done):
        return redirect(visit.request, outcome.to or here(visit.request), outcome.notice)
    return outcome if isinstance(outcome, Response) else await _show(page, visit, outcome, None)


async def _open(page: Page, visit: Visit) -> Response:
    return await (
        _act(page, visit) if visit.request.method == "POST" else _show(page, visit, {}, None)
    )


async def _visit(
    channels: Channels, respond: Callable[[Visit], Awaitable[Response]], request: Request
) -> Response:
    try:
        token = bearer_credential(f"Bearer {request.cookies.get(security.SESSION, '')}")
        visit = Visit(request, channels, token)
        visit.me = await visit.ask("GetSelf")
        return await respond(visit)
    except Unauthenticated:
        return sign_in.ask_to_sign_in(request)
    except MemhouseError as failure:
        error = failure
    except ClientDisconnect:
        error = InvalidArgument("The request was cut off.")
    except Exception:
        log.exception("A console page failed")
        error = MemhouseError("The page failed inside the gateway. See its log.")
    return render(request, "failure", http_status(error), error=error)


async def _home(request: Request) -> Response:
    return redirect(request, f"{ROOT}/search")


async def _nothing(_: Visit) -> Json:
    raise NotFound("There is no such page.")


def routes(channels: Channels, account: str | None) -> list[BaseRoute]:
    """`account` is the name that the sign-in form offers."""
    both, visited = ["GET", "POST"], partial(partial, _visit, channels)
    return [
        *(Route(path, _home) for path in ("/", ROOT, f"{ROOT}/")),
        Mount(f"{ROOT}/static", StaticFiles(packages=[(str(__package__), "static")])),
        Route(sign_in.PATH, partial(sign_in.sign_in, channels, account), methods=both),
        Route(f"{ROOT}/documents/{{document_id}}/content", visited(documents.download)),
        *(
            Route(ROOT + page.path, visited(partial(_open, page)), methods=both)
            for page in (*PAGES, Page("/{other:path}", "layout", _nothing))
        ),
    ]

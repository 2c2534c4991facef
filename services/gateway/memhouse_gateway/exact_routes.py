"""Finds a REST route by one lookup. Starlette's router would try a hundred patterns in turn."""

from collections.abc import Sequence

from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send


class ExactRoutesMiddleware:
    """Serves the routes whose paths have no parameter, and passes any other request on.

    `routes` must also be the router's first, and their endpoints must raise nothing.
    """

    def __init__(self, app: ASGIApp, routes: Sequence[Route]) -> None:
        self._app = app
        self._routes = {
            (verb, route.path): route
            for at, route in enumerate(routes)
            for verb in route.methods or ()
            if not route.param_convertors and not _is_matched(verb, route.path, routes[:at])
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._routes.get((scope["method"], scope["path"])) if "method" in scope else None
        if route is None:
            return await self._app(scope, receive, send)
        scope["route"] = route
        response = await route.endpoint(Request(scope, receive, send))
        await response(scope, receive, send)
        return None


def _is_matched(verb: str, path: str, routes: Sequence[Route]) -> bool:
    return any(verb in (each.methods or ()) and each.path_regex.match(path) for each in routes)

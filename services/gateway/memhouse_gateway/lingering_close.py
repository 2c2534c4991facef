"""Lets a client finish sending a request that has already been refused."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_SECONDS = 60
IDLE_SECONDS = 5


class LingeringCloseMiddleware:
    """Sends an error at once, but ends the response only after discarding the rest of the body.

    Many clients read nothing until they have sent everything. If the connection closed before
    that, they would see a broken pipe and not the error.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] != "http":
            return self._app(scope, receive, send)
        has_more, is_error = True, False

        async def note_end() -> Message:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        def linger(message: Message) -> Awaitable[None]:
            nonlocal is_error
            if message["type"] == "http.response.start":
                is_error = message["status"] >= 400
            elif is_error and has_more and not message.get("more_body"):
                return _end_after_request(message, receive, send)
            return send(message)

        return self._app(scope, note_end, linger)


async def _end_after_request(last: Message, receive: Receive, send: Send) -> None:
    await send({**last, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(MAX_SECONDS):
            has_more = True
            while has_more:
                async with asyncio.timeout(IDLE_SECONDS):
                    has_more = (await receive()).get("more_body", False)
    await send({"type": "http.response.body"})

"""Turns an RPC's stream of answers into one HTTP response."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from starlette.responses import JSONResponse, Response, StreamingResponse

from memhouse.errors import MemhouseError
from memhouse.wire.json_codec import to_json
from memhouse_gateway.error_responses import failure_body

LINES = "application/x-ndjson"
AS_FILE = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"}

Answers = AsyncGenerator[Any, None]


async def download(answers: Answers) -> Response:
    """A refusal comes before the first piece. A later failure breaks the connection off."""
    async for first in answers:
        if first.file:
            break

    async def pieces() -> AsyncIterator[bytes]:
        async with aclosing(answers):
            yield first.file
            async for answer in answers:
                yield answer.file

    length = {"Content-Length": str(first.size)} if hasattr(first, "size") else {}
    return StreamingResponse(pieces(), 200, AS_FILE | length, "application/octet-stream")


async def last_answer(answers: Answers) -> Response:
    last = await anext(answers)
    async for answer in answers:
        last = answer
    return JSONResponse({"data": to_json(last)})


async def each_answer(answers: Answers) -> Response:
    """One a line. The status has gone with the first, so a later failure is the last line."""
    first = await anext(answers)

    async def bodies() -> AsyncIterator[object]:
        async with aclosing(answers):
            try:
                yield {"data": to_json(first)}
                async for answer in answers:
                    yield {"data": to_json(answer)}
            except MemhouseError as error:
                yield failure_body(error)

    return StreamingResponse((json.dumps(body) + "\n" async for body in bodies()), media_type=LINES)

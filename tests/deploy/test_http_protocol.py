"""A response takes one write, and no head is left unsent."""

import asyncio
from unittest.mock import Mock

import pytest
import uvicorn
from starlette.responses import Response
from uvicorn.server import ServerState

from memhouse_deploy.http_protocol import HttpProtocol


async def echo(scope, receive, send):
    await Response((await receive())["body"])(scope, receive, send)


@pytest.mark.parametrize(
    ("request_bytes", "start", "end"),
    [
        (b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi", b"HTTP/1.1 200", b"\r\n\r\nhi"),
        (b"HEAD / HTTP/1.1\r\n\r\n", b"HTTP/1.1 200", b"\r\n\r\n"),
        (b"HEAD / HTTP/1.0\r\n\r\n", b"HTTP/1.1 200", b"close\r\n\r\n"),
        (
            b"PUT / HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n",
            b"HTTP/1.1 100",
            b"",
        ),
        (b"\0", b"HTTP/1.1 400", b"received."),
    ],
)
async def test_an_answer_is_one_write(request_bytes, start, end):
    written = asyncio.Queue()
    transport = Mock(
        get_extra_info=lambda _: None,
        is_closing=lambda: transport.close.called,
        write=written.put_nowait,
        writelines=lambda parts: written.put_nowait(b"".join(parts)),
    )
    protocol = HttpProtocol(uvicorn.Config(echo, ws="none", log_config=None), ServerState(), {})
    protocol.connection_made(transport)

    protocol.data_received(request_bytes)

    answer = await asyncio.wait_for(written.get(), 5)
    for task in protocol.tasks:
        task.cancel()
    protocol.connection_lost(None)
    assert answer.startswith(start)
    assert answer.endswith(end)

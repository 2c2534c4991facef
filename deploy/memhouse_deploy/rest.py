"""Serves the gateway over HTTP."""

import asyncio
import logging
import math
import os
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

import uvicorn

from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_rpc.channels import Channels


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Drop uvicorn's error about calls that outlast a shutdown: they are told to retry."""
    return "timeout graceful shutdown" not in str(record.msg)


logging.getLogger("uvicorn.error").addFilter(_is_worth_logging)


def bind(address: str) -> socket.socket:
    """Open the listening socket early, so that a port in use fails before anything starts."""
    host, _, port = address.rpartition(":")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), int(port)), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise CommandFailed(f"Cannot listen on port {port} of {host}: {cause.lower()}.") from None
    # Without this, a response's body waits 40 ms for the TCP acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # the command has its own handlers


@asynccontextmanager
async def serving(
    listener: socket.socket, channels: Channels, settings: Settings
) -> AsyncIterator[None]:
    from memhouse_gateway import app  # a process without the gateway need not load it

    config = uvicorn.Config(
        app.build(channels, settings.account, settings.max_calls),
        http="httptools",
        interface="asgi3",
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,  # a query string holds users' text
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=math.ceil(settings.drain_seconds),
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task

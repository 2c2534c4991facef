"""One call from the terminal to a running deployment."""

import asyncio
from argparse import Namespace
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from google.protobuf.message import Message

from memhouse.errors import Overloaded, RateLimited, Unavailable
from memhouse.wire.catalogue import METHODS
from memhouse_deploy.commands.credentials import credential_for
from memhouse_deploy.embedded.data_dir import DataDir, with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_rpc.channels import Channels

MOST_WAITS, LONGEST_WAIT_SECONDS = 10, 10

Answer = dict[str, Any]


@asynccontextmanager
async def connected(
    settings: Settings, key: str | None, service: str
) -> AsyncIterator[tuple[Channels, str]]:
    """The credential is yielded too. `key` is as for `credential_for`, or None to send none."""
    found = with_client_file(settings)
    if not found.addresses:
        raise CommandFailed(
            f"No stack has run in {DataDir.of(settings).path}: start `memhouse up`, "
            f"or set MEMHOUSE_DATA_DIR or MEMHOUSE_{service.upper()}_ADDRESS."
        )
    address = found.required(f"{service}_address", f"it says where the {service} service is")
    credential = credential_for(settings, key) if key else ""
    channels = Channels({service: address}, settings.tls)
    try:
        yield channels, credential
    except Unavailable:
        if not await channels.not_serving():
            raise  # the service is there, and has said what is not
        raise CommandFailed(
            f"The {service} service at {address} is unavailable: "
            "is it or `memhouse up` running, and do the TLS settings agree?"
        ) from None
    finally:
        await channels.close()


async def when_admitted(attempt: Callable[[], Awaitable[Answer]]) -> Answer:
    """Wait out a rate limit or an overload, unless that would take long."""
    for _ in range(MOST_WAITS):
        try:
            return await attempt()
        except RateLimited as limited:
            if limited.retry_after > LONGEST_WAIT_SECONDS:
                raise
            await asyncio.sleep(limited.retry_after)
        except Overloaded:
            await asyncio.sleep(1)
    return await attempt()


async def call(
    settings: Settings, key: str | None, request: type[Message], /, **fields: object
) -> Answer:
    async with connected(settings, key, METHODS[request].owner) as (channels, credential):
        rpc = METHODS[request].descriptor.name
        return await when_admitted(lambda: channels.ask(credential, rpc, **fields))


async def pages(
    settings: Settings, key: str, request: type[Message], /, **fields: object
) -> AsyncIterator[Answer]:
    token = None
    while token != "":
        yield (
            page := await call(settings, key, request, **fields, page_size=1000, page_token=token)
        )
        token = page["next_page_token"]


async def every_page(
    settings: Settings, key: str, request: type[Message], items: str, /, **fields: object
) -> list[Answer]:
    return [item async for page in pages(settings, key, request, **fields) for item in page[items]]


def fields_for(request: type[Message], arguments: Namespace) -> Answer:
    """The arguments that are named like the request's fields."""
    return {n: v for n, v in vars(arguments).items() if n in request.DESCRIPTOR.fields_by_name}

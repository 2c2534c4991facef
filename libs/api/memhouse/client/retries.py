"""Which failed calls are made again, and when."""

import random
import time
from collections.abc import Awaitable, Callable
from typing import Any
from uuid import uuid4

from memhouse import errors
from memhouse.client.transports import Unreached
from memhouse.wire.catalogue import Method
from memhouse.wire.json_codec import Json

FIRST_PAUSE, LONGEST_PAUSE = 0.1, 3

# A message has a request id, and the same bytes make no second version of a document.
REPEATABLE_POSTS = {"Search", "GetContext", "Ingest", "IngestBatch", "UploadDocument"}


def with_request_ids(method: Method, fields: Json) -> Json:
    def identified(message: Any) -> Any:
        if isinstance(message, dict) and not message.get("request_id"):
            return message | {"request_id": uuid4().hex}
        return message

    match method.descriptor.name, fields:
        case "Ingest", _:
            return dict(identified(fields))
        case "IngestBatch", {"messages": list(messages)}:
            return fields | {"messages": [identified(message) for message in messages]}
    return fields


def _worth_repeating(method: Method) -> tuple[type[errors.MemhouseError], ...]:
    route = method.call.route
    if (route and route.verb == "GET") or method.descriptor.name in REPEATABLE_POSTS:
        return (errors.RateLimited, errors.Unavailable, errors.DeadlineExceeded)
    return (errors.RateLimited, errors.Overloaded, Unreached)


async def retried(
    method: Method,
    attempt: Callable[[], Awaitable[Json]],
    seconds: float,
    sleep: Callable[[float], Awaitable[None]],
) -> Json:
    """The seconds count from the first failure."""
    pause, give_up = FIRST_PAUSE, None
    while True:
        try:
            return await attempt()
        except _worth_repeating(method) as failure:
            give_up = give_up or time.monotonic() + seconds
            asked = failure.retry_after if isinstance(failure, errors.RateLimited) else 0
            wait = asked + random.uniform(pause / 2, pause)
            if time.monotonic() + wait > give_up:
                raise
        await sleep(wait)
        pause = min(2 * pause, LONGEST_PAUSE)

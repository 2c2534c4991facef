"""Makes a backfill's calls, and repeats them through an outage or a rate limit."""

import asyncio
from dataclasses import dataclass
from typing import TypeVar

from google.protobuf.message import Message

from memhouse.errors import DeadlineExceeded, Overloaded, RateLimited, Unavailable
from memhouse_rpc.channels import Channels

RETRY_DELAYS_SECONDS = (0.5, 1, 2, 4, 8, 15, 30)

Response = TypeVar("Response", bound=Message)


@dataclass
class RetryingCaller:
    """A connection for calls that are safe to repeat."""

    channels: Channels
    credential: str
    _has_answered: bool = False

    async def call(self, request: Message, response_type: type[Response]) -> Response:
        """Retry through an outage, but fail at once if the service has never answered."""
        delays = iter(RETRY_DELAYS_SECONDS)
        while True:
            try:
                response = await self.channels.call(request, response_type, self.credential)
            except (Unavailable, DeadlineExceeded, RateLimited) as error:
                self._has_answered |= isinstance(error, RateLimited | Overloaded)
                if isinstance(error, RateLimited):
                    await asyncio.sleep(error.retry_after)
                elif self._has_answered and (delay := next(delays, None)):
                    await asyncio.sleep(delay)
                else:
                    raise
            else:
                self._has_answered = True
                return response

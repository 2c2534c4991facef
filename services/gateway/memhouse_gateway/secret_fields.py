"""Keeps passphrases and private keys out of URLs, which proxies log.

A secret field has the option `debug_redact`. Where a route has no body, it comes in a header.
"""

from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
from starlette.requests import Request

from memhouse.errors import InvalidArgument, Unavailable
from memhouse.wire.json_codec import Json

RECIPIENTS = "recipients"
AGE_START = b"age-encryption.org/"


@cache
def secret_headers(message: Descriptor) -> dict[str, str]:
    """The header of each secret field, by the field's name."""
    secret = (field.name for field in message.fields if field.GetOptions().debug_redact)
    return {name: f"Memhouse-{name.title()}" for name in secret}


def check_url(query: Iterable[tuple[str, str]], message: Descriptor) -> None:
    for name, text in query:
        if name in secret_headers(message):
            raise InvalidArgument(f"{name} is a secret, and must not be in the URL.", name)
        # An unset shell variable must not turn an encrypted export into a clear one.
        if name == RECIPIENTS and text in ("", "[]"):
            raise InvalidArgument(f"{name} is empty. Name a public key, or leave it out.", name)


def from_headers(request: Request, message: Descriptor) -> Json:
    fields: Json = {}
    for name, header in secret_headers(message).items():
        if (value := request.headers.get(header)) is not None:
            try:
                fields[name] = value.encode("latin-1").decode()
            except UnicodeError:
                raise InvalidArgument(f"The header {header} is not in UTF-8.", name) from None
    return fields


async def encrypted_as_asked(
    request: Message, responses: AsyncGenerator[Any, None]
) -> AsyncGenerator[Any, None]:
    """A service of an earlier release ignores the fields, and would send the file in the clear."""
    is_unchecked = any(getattr(request, name, None) for name in (RECIPIENTS, "passphrase"))
    async with aclosing(responses):
        async for response in responses:
            if is_unchecked and response.file:
                if not response.file.startswith(AGE_START):
                    raise Unavailable("The service cannot encrypt. Finish its upgrade first.")
                is_unchecked = False
            yield response

"""The value types of the settings, each with its check."""

import re
from collections.abc import Callable
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from memhouse_rpc.hosts import parse_entry


def _must_be(expected: str, is_valid: Callable[[str], object]) -> AfterValidator:
    """The error says what was expected and never quotes the value, which may be a secret."""

    def check(value: str) -> str:
        try:
            if is_valid(value.strip()):
                return value.strip()
        except ValueError:
            pass
        raise ValueError(f"it must be {expected}")

    return AfterValidator(check)


def _has_host(url: str, *schemes: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0


def _is_host_and_port(address: str) -> bool:
    host, _, port = address.rpartition(":")
    return bool(host) and port.isdecimal() and int(port) < 2**16


Provider = Literal["openai", "local"]
HttpUrl = Annotated[
    str, _must_be("an http:// or https:// URL", lambda u: _has_host(u, "http", "https"))
]
DatabaseUrl = Annotated[
    str, _must_be("a postgresql:// URL", lambda u: urlsplit(u).scheme in ("postgresql", "postgres"))
]
# One URL may list several hosts with commas, so only a comma before a scheme separates two URLs.
DatabaseUrls = Annotated[
    tuple[DatabaseUrl, ...],
    BeforeValidator(
        lambda v: re.split(r",\s*(?=\w+://)", v.strip(", \n")) if isinstance(v, str) else v
    ),
]
NatsUrls = Annotated[
    str,
    _must_be(
        "nats:// URLs", lambda urls: all(_has_host(u, "nats", "tls") for u in urls.split(","))
    ),
]
Address = Annotated[str, _must_be("HOST:PORT", _is_host_and_port)]
Key = Annotated[str, _must_be("printable ASCII", lambda k: k.isascii() and k.isprintable())]
Secret = Annotated[Key, Field(min_length=32)]
_SPLIT_AT_COMMAS = BeforeValidator(
    lambda v: {*map(str.strip, v.split(","))} - {""} if isinstance(v, str) else v
)
CommaSeparated = Annotated[frozenset[str], _SPLIT_AT_COMMAS]
Hosts = Annotated[
    frozenset[
        Annotated[str, _must_be("HOST or HOST:PORT, with no scheme, path or wildcard", parse_entry)]
    ],
    _SPLIT_AT_COMMAS,
]
OcrLanguages = Annotated[
    str,
    _must_be(
        "Tesseract's language codes, with commas between them",
        lambda codes: all(re.fullmatch(r" *[a-z]{3}(_[a-z]+)* *", c) for c in codes.split(",")),
    ),
]
Count = Annotated[int, Field(ge=1, le=10_000)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Delay = Annotated[float, Field(ge=0, le=30 * 86_400)]

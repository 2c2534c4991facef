"""Compares hosts however they are spelt: in capitals, or with the scheme's default port."""

import re
from contextlib import suppress
from ipaddress import IPv6Address
from typing import NamedTuple
from urllib.parse import urlsplit

from yarl import URL

DEFAULT_PORTS = {"http": 80, "https": 443}
ENTRY = re.compile(r"(?P<name>[^\s:/\\@?#*\[\]]+|\[[\w:.%]+\])(:(?P<port>[0-9]{1,5}))?")


class Host(NamedTuple):
    """A name in lower case or an address, with a port. A list's entry may have none."""

    name: str
    port: int | None


def _normal_name(name: str) -> str:
    return IPv6Address(name.strip("[]")).compressed if ":" in name else name.lower()


def host_of(url: str) -> Host | None:
    """What an http:// or https:// URL connects to. None for any other text."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in DEFAULT_PORTS and parts.hostname:
            port = DEFAULT_PORTS[parts.scheme] if parts.port is None else parts.port
            return Host(_normal_name(parts.hostname), port)
    return None


def parse_entry(entry: str) -> set[Host]:
    """Read `host` or `host:port`, or raise ValueError. An international name has two spellings."""
    is_bare_address = entry.count(":") > 1 and not entry.startswith("[")
    if not (found := ENTRY.fullmatch(f"[{entry}]" if is_bare_address else entry)):
        raise ValueError
    name, port = _normal_name(found["name"]), int(found["port"]) if found["port"] else None
    if port is not None and not 0 < port < 2**16:
        raise ValueError
    ascii_name = URL.build(host=name).raw_host or name
    return {
        Host(each, port) for each in (name, ascii_name, URL.build(host=ascii_name).host) if each
    }

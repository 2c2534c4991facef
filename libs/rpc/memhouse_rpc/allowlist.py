"""The folders, hosts and secrets that the operator lets connectors, webhooks and models use."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from memhouse.errors import InvalidArgument
from memhouse_rpc.hosts import Host, host_of, parse_entry

REMEDIES = {
    "folder_not_allowed": "must be an absolute path within MEMHOUSE_ALLOWED_FOLDERS",
    "host_not_allowed": "must be a plain URL on a host in MEMHOUSE_ALLOWED_HOSTS",
    "secret_not_allowed": "must be a reference in MEMHOUSE_ALLOWED_SECRETS, not a key",
    "secret_missing": "names a variable or a file that is not there",
}
# Azure's addresses need this one. Any other query could hold a key, and URLs are stored and shown.
ALLOWED_QUERY = re.compile(r"(api-version=[\w.-]+)?", re.ASCII)


class NotAllowed(Exception):
    """A setting names a folder, a host or a secret that is not allowed, or not there."""

    def __init__(self, error_class: str, field: str) -> None:
        super().__init__(error_class)
        self.error_class = error_class
        self.field = field

    def for_caller(self) -> InvalidArgument:
        return InvalidArgument(f"{self.field} {REMEDIES[self.error_class]}.", self.field)


@cache
def _parsed(entries: frozenset[str]) -> set[Host]:
    return {host for entry in entries for host in parse_entry(entry)}


@dataclass(frozen=True, slots=True)
class Allowlist:
    """Each method checks one value, and raises `NotAllowed` with the name of its `field`."""

    folders: frozenset[str] = frozenset()
    hosts: frozenset[str] = frozenset()  # host, or host:port
    secrets: frozenset[str] = frozenset()  # env:NAME, or file:PATH

    def folder(self, path: str, field: str) -> Path:
        """Return the path with its symbolic links resolved."""
        real = Path(os.path.realpath(path))
        within = any(real.is_relative_to(os.path.realpath(folder)) for folder in self.folders)
        if not within or not Path(path).is_absolute():
            raise NotAllowed("folder_not_allowed", field)
        return real

    def url(self, url: str, field: str) -> str:
        if not (host := host_of(url)) or not self._has(host):
            raise NotAllowed("host_not_allowed", field)
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.fragment or not ALLOWED_QUERY.fullmatch(parts.query):
            raise NotAllowed("host_not_allowed", field)
        return url

    def _has(self, host: Host) -> bool:
        return not _parsed(self.hosts).isdisjoint((host, Host(host.name, None)))

    def reference(self, reference: str, field: str) -> str:
        """Check a reference to a secret, without reading the secret."""
        if reference not in self.secrets:
            raise NotAllowed("secret_not_allowed", field)
        return reference

    def secret(self, reference: str | None, field: str) -> str | None:
        """Read the secret from the environment variable or the file that the reference names."""
        if not reference:
            return None
        kind, _, name = self.reference(reference, field).partition(":")
        try:
            return (os.environ[name] if kind == "env" else Path(name).read_text("utf-8")).strip()
        except (KeyError, OSError, ValueError):
            raise NotAllowed("secret_missing", field) from None

"""Which model serves a role: the Account's own choice, else the deployment's."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from memhouse_models.failures import Repairable

Provider = Literal["openai", "local"]


class Role(StrEnum):
    INGEST_EXTRACTOR = "ingest_extractor"
    DREAM_REASONER = "dream_reasoner"
    EMBEDDER = "embedder"


@dataclass(frozen=True, slots=True)
class Endpoint:
    role: Role
    provider: Provider
    context_tokens: int
    model: str = ""
    base_url: str = ""
    api_key: str = field(default="", repr=False)

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{self.provider} {self.base_url} {self.model}".encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Choice:
    """An Account's setting for one role. It holds a reference to a secret, never the secret."""

    provider: Provider
    model: str | None
    base_url: str | None
    api_key_ref: str | None
    context_tokens: int | None


@dataclass(frozen=True, slots=True)
class Allowlist:
    """What the operator lets an Account's settings name."""

    hosts: frozenset[str] = frozenset()  # host, or host:port
    secrets: frozenset[str] = frozenset()  # env:NAME, or file:PATH

    def allows_url(self, url: str) -> bool:
        try:
            parts = urlsplit(url)
            names = {parts.hostname, f"{parts.hostname}:{parts.port}"}
        except ValueError:
            return False
        plain = "@" not in parts.netloc and not parts.query and not parts.fragment
        return plain and parts.scheme in ("http", "https") and not self.hosts.isdisjoint(names)

    def read_secret(self, reference: str) -> str:
        if reference not in self.secrets:
            raise Repairable("secret_not_allowed")
        kind, _, name = reference.partition(":")
        try:
            return (os.environ[name] if kind == "env" else Path(name).read_text("utf-8")).strip()
        except (KeyError, OSError, ValueError):
            raise Repairable("secret_missing") from None


@dataclass(frozen=True, slots=True)
class ModelConfig:
    defaults: Mapping[Role, Endpoint]
    allowlist: Allowlist
    pool_size: int
    timeout_seconds: float
    circuit_failures: int
    circuit_open_seconds: float

    def resolve(self, role: Role, choice: Choice | None) -> Endpoint:
        default = self.defaults[role]
        if choice is None:
            return default
        chosen = Endpoint(
            role,
            choice.provider,
            choice.context_tokens or default.context_tokens,
            choice.model or "",
        )
        if choice.provider == "local":
            return chosen
        if not choice.base_url:
            if not default.base_url:
                raise Repairable("configuration")
            return replace(chosen, base_url=default.base_url, api_key=default.api_key)
        # The deployment's key never goes to a URL that an Account chose.
        if not self.allowlist.allows_url(choice.base_url):
            raise Repairable("host_not_allowed")
        key = self.allowlist.read_secret(choice.api_key_ref) if choice.api_key_ref else ""
        return replace(chosen, base_url=choice.base_url, api_key=key)

"""Which model serves a role: the Account's own choice, else the deployment's."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

from memhouse_models.failures import RepairableFailure
from memhouse_rpc.allowlist import Allowlist, NotAllowed

Provider = Literal["openai", "local"]


class ModelRole(StrEnum):
    """What a model is used for. Each role can have its own model."""

    INGEST_EXTRACTOR = "ingest_extractor"
    VERIFIER = "verifier"
    DREAM_REASONER = "dream_reasoner"
    EMBEDDER = "embedder"


@dataclass(frozen=True)
class Endpoint:
    """The model that serves a role, with all that is needed to call it."""

    role: ModelRole
    provider: Provider
    context_tokens: int
    model: str = ""
    base_url: str = ""
    api_key: str = field(default="", repr=False)

    @cached_property
    def key(self) -> str:
        """Identifies the provider, URL and model in caches and circuits."""
        return hashlib.sha256(f"{self.provider} {self.base_url} {self.model}".encode()).hexdigest()

    def reserve(self, output_tokens: int) -> int:
        """The tokens to keep free for the answer: at most a quarter of the context."""
        return min(output_tokens, self.context_tokens // 4)


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """An Account's setting for one role. It holds a reference to a secret, never the secret."""

    provider: Provider
    model: str | None
    base_url: str | None
    api_key_ref: str | None
    context_tokens: int | None


@dataclass(frozen=True, slots=True)
class ModelConfig:
    """The deployment's model settings, with its default endpoint for each role."""

    defaults: Mapping[ModelRole, Endpoint]
    allowlist: Allowlist
    pool_size: int
    timeout_seconds: float
    circuit_failures: int
    circuit_open_seconds: float

    def endpoint(self, role: ModelRole, choices: Mapping[str, ModelChoice]) -> Endpoint:
        """The endpoint that serves a role, given all of an Account's choices."""
        if role is ModelRole.VERIFIER:
            return self.verifier(choices.get(role), choices.get(ModelRole.INGEST_EXTRACTOR))
        return self.resolve(role, choices.get(role))

    def verifier(self, own: ModelChoice | None, extractor: ModelChoice | None) -> Endpoint:
        """The Account's verifier: its own choice, else the extractor that it chose.

        An Account that sends its text to a model of its own never has it verified elsewhere.
        """
        if own or not extractor:
            return self.resolve(ModelRole.VERIFIER, own)
        return replace(self.resolve(ModelRole.INGEST_EXTRACTOR, extractor), role=ModelRole.VERIFIER)

    def resolve(self, role: ModelRole, choice: ModelChoice | None) -> Endpoint:
        """Combine an Account's choice with the defaults, and look up its API key."""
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
                raise RepairableFailure("configuration")
            return replace(chosen, base_url=default.base_url, api_key=default.api_key)
        # The deployment's key never goes to a URL that an Account chose.
        try:
            url = self.allowlist.url(choice.base_url, "base_url")
            key = self.allowlist.secret(choice.api_key_ref, "api_key_ref")
        except NotAllowed as refusal:
            raise RepairableFailure(refusal.error_class) from None
        return replace(chosen, base_url=url, api_key=key or "")

"""Loads and checks the MEMHOUSE_ environment variables. `settings_sections.py` lists them."""

import difflib
import logging
import os
from typing import Any, Self

from pydantic import ValidationError, model_validator

from memhouse.wire.tls import Tls
from memhouse_deploy import settings_sections as sections
from memhouse_deploy.failures import CommandFailed
from memhouse_rpc.allowlist import Allowlist

log = logging.getLogger(__name__)

GRPC_SERVICES = (
    "ingest",
    "extraction",
    "governance",
    "document",
    "projection",
    "portability",
    "admin",
)
SERVICES = (*GRPC_SERVICES, "gateway")


def variable(name: str) -> str:
    """Return the environment variable that sets a field of `Settings`."""
    return sections.PREFIX + name.upper()


class Settings(
    sections.ModelSettings,
    sections.AllowlistSettings,
    sections.DocumentSettings,
    sections.PeopleSettings,
    sections.WorkerSettings,
    sections.DreamSettings,
    sections.ServerSettings,
    sections.ProductionSettings,
    sections.CommandLineSettings,
):
    """All the settings, with the checks that involve more than one of them."""

    def __init__(self, **chosen: Any) -> None:
        """What is not chosen comes from the environment, in which an empty value is unset."""
        found = {name.upper(): value for name, value in os.environ.items() if value}
        named = {name: found.get(variable(name)) for name in type(self).model_fields}
        super().__init__(**{name: value for name, value in named.items() if value} | chosen)

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.model_stream_pool_size < self.ingest_queue_limit:
            raise ValueError(
                f"MEMHOUSE_MODEL_STREAM_POOL_SIZE ({self.model_stream_pool_size}) must be at least "
                f"MEMHOUSE_INGEST_QUEUE_LIMIT ({self.ingest_queue_limit})"
            )
        if self.dream_max_working_set <= self.dream_max_delta:
            raise ValueError(
                f"MEMHOUSE_DREAM_MAX_WORKING_SET ({self.dream_max_working_set}) must be above "
                f"MEMHOUSE_DREAM_MAX_DELTA ({self.dream_max_delta})"
            )
        if self.blob_dir and self.blob_s3_url:
            raise ValueError("Set only one of MEMHOUSE_BLOB_DIR and MEMHOUSE_BLOB_S3_URL")
        if bool(self.tls_cert_file) != bool(self.tls_key_file):
            raise ValueError(
                "Set both MEMHOUSE_TLS_CERT_FILE and MEMHOUSE_TLS_KEY_FILE, or neither"
            )
        if bool(self.nats_cert_file) != bool(self.nats_key_file):
            raise ValueError(
                "Set both MEMHOUSE_NATS_CERT_FILE and MEMHOUSE_NATS_KEY_FILE, or neither"
            )
        if self.tls_mutual and not self.tls_ca_file:
            raise ValueError("MEMHOUSE_TLS_MUTUAL needs MEMHOUSE_TLS_CA_FILE")
        self._check_endpoint("model", "model_ingest", "model_verifier", "model_dream")
        self._check_embedder()
        return self

    def _check_embedder(self) -> None:
        is_remote = self.embedding_base_url or self.embedding_api_key
        if is_remote or self.embedding_provider == "openai":
            self._check_endpoint("embedding", "embedding_model")
        elif self.embedding_model and not self.local_embedding_model:
            raise ValueError(
                "MEMHOUSE_EMBEDDING_MODEL must be english or multilingual, "
                "unless you set MEMHOUSE_EMBEDDING_PROVIDER=openai too"
            )

    @property
    def local_embedding_model(self) -> str:
        """The local embedder's name, or "" if the settings name none."""
        name = self.embedding_model or ""
        return name if name in ("english", "multilingual") else ""

    def _check_endpoint(self, group: str, model: str, *other_models: str) -> None:
        provider, url = f"{group}_provider", f"{group}_base_url"
        for name in (url, model, f"{group}_api_key", *other_models):
            if getattr(self, name) and not getattr(self, provider):
                raise ValueError(f"{variable(name)} is set, so set {variable(provider)}=openai too")
        for name in (url, model):
            if getattr(self, provider) == "openai" and not getattr(self, name):
                raise ValueError(f"{variable(provider)}=openai needs {variable(name)}")

    def required(self, name: str, purpose: str) -> str:
        """Return the setting. If it is unset, fail with a message that ends in `purpose`."""
        if not (value := getattr(self, name)):
            raise CommandFailed(f"Set {variable(name)}: {purpose}.")
        return str(value)

    @property
    def allowlist(self) -> Allowlist:
        return Allowlist(self.allowed_folders, self.allowed_hosts, self.allowed_secrets)

    @property
    def tls(self) -> Tls | None:
        chosen = (self.tls_ca_file, self.tls_cert_file, self.tls_key_file, self.tls_server_name)
        return Tls(*chosen) if any(chosen) else None

    @property
    def addresses(self) -> dict[str, str]:
        return {name: a for name in GRPC_SERVICES if (a := getattr(self, f"{name}_address"))}


def load() -> Settings:
    known = [variable(name) for name in Settings.model_fields]
    for name in os.environ:
        # Kubernetes makes variables with the prefix too, so warn only of a likely misspelling.
        if name not in known and (meant := difflib.get_close_matches(name, known, 1, 0.85)):
            log.warning("%s is not a setting. Did you mean %s?", name, meant[0])
    try:
        return Settings()
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["loc"]:
            cause = f"{variable(str(fault['loc'][0]))} is not valid: {cause[0].lower()}{cause[1:]}"
        raise CommandFailed(f"{cause}.") from None

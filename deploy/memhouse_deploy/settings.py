"""The environment's MEMHOUSE_ variables, checked at start."""

import difflib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from memhouse.wire.tls import Tls
from memhouse_deploy.failures import CommandFailed
from memhouse_rpc.allowlist import Allowlist

log = logging.getLogger(__name__)

PREFIX = "MEMHOUSE_"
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
    return PREFIX + name.upper()


def _must_be(expected: str, holds: Callable[[str], object]) -> AfterValidator:
    def check(value: str) -> str:
        try:
            if holds(value.strip()):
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
NatsUrls = Annotated[
    str,
    _must_be(
        "nats:// URLs", lambda urls: all(_has_host(u, "nats", "tls") for u in urls.split(","))
    ),
]
Address = Annotated[str, _must_be("HOST:PORT", _is_host_and_port)]
Key = Annotated[str, _must_be("printable ASCII", lambda k: k.isascii() and k.isprintable())]
Secret = Annotated[Key, Field(min_length=32)]
Listed = Annotated[
    frozenset[str],
    NoDecode,
    BeforeValidator(lambda v: {*map(str.strip, v.split(","))} - {""} if isinstance(v, str) else v),
]
Count = Annotated[int, Field(ge=1, le=10_000)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Wait = Annotated[float, Field(ge=0, le=30 * 86_400)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path | None = None
    cache_dir: Path | None = None  # `memhouse_models.downloads` reads it

    database_url: DatabaseUrl | None = None
    database_pool_size: Count = 10
    database_prepared_statements: bool = True
    nats_url: NatsUrls | None = None
    nats_replicas: Annotated[int, Field(ge=1, le=5)] = 1
    signing_key: Secret | None = None
    operator_key: Secret | None = None
    url: str | None = None
    api_key: Key | None = None
    admin_key: Key | None = None
    token: Key | None = None
    account: str | None = None
    token_seconds: Annotated[Seconds, Field(ge=1)] = 3600
    questions_per_day: Count = 3

    grpc_listen: Address = "127.0.0.1:4001"
    http_listen: Address = "127.0.0.1:4000"
    health_listen: Address | None = None
    metrics_listen: Address | None = None
    ingest_address: Address | None = None
    extraction_address: Address | None = None
    governance_address: Address | None = None
    document_address: Address | None = None
    projection_address: Address | None = None
    portability_address: Address | None = None
    admin_address: Address | None = None
    direct_calls: bool = True

    tls_ca_file: Path | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_server_name: str | None = None
    tls_mutual: bool = False

    otlp_url: HttpUrl | None = None
    log_format: Literal["json", "text"] | None = None

    rate_limit: Annotated[float, Field(ge=0, le=10**6)] = 0
    rate_burst: Count = 100
    max_calls: Count = 512
    drain_seconds: Seconds = 5
    ingest_queue_limit: Count = 10
    lease_seconds: Annotated[Seconds, Field(ge=1)] = 20

    allowed_folders: Listed = frozenset()
    allowed_hosts: Listed = frozenset()
    allowed_secrets: Listed = frozenset()

    blob_dir: Path | None = None
    blob_s3_url: HttpUrl | None = None
    blob_s3_access_key: Key | None = None
    blob_s3_secret_key: Key | None = None
    blob_s3_region: str | None = None
    parse_seconds: Seconds = 300
    parse_memory_mib: Annotated[int, Field(ge=128)] = 2048
    import_max_gib: Annotated[float, Field(gt=0, le=2**20)] = 100

    model_provider: Provider | None = None
    model_base_url: HttpUrl | None = None
    model_api_key: Key | None = None
    model_ingest: str | None = None
    model_dream: str | None = None
    model_context_tokens: Annotated[int, Field(ge=1)] = 128_000
    model_output_tokens: Annotated[int, Field(ge=64)] = 4096
    model_stream_pool_size: Count = 64
    model_timeout_seconds: Seconds = 120
    model_circuit_failures: Count = 5
    model_circuit_open_seconds: Seconds = 15

    embedding_provider: Provider | None = None
    embedding_base_url: HttpUrl | None = None
    embedding_api_key: Key | None = None
    embedding_model: str | None = None

    dream_min_changes: Count = 1
    dream_idle_seconds: Wait = 300
    dream_interval_seconds: Wait = 1800
    dream_max_delta: Annotated[int, Field(ge=1, le=1000)] = 20
    dream_max_working_set: Count = 120
    dream_max_seconds: Annotated[Seconds, Field(le=3600)] = 180
    dream_budget_share: Annotated[float, Field(ge=0, le=1)] = 0.8
    dream_synthesis: bool = False

    experimental_dream_idle_scheduler: bool = False
    experimental_extraction_batching: bool = False
    experimental_compact_extraction: bool = False

    @model_validator(mode="after")
    def _agree(self) -> Self:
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
        if self.tls_mutual and not self.tls_ca_file:
            raise ValueError("MEMHOUSE_TLS_MUTUAL needs MEMHOUSE_TLS_CA_FILE")
        self._check_endpoint("model", "model_ingest", "model_dream")
        self._check_endpoint("embedding", "embedding_model")
        return self

    def _check_endpoint(self, group: str, model: str, *other_models: str) -> None:
        provider, url = f"{group}_provider", f"{group}_base_url"
        for name in (url, model, f"{group}_api_key", *other_models):
            if getattr(self, name) and not getattr(self, provider):
                raise ValueError(f"{variable(name)} is set, so set {variable(provider)}=openai too")
        for name in (url, model):
            if getattr(self, provider) == "openai" and not getattr(self, name):
                raise ValueError(f"{variable(provider)}=openai needs {variable(name)}")

    def required(self, name: str, purpose: str) -> str:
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
        # Kubernetes makes variables with the prefix too, so only a near miss is worth a word.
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

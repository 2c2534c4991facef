"""Every setting, with its type, default and description, in sections by topic.

`make docs` turns this module into docs/reference/settings.md. So the docstrings are Markdown, and
their links are relative to that page.
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from memhouse_deploy.setting_types import (
    Address,
    CommaSeparated,
    Count,
    DatabaseUrl,
    DatabaseUrls,
    Delay,
    Hosts,
    HttpUrl,
    Key,
    NatsUrls,
    OcrLanguages,
    Provider,
    Seconds,
    Secret,
)

PREFIX = "MEMHOUSE_"


class Section(BaseModel):
    """The settings of one topic. The field `blob_dir` is the variable MEMHOUSE_BLOB_DIR."""

    model_config = ConfigDict(
        extra="forbid",
        validate_default=True,
        protected_namespaces=(),
        frozen=True,
        hide_input_in_errors=True,
        defer_build=True,  # or every command would build a validator for each section at start
    )


class ModelSettings(Section, title="Models"):
    """The [models](../how-to/configure-models.md) of an Account that has not chosen its own."""

    model_provider: Provider | None = None
    """`openai` is any OpenAI-compatible endpoint. `up` and `demo` default to `local`, and `serve`
    has no default. Setting an endpoint, a key or a model without a provider is an error."""
    model_base_url: HttpUrl | None = None
    """The endpoint's URL, which usually ends in `/v1`. See
    [model endpoints](model-endpoints.md)."""
    model_api_key: Key | None = None
    """The endpoint's API key."""
    model_ingest: str | None = None
    """The model that extracts statements (the `ingest_extractor` role)."""
    model_verifier: str | None = None
    """The model that confirms statements (the `verifier` role). By default, the extractor's."""
    model_dream: str | None = None
    """The model for dream-time (the `dream_reasoner` role). By default, the extractor's."""
    model_context_tokens: Annotated[int, Field(ge=1)] = 128_000
    """The model's context window. Set it for Ollama, which silently drops what overflows."""
    model_output_tokens: Annotated[int, Field(ge=64)] = 4096
    """Tokens reserved for the model's answer, up to a quarter of the context window."""
    model_timeout_seconds: Seconds = 120
    """The timeout of one model call. It is extended at a [busy server](model-endpoints.md)."""
    model_stream_pool_size: Count = 64
    """Connections to model endpoints, per process. At least `MEMHOUSE_INGEST_QUEUE_LIMIT`."""
    model_circuit_failures: Count = 5
    """Consecutive transient failures that open an endpoint's circuit breaker."""
    model_circuit_open_seconds: Seconds = 15
    """How long the circuit breaker stays open before it lets one trial call through."""
    embedding_provider: Provider | None = None
    """Where embeddings come from. By default, `local`."""
    embedding_base_url: HttpUrl | None = None
    """The embedding endpoint's URL."""
    embedding_api_key: Key | None = None
    """The embedding endpoint's API key."""
    embedding_model: str | None = None
    """The embedding model's name. For `local`, it is `english` (the default) or `multilingual`."""


class AllowlistSettings(Section, title="What Accounts may name"):
    """Allowlists for an Account's connectors, webhooks and own models. Each is empty by default."""

    allowed_folders: CommaSeparated = frozenset()
    """Folders that may be read, each with everything below it."""
    allowed_hosts: Hosts = frozenset()
    """Hosts that may be called, each as `host` for any port, or as `host:port`. Write an IPv6
    address in brackets."""
    allowed_secrets: CommaSeparated = frozenset()
    """Secrets that may be referred to, each as `env:NAME` or `file:PATH`."""


class DocumentSettings(Section, title="Documents"):
    """Where uploaded files are stored, and the limits on parsing and importing them."""

    blob_dir: Path | None = None
    """The folder for documents' original bytes. By default, `blobs` in the data folder."""
    blob_s3_url: HttpUrl | None = None
    """An S3 bucket in place of that folder, as `https://HOST/BUCKET/PREFIX`. It must exist."""
    blob_s3_access_key: Key | None = None
    """The bucket's access key. By default, credentials come from
    [AWS's standard chain](../how-to/use-managed-servers.md#credentials)."""
    blob_s3_secret_key: Key | None = None
    """The bucket's secret key."""
    blob_s3_region: str | None = None
    """The bucket's region. Needed only if the server cannot be asked for it."""
    blob_s3_virtual_hosted: bool = False
    """The URL is `https://BUCKET.HOST/PREFIX`. AWS's own such URLs are recognised without this."""
    import_max_gib: Annotated[float, Field(gt=0, le=2**20)] = 100
    """The largest [archive](../how-to/back-up-and-restore.md) to import, packed or unpacked."""
    parse_seconds: Seconds = 300
    """The timeout for parsing one file."""
    parse_memory_mib: Annotated[int, Field(ge=128)] = 2048
    """The memory limit of each parser process. Two run for one Account, and at most four in all."""
    ocr_languages: OcrLanguages = "eng"
    """The languages of [scans](../concepts/pdfs-and-scans.md#ocr), such as `eng,deu`."""
    ocr_seconds: Seconds = 1800
    """The time for one file's OCR. Pages that it does not reach are listed as unread."""


class PeopleSettings(Section, title="People"):
    """Signing in, and the questions that ask people to confirm statements."""

    token_seconds: Annotated[Seconds, Field(ge=1)] = 3600
    """How long the token from a sign-in is valid."""
    questions_per_day: Count = 3
    """The most validation questions that one person is asked in 24 hours."""


class WorkerSettings(Section, title="Background work"):
    """The workers that run background jobs, such as extraction."""

    ingest_queue_limit: Count = 10
    """Extractions at once in a process. [Sharing](../concepts/fairness.md) can triple it."""
    lease_seconds: Annotated[Seconds, Field(ge=1)] = 20
    """How long a dead worker's job waits before another worker takes it over."""
    refresh_when_idle: bool = True
    """Index what is new at once while the projection service has room. Otherwise it waits for the
    end of its ten-second interval. See [indexing](../concepts/retrieval.md#indexing)."""
    experimental_extraction_batching: bool = False
    """Extract from several live messages in one model call, as from a backfill's. See
    [batching](../concepts/extraction.md#batching)."""
    experimental_compact_extraction: bool = False
    """Ask the model for a more compact answer. See
    [compact extraction](../concepts/extraction.md#compact-extraction)."""


class DreamSettings(Section, title="Dream-time"):
    """Dream-time consolidates a scope's statements in background passes.

    See [when it runs](../concepts/dream-time.md#when-it-runs).
    """

    dream_min_changes: Count = 1
    """How many of a scope's statements must have changed before a pass runs."""
    dream_idle_seconds: Delay = 300
    """How long ago the scope's last change must be."""
    dream_interval_seconds: Delay = 1800
    """How long ago the scope's last pass must be."""
    dream_max_delta: Annotated[int, Field(ge=1, le=1000)] = 20
    """The most changes that one pass handles."""
    dream_max_working_set: Count = 120
    """The most statements that the model is shown. Above `MEMHOUSE_DREAM_MAX_DELTA`."""
    dream_max_seconds: Annotated[Seconds, Field(le=3600)] = 180
    """The time limit for one pass's reasoning."""
    dream_budget_share: Annotated[float, Field(ge=0, le=1)] = 0.8
    """Once an Account has spent this share of its daily budget, passes do not call the model."""
    dream_synthesis: bool = False
    """Let the model propose deductions."""
    experimental_dream_idle_scheduler: bool = False
    """Queue a run after each change. The governance service reads this and
    `MEMHOUSE_DREAM_IDLE_SECONDS`."""


class ServerSettings(Section, title="Servers and addresses"):
    """How a process reaches PostgreSQL, NATS and the other services.

    `memhouse up` sets the URLs, keys and addresses itself.
    """

    database_url: DatabaseUrl | None = None
    """A `postgresql://` URL. It can have
    [libpq's parameters](../how-to/use-managed-servers.md#url-parameters), such as `sslmode`."""
    database_pool_size: Count = 10
    """Connections to PostgreSQL, per process."""
    database_prepared_statements: bool = True
    """Use prepared statements. Set it to `false` behind
    [PgBouncer](../how-to/deploy.md#pgbouncer)."""
    database_replica_urls: DatabaseUrls = ()
    """The URLs of [streaming replicas](../how-to/use-read-replicas.md) for search, context and
    ask, separated by commas. Only the projection service reads this."""
    nats_url: NatsUrls | None = None
    """`nats://` or `tls://` URLs, separated by commas. Percent-encode a password or a token."""
    nats_creds_file: Path | None = None
    """A NATS user's `.creds` file."""
    nats_ca_file: Path | None = None
    """The certificate authority to trust for NATS, as a PEM file. It makes TLS required."""
    nats_cert_file: Path | None = None
    """A client certificate for NATS, as a PEM file."""
    nats_key_file: Path | None = None
    """That certificate's private key, as a PEM file."""
    nats_replicas: Annotated[int, Field(ge=1, le=5)] = 1
    """Replicas of each JetStream stream. `migrate` raises a stream's, and never lowers them."""
    signing_key: Secret | None = None
    """Signs the tokens of background jobs and of people. Every service needs the same one.
    Webhooks' secrets are derived from it, so rotate each of them if you change it."""
    operator_key: Secret | None = None
    """The credential that creates Accounts."""
    grpc_listen: Address = "127.0.0.1:4001"
    """Where this process serves gRPC."""
    http_listen: Address = "127.0.0.1:4000"
    """Where the gateway serves REST, MCP and the console."""
    ingest_address: Address | None = None
    """`HOST:PORT` of the ingest service, if it runs in another process."""
    extraction_address: Address | None = None
    """`HOST:PORT` of the extraction service. It answers only health checks, so this is optional."""
    governance_address: Address | None = None
    """`HOST:PORT` of the governance service, if it runs in another process."""
    document_address: Address | None = None
    """`HOST:PORT` of the document service, if it runs in another process."""
    projection_address: Address | None = None
    """`HOST:PORT` of the projection service, if it runs in another process."""
    portability_address: Address | None = None
    """`HOST:PORT` of the portability service, if it runs in another process."""
    admin_address: Address | None = None
    """`HOST:PORT` of the admin service, if it runs in another process."""
    direct_calls: bool = True
    """Services in one process call each other without the network, with the same checks as over
    gRPC. Streaming calls always use gRPC."""


class ProductionSettings(Section, title="Production"):
    """See [how to deploy](../how-to/deploy.md) and [Telemetry](telemetry.md)."""

    tls_cert_file: Path | None = None
    """This process's certificate for gRPC, as a PEM file."""
    tls_key_file: Path | None = None
    """That certificate's private key, as a PEM file."""
    tls_ca_file: Path | None = None
    """The certificate authority to trust for gRPC, as a PEM file."""
    tls_mutual: bool = False
    """Require a certificate from every gRPC caller."""
    tls_server_name: str | None = None
    """The name to expect in the services' certificates. By default, the host that is called."""
    rate_limit: Annotated[float, Field(ge=0, le=10**6)] = 0
    """Calls a second for each credential, across all replicas. 0 is no limit."""
    rate_burst: Count = 100
    """Calls that a credential may make at once after a pause."""
    max_calls: Count = 512
    """Concurrent calls for each route or RPC, per process. One credential can use half of them."""
    min_free_disk_mib: Annotated[int, Field(ge=0, le=2**40)] | None = None
    """The free space below which [writes stop](../how-to/recover-from-failures.md#a-full-disk). By
    default, a tenth of the disk, but between 64 and 512 MiB."""
    database_disk: Path | None = None
    """Any folder on the disk that PostgreSQL uses, if this process can see it. Its free space is
    then watched. `up` and the compose file set it."""
    drain_seconds: Seconds = 5
    """How long calls and background jobs get to finish after SIGTERM."""
    health_listen: Address | None = None
    """`HOST:PORT` at which `serve` answers gRPC health probes."""
    metrics_listen: Address | None = None
    """`HOST:PORT` at which this process serves Prometheus metrics."""
    otlp_url: HttpUrl | None = None
    """The OTLP/HTTP collector that this process sends spans to. By default, the one that
    [OpenTelemetry's variables](telemetry.md#traces) name, if any."""
    log_format: Literal["json", "text"] | None = None
    """The log's format. By default, `json` for `serve` and `text` for other commands."""


class CommandLineSettings(Section, title="The command line"):
    """Where commands keep files, and the credentials that they call a deployment with.

    `memhouse up` writes its addresses and keys to `client.json` in the data folder.
    """

    data_dir: Path | None = None
    """Where `up` keeps its data, and where other commands find `client.json`. By default, the
    user's data folder, such as `~/.local/share/memhouse`."""
    cache_dir: Path | None = None  # `memhouse_models.downloads` reads the variable itself
    """Where downloaded models, OCR and packages are kept. What is deleted is downloaded again. By
    default, the user's cache folder, or the system's for root."""
    programs_dir: Path | None = None  # `embedded.programs` reads the variable itself
    """Where `up` and `demo` install PostgreSQL and NATS. By default, `memhouse-programs` beside the
    default data folder, or in `/var/lib` for root. If that cannot be made, the cache folder. Under
    root, the user `nobody` must be able to read it."""
    api_key: Key | None = None
    """The key for ordinary commands. It overrides a saved sign-in. By default, the one in
    `client.json`."""
    admin_key: Key | None = None
    """The key for administration commands. It overrides a saved sign-in. By default, the one in
    `client.json`."""
    token: Key | None = None
    """A person's token. It overrides both keys. By default, the one that `memhouse sign-in`
    saved."""
    account: str | None = None
    """The Account's name, for `sign-in` and the console's sign-in form. By default, the one in
    `client.json`."""
    url: str | None = None
    """The gateway's URL, for [the Python client](python-client.md#connecting) and `memhouse mcp`.
    Other commands use the services' addresses. By default, the one in `client.json`."""

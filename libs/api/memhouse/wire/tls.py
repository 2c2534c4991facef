"""TLS for gRPC, and opening a channel with or without it."""

import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from memhouse.errors import InvalidArgument
from memhouse.wire.catalogue import CHANNEL_OPTIONS


@dataclass(frozen=True)
class Tls:
    """TLS settings for a gRPC client or server. Each file is PEM.

    ca_file: the authority that signs the other side's certificate. By default, the public ones.
    cert_file, key_file: this side's own. A client needs them only for mutual TLS.
    server_name: the name in the server's certificate, if that is not the host that is called.
    """

    ca_file: str | Path | None = None
    cert_file: str | Path | None = None
    key_file: str | Path | None = None
    server_name: str | None = None

    def __post_init__(self) -> None:
        """Check the files now: gRPC accepts any bytes, then fails to connect without saying why."""
        if bool(self.cert_file) != bool(self.key_file):
            raise InvalidArgument("A certificate and its key go together.", "key_file")
        context, field = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "ca_file"
        try:
            if self.ca_file:
                context.load_verify_locations(self.ca_file)
            if self.cert_file:
                field = "cert_file"
                context.load_cert_chain(self.cert_file, self.key_file, password="")
        except OSError as error:
            wrong = "not PEM, encrypted, or not a pair" if field == "cert_file" else "not PEM"
            cause = wrong if isinstance(error, ssl.SSLError) else error.strerror
            files = self.ca_file if field == "ca_file" else f"{self.cert_file} and {self.key_file}"
            raise InvalidArgument(f"TLS cannot use {files}: {cause}.", field) from None

    def for_channel(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(
            _read(self.ca_file), _read(self.key_file), _read(self.cert_file)
        )

    def for_server(self, *, mutual: bool) -> grpc.ServerCredentials:
        pair = (_read(self.key_file) or b"", _read(self.cert_file) or b"")
        return grpc.ssl_server_credentials([pair], _read(self.ca_file) if mutual else None, mutual)


def _read(file: str | Path | None) -> bytes | None:
    return Path(file).read_bytes() if file else None


def open_channel(
    api: Any, address: str, tls: Tls | None, more_options: Sequence[tuple[str, object]] = ()
) -> Any:
    """Open a blocking or an asyncio channel: `api` is the module `grpc` or `grpc.aio`."""
    options = [*CHANNEL_OPTIONS, *more_options]
    if tls is None:
        return api.insecure_channel(address, options)
    if tls.server_name:
        options.append(("grpc.ssl_target_name_override", tls.server_name))
    return api.secure_channel(address, tls.for_channel(), options)

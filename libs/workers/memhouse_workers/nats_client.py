"""A NATS client for managed servers: `.creds` files, private authorities and encoded passwords.

Every file is read again for each connection, so a renewed one needs no restart.
"""

import base64
import binascii
import re
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nats.errors
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from nats.aio.client import Client

CREDS = re.compile(
    r"BEGIN NATS USER JWT-+\s+(?P<jwt>\S+)\s.*BEGIN USER NKEY SEED-+\s+(?P<seed>SU[A-Z2-7]{56})\s",
    re.DOTALL,
)


class UnusableFile(nats.errors.Error):
    """A file is missing or malformed. The client takes it for one failed try to connect."""

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class NatsFiles:
    """The files with which a client proves who it is, and checks the server."""

    creds: Path | None = None
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None

    def tls_context(self) -> ssl.SSLContext:
        files = str(self.ca)
        try:
            context = ssl.create_default_context(cafile=self.ca)
            if self.cert:
                files = f"{self.cert} and {self.key}"
                context.load_cert_chain(self.cert, self.key, password="")
        except OSError as error:
            is_malformed = isinstance(error, ssl.SSLError)
            cause = "not PEM, encrypted, or not a pair" if is_malformed else error.strerror
            raise UnusableFile(f"NATS cannot use {files}: {cause}.") from None
        return context

    def user(self) -> tuple[str, Ed25519PrivateKey]:
        """The JWT and the key in the `.creds` file."""
        try:
            found = CREDS.search(Path(str(self.creds)).read_text("utf-8", "replace"))
        except OSError as error:
            raise UnusableFile(f"NATS cannot use {self.creds}: {error.strerror}.") from None
        # A seed is base32 of a two-byte prefix, the key, and a CRC-16 of those.
        seed = base64.b32decode(found["seed"] + "======") if found else b""
        if not found or binascii.crc_hqx(seed[:-2], 0) != int.from_bytes(seed[-2:], "little"):
            raise UnusableFile(f"NATS cannot use {self.creds}: it is no user's .creds file.")
        return found["jwt"], Ed25519PrivateKey.from_private_bytes(seed[2:-2])


class NatsClient(Client):
    """Adds to nats-py what it lacks. Pass `file_options()` to `connect`."""

    def __init__(self, files: NatsFiles) -> None:
        super().__init__()
        self._files = files
        self._jwt = ""

    def file_options(self) -> dict[str, Any]:
        """The arguments of `connect` that the files call for. Raises `UnusableFile`."""
        options: dict[str, Any] = {}
        if self._files.ca or self._files.cert:
            options["tls"] = self.ssl_context  # which refuses a server without TLS
        if self._files.creds:
            self._files.user()
            # Not `user_credentials`, which needs libsodium, and never returns from a wrong file.
            options |= {"signature_cb": self._sign, "user_jwt_cb": lambda: self._jwt.encode()}
        return options

    @property
    def ssl_context(self) -> ssl.SSLContext:
        return self._files.tls_context()

    def _sign(self, nonce: str) -> bytes:
        self._jwt, key = self._files.user()  # one read, so that the two belong together
        return base64.b64encode(key.sign(nonce.encode()))

    def _setup_server_pool(self, connect_url: list[str]) -> None:
        """nats-py would send a URL's user and password without decoding them."""
        super()._setup_server_pool(connect_url)
        for server in self._server_pool:
            if server.url_credentials:
                user, password = server.url_credentials
                server.url_credentials = unquote(user), password and unquote(password)

    async def _process_err(self, err_msg: str) -> None:
        """Reconnect when credentials are withdrawn. nats-py would close for good."""
        if "authorization violation" in err_msg or "authentication" in err_msg:
            await self._process_op_err(nats.errors.AuthorizationError())
        else:
            await super()._process_err(err_msg)

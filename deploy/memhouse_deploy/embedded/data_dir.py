"""The data directory: its lock, its secrets, and the client.json that other commands read."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

GENERATED = ("superuser_password", "service_password", "nats_token", "signing_key", "operator_key")
OF_FIRST_ACCOUNT = ("account", "api_key", "admin_key")
IN_CLIENT_FILE = ("database_url", "nats_url", "signing_key", "operator_key", *OF_FIRST_ACCOUNT)
DISK_SETTINGS = ("database_disk", "min_free_disk_mib")  # in client.json too, for `doctor`


def write_private(path: Path, text: str) -> None:
    """The file is whole or absent, also after a power cut."""
    partial = path.with_suffix(".partial")
    with open(
        partial, "w", encoding="utf-8", opener=lambda p, flags: os.open(p, flags, 0o600)
    ) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


@dataclass(frozen=True)
class DataDir:
    """The folder in which the embedded stack keeps everything."""

    path: Path

    @classmethod
    def of(cls, settings: Settings) -> "DataDir":
        path = settings.data_dir or platformdirs.user_data_path("memhouse")
        return cls(path.expanduser().resolve())

    @property
    def client_file(self) -> Path:
        return self.path / "client.json"

    @property
    def lock_file(self) -> Path:
        return self.path / "lock"

    @property
    def ballast_file(self) -> Path:
        return self.path / "ballast"

    @property
    def log_file(self) -> Path:
        """Where a detached stack logs."""
        return self.path / "memhouse.log"

    def is_locked(self) -> bool:
        """Whether a stack is using it. Unlike `locked`, this creates nothing."""
        try:
            with self.lock_file.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise CommandFailed(f"Cannot read {self.lock_file}: {error.strerror}.") from None
        return False

    @contextmanager
    def locked(self) -> Iterator[None]:
        import filelock  # every command imports this module, and few lock

        lock = filelock.FileLock(self.lock_file, timeout=1)
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise CommandFailed(f"Another `memhouse up` is using {self.path}.") from None
        except OSError as error:
            raise CommandFailed(f"Cannot keep data in {self.path}: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()

    def read(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / name).read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise CommandFailed(f"Cannot read {self.path / name}: {error}.") from None

    def write(self, name: str, fields: Mapping[str, object]) -> None:
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            write_private(self.path / name, json.dumps(fields, indent=2) + "\n")
        except OSError as error:
            raise CommandFailed(f"Cannot write {self.path / name}: {error.strerror}.") from None

    def secrets(self, **more: str) -> dict[str, str]:
        """Return the stack's secrets, first making those that it lacks and saving `more`."""
        saved = self.read("secrets.json")
        complete = {name: secrets.token_hex(24) for name in GENERATED} | saved | more
        if complete != saved:
            self.write("secrets.json", complete)
        with suppress(OSError):
            (self.path / "secrets.json").chmod(0o600)  # a copy may have lost its mode
        return complete


def with_client_file(settings: Settings) -> Settings:
    """Fill what the environment leaves unset from a running stack's client.json.

    The default directory is never mixed with settings that name another deployment.
    """
    if not settings.data_dir and (settings.database_url or settings.addresses):
        return settings
    client = DataDir.of(settings).read("client.json")
    found = {name: client.get(name) for name in (*IN_CLIENT_FILE, *DISK_SETTINGS)}
    found |= {f"{name}_address": address for name, address in client.get("grpc", {}).items()}
    return settings.model_copy(update={n: v for n, v in found.items() if not getattr(settings, n)})

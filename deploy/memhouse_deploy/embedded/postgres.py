"""PostgreSQL with pgvector, from conda-forge, on a loopback port."""

import asyncio
import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import asyncpg

from memhouse_deploy.embedded.child import Child, free_port, last_line
from memhouse_deploy.embedded.programs import programs_dir
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import GRPC_SERVICES
from memhouse_models.downloads import conda_environment
from memhouse_rpc.disk_guard import MIB, DiskSpace

DATABASE = "memhouse"
SERVICE_LOGIN = "memhouse"

OPTIONS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "checkpoint_warning": "0",  # its advice is to let the write-ahead log grow
    "random_page_cost": "1.1",
    "wal_compression": "lz4",  # of the whole pages that are logged after each checkpoint
    "autovacuum_naptime": "5s",  # a new table is soon analysed, and the outbox is kept small
    "io_method": "sync",  # as before version 18. The default keeps three more processes.
    "max_logical_replication_workers": "0",  # nothing subscribes, so its launcher need not run
    "log_checkpoints": "off",
    "log_error_verbosity": "terse",  # an error's detail can quote a row
    "log_min_error_statement": "panic",
}


async def programs() -> Path:
    packages = ("postgresql=18", "pgvector=0.8")
    title = "PostgreSQL and pgvector"
    return await conda_environment("postgresql-18", title, *packages, root=programs_dir())


def wal_limits(folder: Path) -> dict[str, str]:
    """The write-ahead log must fit well into the space that is left when writes are refused."""
    megabytes = DiskSpace.of(folder).reserve // 2 // MIB
    return {"max_wal_size": f"{megabytes}MB", "min_wal_size": f"{min(megabytes, 80)}MB"}


def _identity() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _as_it_sees(folder: Path) -> str:
    """It starts inside its folder, since under root it may be unable to walk the path there."""
    return "/proc/self/cwd" if _identity() and Path("/proc/self").exists() else str(folder)


def _initialise(programs: Path, folder: Path, password: str) -> None:
    partial, identity = folder.with_suffix(".partial"), _identity()
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(0o700, parents=True)
    with tempfile.TemporaryFile() as password_file:
        os.pwrite(password_file.fileno(), password.encode(), 0)
        if identity:
            os.chown(partial, identity["user"], identity["group"])
            os.chown(password_file.fileno(), identity["user"], identity["group"])
        options = ["--username=postgres", "--auth=scram-sha-256", "--pwfile=/dev/stdin"]
        locale = [
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
        ]
        try:
            done = subprocess.run(
                [programs / "initdb", *options, *locale, _as_it_sees(partial)],
                cwd=partial,
                env={"PATH": "/usr/bin:/bin", "TZ": "UTC"},
                stdin=password_file,
                capture_output=True,
                text=True,
                **identity,
            )
        except PermissionError:
            raise CommandFailed(
                f"PostgreSQL's user may not run {programs}: choose another MEMHOUSE_PROGRAMS_DIR."
            ) from None
    if done.returncode:
        raise CommandFailed(f"PostgreSQL could not make its files: {last_line(done.stderr)}.")
    partial.rename(folder)


def _take_over(folder: Path) -> None:
    """Restore the owner and the mode that PostgreSQL insists on, which a copy may have lost."""
    identity = _identity()
    if (owner := folder.stat().st_uid) not in (os.geteuid(), identity.get("user")):
        raise CommandFailed(
            f"{folder} belongs to user {owner}: run as that user, or `chown -R` the data folder."
        )
    folder.chmod(0o700)
    if not identity:
        return
    for _, _, files, parent in os.fwalk(folder):
        for name in (".", *files):
            if os.lstat(name, dir_fd=parent).st_uid == 0:
                os.chown(
                    name, identity["user"], identity["group"], dir_fd=parent, follow_symlinks=False
                )


class Postgres:
    """The embedded PostgreSQL cluster: creating it, starting it, and its address."""

    def __init__(self, folder: Path, password: str) -> None:
        self._folder = folder
        self._password = password
        self._port = free_port()

    def url(self, database: str = DATABASE, login: str = "postgres", password: str = "") -> str:
        credentials = f"{login}:{password or self._password}"
        return f"postgresql://{credentials}@127.0.0.1:{self._port}/{database}?sslmode=disable"

    async def server(self, **more: object) -> Child:
        installed = await programs()
        if not self._folder.exists():
            await asyncio.to_thread(_initialise, installed, self._folder, self._password)
        _take_over(self._folder)
        chosen = {**OPTIONS, **wal_limits(self._folder), **more, "port": self._port}
        options = [f"--{name}={value}" for name, value in chosen.items()]
        command = [str(installed / "postgres"), "-D", _as_it_sees(self._folder), *options]
        # A killed server's id may belong to another process by now, which PostgreSQL cannot tell.
        stale = ["postmaster.pid"]
        return Child(
            "PostgreSQL", command, self._folder, self._answers, _identity(), stale, programs
        )

    async def _answers(self) -> bool:
        try:
            await (await asyncpg.connect(self.url("postgres"), timeout=5)).close()
        except asyncpg.InvalidPasswordError:
            raise CommandFailed(f"secrets.json does not belong to {self._folder}.") from None
        except (OSError, asyncpg.PostgresError):
            return False
        return True

    async def _execute(self, *statements: str) -> None:
        connection = await asyncpg.connect(self.url("postgres"))
        try:
            for statement in statements:
                with suppress(asyncpg.DuplicateDatabaseError, asyncpg.DuplicateObjectError):
                    await connection.execute(statement)
        finally:
            await connection.close()

    async def create_database(self) -> None:
        await self._execute(f"CREATE DATABASE {DATABASE}")

    async def create_service_login(self, password: str) -> str:
        """Return its URL. It can do nothing but assume a service's role."""
        roles = ", ".join(f"memhouse_{service}" for service in GRPC_SERVICES)
        await self._execute(
            f"CREATE ROLE {SERVICE_LOGIN} LOGIN NOINHERIT PASSWORD '{password}'",
            f"GRANT {roles} TO {SERVICE_LOGIN}",
        )
        return self.url(DATABASE, SERVICE_LOGIN, password)

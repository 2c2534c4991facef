"""NATS with JetStream, on a loopback port."""

import shutil
from functools import partial
from pathlib import Path

from memhouse_deploy.embedded.child import Child, accepts, free_port
from memhouse_deploy.embedded.data_dir import write_private
from memhouse_deploy.embedded.debian import debian_package
from memhouse_deploy.failures import CommandFailed
from memhouse_models.downloads import DownloadError

HOW_TO_INSTALL = (
    "put nats-server on the PATH with `brew install nats-server`, `apt install nats-server` "
    "or `go install github.com/nats-io/nats-server/v2@latest`"
)


async def program() -> Path:
    if found := shutil.which("nats-server"):
        return Path(found)
    if not shutil.which("apt-get"):
        raise CommandFailed(f"NATS is missing: {HOW_TO_INSTALL}.")
    try:
        folder = await debian_package("nats-server", "NATS")
    except DownloadError as error:
        raise CommandFailed(f"{error}; instead, {HOW_TO_INSTALL}.") from None
    return next(folder.glob("usr/*bin/nats-server"))


class Nats:
    """The embedded NATS server's configuration and address."""

    def __init__(self, folder: Path, token: str) -> None:
        self._folder = folder
        self._token = token
        self._port = free_port()
        self.url = f"nats://{token}@127.0.0.1:{self._port}"

    async def server(self) -> Child:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        # In a file, since anybody may read a command line.
        configuration = self._folder.with_suffix(".conf")
        write_private(configuration, f'authorization {{ token: "{self._token}" }}\n')
        options = ["--jetstream", "--store_dir=.", "--addr=127.0.0.1", f"--port={self._port}"]
        command = [str(await program()), f"--config={configuration}", *options]
        return Child("NATS", command, self._folder, partial(accepts, self._port))

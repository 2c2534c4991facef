"""The source for a branch of a Git repository, on the server or over HTTPS.

Nothing is checked out, so no hook, filter or submodule runs, and no link is followed. A remote
repository is cloned anew for each sync, without its files, and then only the changed ones are
fetched. No copy stays behind for an erasure to miss.
"""

import base64
import os
import re
import shutil
from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field

from memhouse.errors import InvalidArgument
from memhouse.wire.file_names import as_text, is_hidden
from memhouse_document.connectors.git_program import Git
from memhouse_document.connectors.source import (
    File,
    Source,
    SourceConfig,
    SourceContext,
    SourceError,
    SourceOptions,
)
from memhouse_models.proxies import proxy_for
from memhouse_rpc.allowlist import NotAllowed

REGULAR_FILE_MODES = (b"100644", b"100755")  # not a symbolic link or a submodule
HISTORY_DEPTHS = (20, 5000)  # in commits. The first is enough to date a usual sync's changes.
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
# Strict, so that Git and the allowlist cannot read different hosts in it.
PLAIN_URL = re.compile(r"https://[\w.:\[\]-]+(/[\w.~%+/-]*)?", re.ASCII)
TOKEN_USER = "x-access-token"
CA_SETTINGS = {"SSL_CERT_FILE": "http.sslCAInfo", "SSL_CERT_DIR": "http.sslCAPath"}


class GitOptions(SourceOptions):
    """Which files of a repository to sync."""

    branch: str | None = Field(None, pattern=r"^[^-\x00-\x20~^:?*\[\\][^\x00-\x20~^:?*\[\\]*$")
    path: str = ""  # folders or globs, with commas between them. One that starts with ! excludes.

    @property
    def pathspecs(self) -> list[str]:
        patterns = filter(None, (each.strip() for each in self.path.split(",")))
        return [
            f":(glob{',exclude' * each.startswith('!')}){each.lstrip('!').lstrip('/') or '**'}"
            for each in patterns
        ]


class GitSource(Source):
    """Lists and reads the regular files of a branch's newest commit, apart from hidden ones."""

    def __init__(self, git: Git, location: str, options: GitOptions, context: SourceContext):
        self._git, self._location, self._options, self._context = git, location, options, context
        self._cleanup = ExitStack()
        self._depth = 0  # of the history that `_dates` covers
        self._dates: dict[str, datetime] = {}
        self._oldest_date: datetime | None = None

    @abstractmethod
    def _find_repository(self) -> str:
        """The folder to read objects and references from."""

    def _fetch(self, *arguments: str) -> None:
        """Make objects available. A local repository has them all."""

    @cached_property
    def _git_dir(self) -> str:
        return f"--git-dir={self._find_repository()}"

    def _run(self, *arguments: str) -> bytes:
        return self._git.output(self._git_dir, *arguments)

    @cached_property
    def _commit(self) -> str:
        name = f"{self._options.branch or 'HEAD'}^{{commit}}"
        return self._run("rev-parse", "--verify", name).decode().strip()

    def files(self, after: str | None) -> Iterator[File]:
        # Unlike ls-tree, diff-tree takes globs.
        empty_tree = self._run("hash-object", "-t", "tree", os.devnull).decode().strip()
        fields = self._run(
            "diff-tree", "-r", "-z", empty_tree, self._commit, "--", *self._options.pathspecs
        ).split(b"\0")
        entries = zip((as_text(os.fsdecode(p)) for p in fields[1::2]), fields[:-1:2], strict=True)
        for path, entry in sorted(entries):
            _, mode, _, blob_id, _ = entry.split()
            is_wanted = mode in REGULAR_FILE_MODES and not any(map(is_hidden, path.split("/")))
            if is_wanted and path > (after or ""):
                yield File(path, cursor=path, fingerprint=blob_id.decode())

    def prepare(self, files: Sequence[File]) -> list[File]:
        """Fetch the files in one request, and date each by the last commit that changed it."""
        for depth in HISTORY_DEPTHS:
            if depth > self._depth and any(file.path not in self._dates for file in files):
                self._read_history(depth)
        self._fetch(*{file.fingerprint for file in files})
        return [
            replace(file, modified_at=self._dates.get(file.path, self._oldest_date))
            for file in files
        ]

    def _read_history(self, depth: int) -> None:
        # One more commit than is read, as the last of a shallow history seems to add every file.
        self._fetch(f"--depth={depth + 1}", self._commit)
        log = self._run(
            *("log", f"--max-count={depth}", "--first-parent", "-m", "--root", "--no-renames"),
            *("--name-only", "-z", "--format=/%aI", self._commit, "--"),
        )
        now = self._context.clock()
        for field in log.split(b"\0"):
            text = as_text(os.fsdecode(field.removeprefix(b"\n")))
            if text.startswith("/"):  # as no path does
                try:
                    self._oldest_date = min(datetime.fromisoformat(text[1:]), now)
                except ValueError:  # Git accepts years and offsets that do not exist
                    self._oldest_date = self._oldest_date or now
            elif self._oldest_date:
                self._dates.setdefault(text, self._oldest_date)
        self._depth = depth

    def pieces(self, file: File) -> Generator[bytes, None, None]:
        with closing(self._git.stream(self._git_dir, "cat-file", "blob", file.fingerprint)) as blob:
            first = next(blob, b"")
            if first.startswith(LFS_POINTER):
                raise SourceError("git_lfs")
            yield first
            yield from blob

    def close(self) -> None:
        self._git.stop()
        self._cleanup.close()


class LocalGitSource(GitSource):
    """A repository on the server, which is read in place."""

    def _find_repository(self) -> str:
        """A repository can point elsewhere in several ways, and none may leave the allowlist."""
        root = Path(self._location)
        named = root / ".git" if (root / ".git").exists() else root
        found = self._git.output(
            f"--git-dir={named}",
            *("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"),
        )
        folders = [
            self._context.allowlist.folder(os.fsdecode(line), "location")
            for line in found.splitlines()
        ]
        for folder in set(folders):
            if (folder / "objects/info/alternates").exists():
                raise NotAllowed("folder_not_allowed", "location")
            for pattern in ("HEAD", "packed-refs", "refs", "refs/**/*", "objects", "objects/**/*"):
                if any(map(Path.is_symlink, folder.glob(pattern))):
                    raise NotAllowed("folder_not_allowed", "location")
        return str(folders[0])


class RemoteGitSource(GitSource):
    """A repository on another host, which is read through a temporary partial clone."""

    def _find_repository(self) -> str:
        folder = self._cleanup.enter_context(
            TemporaryDirectory(prefix="memhouse-git-", ignore_cleanup_errors=True)
        )
        self._git.clone = Path(folder)
        branch = [f"--branch={self._options.branch}"] if self._options.branch else []
        self._git.output(
            *("clone", "--quiet", "--bare", "--template=", "--no-tags", "--depth=1"),
            *("--filter=blob:none", *branch, "--", self._location, folder),
        )
        return folder

    def _fetch(self, *arguments: str) -> None:
        self._run(
            *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags"),
            *("--filter=blob:none", "origin", *arguments),
        )


def _https_settings(url: str, config: SourceConfig, context: SourceContext) -> dict[str, str]:
    settings = {key: os.environ[name] for name, key in CA_SETTINGS.items() if os.environ.get(name)}
    settings["http.proxy"] = proxy_for(url) or ""
    if token := context.allowlist.secret(config.secret_key_ref, "secret_key_ref"):
        user = context.allowlist.secret(config.access_key_ref, "access_key_ref") or TOKEN_USER
        credentials = base64.b64encode(f"{user}:{token}".encode()).decode()
        settings["http.extraHeader"] = f"Authorization: Basic {credentials}"
    return settings


def open_git(config: SourceConfig, context: SourceContext) -> GitSource:
    options = GitOptions.of(config)
    if ".." in re.split(r"[/,!\s]", options.path):
        raise InvalidArgument("The option path must stay within the repository.", "options")
    if not shutil.which("git"):
        raise InvalidArgument("The server needs the git program on its PATH.", "source_kind")
    if config.location.startswith("/"):
        root = context.allowlist.folder(config.location, "location")
        return LocalGitSource(Git(), str(root), options, context)
    if not PLAIN_URL.fullmatch(config.location):
        advice = "location must be an absolute path, or https://HOST/PATH with no user or query."
        raise InvalidArgument(advice, "location")
    url = context.allowlist.url(config.location, "location")
    git = Git("https", _https_settings(url, config, context))
    return RemoteGitSource(git, url, options, context)

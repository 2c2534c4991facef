"""The Git source, on local repositories and over HTTPS."""

import base64
import random
import ssl
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme

from memhouse.errors import InvalidArgument
from memhouse_document.connectors import git as git_source
from memhouse_document.connectors import git_program
from memhouse_document.connectors.git import open_git
from memhouse_document.connectors.source import SourceConfig, SourceContext, SourceError
from memhouse_rpc.allowlist import Allowlist, NotAllowed
from tests.support.connectors import connect, keys, sync, synced
from tests.support.sources import Repository, serving

LOGIN = "Basic " + base64.b64encode(b"x-access-token:t0ken").decode()


def local(root, **options):
    allowlist = Allowlist(folders=frozenset({str(root)}))
    return open_git(SourceConfig(str(root), options), SourceContext(allowlist))


def paths(source):
    with closing(source):
        return [file.path for file in source.files(None)]


@pytest.fixture
def remote(repository, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.crt")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
    monkeypatch.setenv("GIT_TOKEN", "t0ken")

    def respond(request):
        if request.path.startswith("/moved"):
            return 301, {"Location": request.path.replace("/moved", "/repository")}, b""
        if request.headers.get("Authorization") != LOGIN:
            return 401, {"WWW-Authenticate": "Basic"}, b""
        return repository.respond(request)

    with serving(respond, tls) as host:
        allowlist = Allowlist(hosts=frozenset({host}), secrets=frozenset({"env:GIT_TOKEN"}))

        def opened(path="repository", token="env:GIT_TOKEN", **options):
            config = SourceConfig(f"https://{host}/{path}", options, secret_key_ref=token)
            return open_git(config, SourceContext(allowlist))

        yield SimpleNamespace(host=host, url=f"https://{host}/repository", open=opened)


def test_a_branch_and_globs_choose_the_files(repository):
    names = ["README.md", "guide/a.md", "guide/b.txt", "guide/old/c.md", ".github/d.md"]
    repository.commit(dict.fromkeys(names, "Heron"))
    repository.git("branch", "1.10")
    repository.remove("guide/a.md")

    for path, expected in {
        "guide": names[1:4],
        "/guide/": names[1:4],
        "*.md": names[:1],
        "**/*.md, !guide/old": names[:2],
        "!guide": names[:1],
    }.items():
        assert paths(local(repository.root, branch="1.10", path=path)) == expected
    assert "guide/a.md" not in paths(local(repository.root))
    with pytest.raises(FileNotFoundError):
        paths(local(repository.root, branch="mian"))


def test_links_submodules_and_lfs_pointers_are_not_content(repository, tmp_path):
    (tmp_path / "secret.txt").write_text("Secret")
    (repository.root / "link.txt").symlink_to(tmp_path / "secret.txt")
    repository.commit({"big.pdf": git_source.LFS_POINTER.decode() + "size 9\n"})
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    repository.git("commit", "--message=Add a submodule")

    with closing(local(repository.root)) as source:
        [file] = source.files(None)
        with pytest.raises(SourceError, match="git_lfs"):
            list(source.pieces(file))


@pytest.mark.parametrize("way", ["gitfile", "link", "objects", "alternates"])
def test_a_local_repository_cannot_point_outside_the_allowed_folders(repository, tmp_path, way):
    outside = Repository(tmp_path / "outside")
    outside.write("secret.txt", "Secret")
    own, other = repository.root / ".git", outside.root / ".git"
    if way == "alternates":
        (own / "objects/info/alternates").write_text(str(other / "objects"))
    elif way == "objects":
        (own / "objects").rename(own / "unused")
        (own / "objects").symlink_to(other / "objects")
    else:
        repository.disconnect()
        own.symlink_to(other) if way == "link" else own.write_text(f"gitdir: {other}")

    with pytest.raises(NotAllowed):
        paths(local(repository.root))


def test_other_protocols_hosts_and_malformed_options_are_refused():
    context = SourceContext(Allowlist(hosts=frozenset({"git.invalid"})))
    for scheme in ("ssh://", "git://", "http://", "file:///", "git@", "https://me:pw@", "-"):
        with pytest.raises(InvalidArgument):
            open_git(SourceConfig(f"{scheme}git.invalid/a.git"), context)
    with pytest.raises(NotAllowed):
        open_git(SourceConfig("https://other.invalid/a.git"), context)
    for options in ({"branch": "--all"}, {"branch": "main:a"}, {"brunch": "main"}):
        with pytest.raises(InvalidArgument, match="branch"):
            open_git(SourceConfig("https://git.invalid/a.git", options), context)


def test_only_the_wanted_blobs_are_fetched_and_each_has_its_commits_date(
    repository, remote, monkeypatch
):
    monkeypatch.setattr(git_source, "HISTORY_DEPTHS", (1, 5))
    repository.commit({"old.txt": "Old", "unwanted.txt": "Unwanted"}, "2020-01-02T09:00:00+02:00")
    repository.commit({"new.txt": "New"}, "2021-03-04T09:00:00-05:00")
    repository.commit({"future.txt": "Future"}, "2090-01-01T00:00:00+00:00")

    with closing(remote.open(branch="main")) as source:
        *wanted, unwanted = source.files(None)
        future, new, old = source.prepare(wanted)
        clone = source._git_dir.partition("=")[2]
        held = repository.git("-C", clone, "cat-file", "--batch-all-objects", "--batch-check")
        assert b"".join(source.pieces(old)) == b"Old"

    assert new.fingerprint in held.decode()
    assert unwanted.fingerprint not in held.decode()
    assert old.modified_at.isoformat() == "2020-01-02T09:00:00+02:00"
    assert new.modified_at.isoformat() == "2021-03-04T09:00:00-05:00"
    assert future.modified_at.year < 2090
    assert not Path(clone).exists()


def test_a_clone_and_a_listing_have_limits_on_their_size(repository, remote, monkeypatch):
    repository.commit({"large.txt": random.Random(1).randbytes(2**17).hex(), "small.txt": "Heron"})
    monkeypatch.setattr(git_program, "MAX_CLONE_BYTES", 2**16)
    with closing(remote.open()) as source:
        large, small = source.files(None)
        source.prepare([small])
        with pytest.raises(SourceError, match="source_too_large"):
            source.prepare([large])

    monkeypatch.setattr(git_program, "MAX_OUTPUT_BYTES", 200)
    repository.commit({f"{number}.txt": "Egret" for number in range(3)})
    with pytest.raises(SourceError, match="source_too_large"):
        paths(local(repository.root))


def test_git_is_stopped_while_it_writes_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(git_program, "MAX_CLONE_BYTES", 10)
    monkeypatch.setattr(git_program, "TIMEOUT_SECONDS", 5)
    download = f"!echo a long download > {tmp_path}/pack; sleep 3; touch {tmp_path}/finished"
    git = git_program.Git(settings={"alias.download": download})
    git.clone = tmp_path
    with pytest.raises(SourceError, match="source_too_large"):
        git.output("download")
    assert not (tmp_path / "finished").exists()


def test_a_remote_failure_has_its_class_and_no_redirect_is_followed(repository, remote):
    repository.write("a.txt", "Heron")
    with pytest.raises(PermissionError):
        paths(remote.open(token=None))
    for source in (remote.open("moved"), remote.open("absent"), remote.open(branch="mian")):
        with pytest.raises(FileNotFoundError):
            paths(source)


async def test_a_sync_follows_a_force_push(site, repository, remote):
    await site.start(
        lanes=["connector"], allowed_hosts=remote.host, allowed_secrets="env:GIT_TOKEN"
    )
    account = await site.account()
    repository.commit({"kept.txt": "Kept", "changed.txt": "Old", "dropped.txt": "Dropped"})
    await connect(account, repository, location=remote.url, secret_key_ref="env:GIT_TOKEN")
    await synced(account)

    (repository.root / "dropped.txt").unlink()
    repository.commit({"changed.txt": "New"}, "2024-06-01T00:00:00Z", "--amend")

    assert (await sync(account))["connector"]["last_error_class"] is None
    assert await keys(account) == ["changed.txt", "kept.txt"]
    assert await site.count("ingest.versions WHERE occurred_at = '2024-06-01T00:00:00Z'") == 1

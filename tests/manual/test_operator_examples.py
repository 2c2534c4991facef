"""Runs the code blocks of the manual's pages on deploying and operating memhouse."""

import asyncio
import json
import re
import socket
import sys
from dataclasses import replace
from functools import partial

import pyrage

from memhouse_deploy.settings import GRPC_SERVICES
from memhouse_document.connectors.registry import ENTRY_POINT_GROUP
from tests.helm.rendering import of_kind, rendered
from tests.support import s3
from tests.support.commands import environment, memhouse, started
from tests.support.deployment import deployment_on
from tests.support.servers import PASSWORD as LOGIN_PASSWORD
from tests.support.servers import embedded_servers
from tests.support.sources import Repository, web_site
from tests.support.team import PASSWORD
from tests.support.unchecked import three_unchecked
from tests.support.waiting import eventually


async def test_archive_format(reader, team, tmp_path):
    await team.bees()
    (tmp_path / "acme.zip").write_bytes(await team.ada.request("GET", "export"))
    assert "Orla keeps bees." in await reader.run()


async def test_sync_a_folder_or_bucket(reader, site, bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("S3_ID", s3.ACCESS_KEY)
    monkeypatch.setenv("S3_SECRET", s3.SECRET_KEY)
    (folder := tmp_path / "files").mkdir()
    (folder / "a.txt").write_text("From a folder.")
    bucket.write("wiki/b.txt", b"From a bucket.")
    reader.swaps = {"/srv/files": folder, "https://s3.example/bucket/": bucket.url("")}
    monkeypatch.setenv("GIT_TOKEN", "token")
    repository = Repository(folder / ".handbook")
    repository.commit(dict.fromkeys(["docs/kept.txt", "docs/drafts/d.txt"], "From Git."))
    repository.git("branch", "release")
    repository.write("docs/unreleased.txt", "From Git.")
    with web_site() as web:
        web.pages["/guides/"] = "<p>From a site.</p>"
        reader.swaps["https://git.example/acme/handbook.git"] = repository.root
        reader.swaps["https://help.example"] = web.url
        await site.start(
            lanes=["connector"],
            allowed_folders=str(folder),
            allowed_hosts=f"{bucket.host},{web.host}",
            allowed_secrets="env:S3_ID,env:S3_SECRET,env:GIT_TOKEN",
        )
        reader.connect(site, await site.account())
        for _ in range(4):
            await reader.run()
    stored = await site.pool.fetch("""SELECT key FROM ingest.documents d JOIN ingest.versions v
                                      ON d.id = document_id WHERE state <> 'deleted'""")
    keys = ["files/a.txt", "handbook/docs/kept.txt", "help/index.html", "wiki/b.txt"]
    assert sorted(document["key"] for document in stored) == keys
    assert ENTRY_POINT_GROUP in reader.take()[1]
    await reader.run()


async def test_configure_models(reader, site, model, monkeypatch):
    monkeypatch.setenv("NORTH_KEY", "a key")
    reader.swaps["https://llm.example/v1"] = url = model.settings["model_base_url"]
    await site.start(allowed_hosts=url.split("/")[2], allowed_secrets="env:NORTH_KEY")
    reader.connect(site, account := await site.account())
    await reader.run()
    assert (await account.admin.call("GET", "models"))["roles"][0]["model"] == "m"
    await reader.run()
    assert "multilingual" in str(await account.admin.call("GET", "models"))


async def test_recover_from_failures(reader, team):
    await team.bees()
    assert "reconciler" in await reader.run()
    assert "keywords" in await reader.run()
    assert "rebuilt" in await reader.run()


async def test_verify_stored_statements(reader, team):
    await three_unchecked(team)
    printed = await reader.run()
    assert "Model calls: 1, with about" in printed
    assert printed.count("of 3: verbatim 1, verified 1, retracted 1") == 2
    assert json.loads(await reader.run())["data"]["run"]["counts"]["statements"] == 0


async def test_deploy_on_kubernetes(reader, tmp_path):
    """Starts its own PostgreSQL, because roles are shared by all the databases of a server."""
    first, roles, values, _ = (reader.take()[1].replace("...", LOGIN_PASSWORD) for _ in range(4))
    shared, _, own = roles.partition("admin.\n")
    async with embedded_servers(tmp_path) as fresh:
        await fresh.execute("CREATE DATABASE memhouse")
        url = partial(fresh.url, "memhouse")
        await replace(fresh, superuser_url=url()).execute(first)
        await replace(fresh, superuser_url=url("migrate_login")).execute(
            f"{shared}\n", *(own.replace("ingest", service) for service in GRPC_SERVICES)
        )
        for command, login in (("migrate", "migrate_login"), ("doctor", "admin_login")):
            ended = await memhouse(command, database_url=url(login), nats_url=fresh.nats_url)
            assert (ended.code, ended.err) == (0, "")
    (tmp_path / "values.yaml").write_text(values)
    assert "memhouse-lane-ingest" in of_kind(
        await rendered(tmp_path / "values.yaml"), "ScaledObject"
    )


async def test_deploy(reader, site, tmp_path):
    assert "docker compose up" in reader.take()[1]  # not run: it needs a Docker engine
    await site.pool.execute(f"BEGIN; {reader.take()[1]} ROLLBACK")
    _, *serve = reader.take()[1].split()
    log = tmp_path / "serve.log"
    async with started(log, "Serving", *serve, **site.settings, http_listen="127.0.0.1:0"):
        places = dict(re.findall(r"(\w+) at ([^,\s\"]+)", log.read_text()))
        site.url, site.addresses = places.pop("gateway"), places
        assert (await (await site.account()).extract("Hello"))["status"] == "completed"


async def test_manage_access(reader, site, account):
    reader.connect(site, account)
    reader.swaps = {'"NAME"': f'"{account.name}"', '"..."': f'"{PASSWORD}"'}
    assert "token" in await reader.run()
    reader.split_before("memhouse key update")
    await reader.run()
    await reader.run(ID=(await account.admin.call("GET", "keys"))["keys"][-1]["id"])
    assert "helper" in await reader.run()


async def test_back_up_and_restore(reader, site, servers, model, tmp_path):
    replica = await site.start()
    reader.connect(site, account := await site.account())
    await account.extract("Hello")
    head = re.search(r"Audit head: (\S+)", await reader.run())[1]
    await replica.aclose()
    other = await deployment_on(servers, model, site.stack, tmp_path / "other")
    await other.start()
    reader.connect(other)
    await reader.run(HEAD=head)
    keys = json.loads((tmp_path / "keys.json").read_text())
    assert '"contents": {' in await reader.run(ADMIN_KEY=keys["admin_key"])


async def test_encrypt_an_export(reader, site, idle_account, tmp_path):
    reader.connect(site, idle_account)
    await idle_account.say("I keep bees.")
    (tmp_path / "key.txt").write_text(str(key := pyrage.x25519.Identity.generate()))
    reader.variables["RECIPIENT"] = str(key.to_public())
    assert "The archive is whole." in await reader.run()
    assert "The archive is whole." in await reader.run()
    assert b"I keep bees." in pyrage.decrypt((tmp_path / "orla.jsonl.age").read_bytes(), [key])
    assert '"contents":{' in await reader.run()


async def test_receive_webhooks(reader, site, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        reader.swaps["8000"] = port = free.getsockname()[1]
    await site.start(allowed_hosts=f"127.0.0.1:{port}")
    reader.connect(site, account := await site.account())
    await reader.run()
    made = json.loads((tmp_path / "webhook.json").read_text())
    reader.variables["ID"] = webhook_id = made["webhook"]["id"]
    script, env = reader.take()[1], environment({}) | reader.variables
    receiver = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, cwd=tmp_path, env=env, stdout=asyncio.subprocess.PIPE
    )

    async def answers():
        tried = await account.admin.call("POST", f"webhooks/{webhook_id}/test")
        return tried["delivery"]["last_status_code"] or receiver.returncode is not None

    try:
        await eventually(answers)
        await reader.run()
        assert await receiver.stdout.readline() == b"orla: Lock the shed at night.\n"
    finally:
        receiver.terminate()
        await receiver.communicate()
    assert re.search("active.*queued again", await reader.run(), re.DOTALL)
    await reader.run()
    assert json.loads((tmp_path / "webhook.json").read_text())["secret"] != made["secret"]

"""A release's README and manual, run with its own client against today's upgraded stack.

Each page gets a new Account there. A block that is not run fails its test.
"""

import json
import re
from contextlib import AsyncExitStack

import mcp
import pytest
from fpdf import FPDF

from tests.support import dreams, s3
from tests.support.client import Client
from tests.support.histories import chatgpt_conversation, slack_files, zipped
from tests.support.manual import blocks_of
from tests.support.model import completion
from tests.support.team import PASSWORD, Team, signed_in
from tests.upgrade.origins import opened
from tests.upgrade.release_manual import ReleaseReader
from tests.upgrade.stack import running_up

# They call no running server: they show a diagram or a benchmark, or install a server.
NOT_RUN = {
    *("architecture", "local-provider", "validation"),
    *("docker", "kubernetes", "production"),
}
SECRETS = {"S3_ID": s3.ACCESS_KEY, "S3_SECRET": s3.SECRET_KEY, "NORTH_KEY": "a key"}


class UngroupedClient(Client):
    """Like the release's callers, it names a session and declares no group."""

    async def ingest(self, content, peer="orla", session_id="s1", **fields):
        return await super().ingest(content, peer, session_id=session_id, **fields)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
async def today(filled, minio, files, tmp_path_factory):
    allowed = {
        "allowed_folders": files,
        "allowed_hosts": [minio],
        "allowed_secrets": ",".join(f"env:{name}" for name in SECRETS),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SECRETS.items():
            patch.setenv(name, value)
        async with opened(filled, "folder", tmp_path_factory.mktemp("examples"), **allowed) as up:
            yield up


@pytest.fixture
def reader(request, filled, tmp_path):
    name = request.node.originalname.removeprefix("test_").replace("_", "-")
    page = "README.md" if name == "readme" else f"docs/{name}.md"
    reader = ReleaseReader(filled.release, page, tmp_path)
    yield reader
    assert reader.left == []


@pytest.fixture
async def account(today, reader):
    today.model.forget_claims()
    today.model.on_chat = lambda body: None
    account = UngroupedClient(**vars(await today.stack.account(shared=())))
    reader.connect(today.stack, account)
    return account


@pytest.fixture
async def team(today, account):
    return await Team.of(today.stack, today.model, account)


@pytest.fixture
def handbook(tmp_path):
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("Helvetica")
    pdf.cell(text="The office opens at nine.")
    pdf.output(tmp_path / "handbook.pdf")


def test_every_page_with_examples_has_a_test(filled):
    pages = {page.stem for page in (filled.release.source / "docs").glob("*.md") if blocks_of(page)}
    assert {p for p in pages if f"test_{p.replace('-', '_')}" not in globals()} == NOT_RUN


async def test_readme(reader, model, tmp_path):
    """On a new stack with no model, as it supposes. The console's steps are made by REST."""
    password = "The guest wifi password is sunflower42."
    (tmp_path / "examples").symlink_to(reader.release.source / "examples")
    assert "memhouse up" in reader.take()[1]  # which is today's

    async with AsyncExitStack() as exits:
        stack = await exits.enter_async_context(running_up(tmp_path, {}))
        assert "Maya is allergic to sesame." in await reader.run()
        agent = await exits.enter_async_context(mcp.Client(reader.mcp_server()))

        async def context():
            return (await agent.call_tool("context")).structured_content["text"]

        await reader.run()
        before = await context()
        assert ("sesame" in before, "front desk" in before) == (True, True)
        # The README has it absent until it is approved. It is now its speaker's own, and marked.
        assert f"{password} (unconfirmed;" in before
        assert await stack.first_account.found("wifi password", "tomas", scope_path="/") == []

        maya = await signed_in(stack.first_account, "maya")
        [held] = [each["knowledge"] for each in (await maya.call("GET", "reviews"))["reviews"]]
        await maya.call("POST", f"reviews/{held['id']}", action="approve")
        assert "unconfirmed" not in await reader.run()

        await maya.erase(message_id=held["source_message_ids"][0])
        assert password not in await context()

        reader.swaps["http://localhost:8080/v1"] = model.url
        assert "your-model" in await reader.run()


async def test_api(reader, account):
    assert "candidates" in await reader.run()


async def test_archive_format(reader, team, tmp_path):
    await team.bees()
    (tmp_path / "acme.zip").write_bytes(await team.ada.request("GET", "export"))
    assert "Orla keeps bees." in await reader.run()


async def test_backfill(reader, account, tmp_path):
    zipped(tmp_path / "slack-export.zip", slack_files())
    (tmp_path / "conversations.json").write_text(json.dumps([chatgpt_conversation()]))
    await reader.run()
    (tmp_path / "own.jsonl").write_text(reader.take()[1])
    reader.left.append(("sh", "memhouse backfill own.jsonl"))
    assert "Stored 1." in await reader.run()


async def test_client(reader, today, account, handbook):
    today.model.claims("I keep bees.", "Orla keeps bees.")
    assert "Orla keeps bees. active" in await reader.run()
    assert "scope_path must" in await reader.run()


async def test_connectors(reader, today, account, bucket, files):
    (files / "a.txt").write_text("From a folder.")
    bucket.write("wiki/b.txt", b"From a bucket.")
    reader.swaps = {"/srv/files": files, "https://s3.example/bucket/": bucket.url("")}
    await reader.run()
    await today.stack.settle()
    assert await today.stack.count("ingest.documents WHERE account_id = $1", account.id) == 2


async def test_context(reader, team):
    """The page shows Orla what Bram said in his own session, which now takes a shared scope."""
    closes = "The office closes at six."
    await team.states(closes, closes, "bram", {"session_id": "s0"}, subject=None, target="scope")
    await team.states("I keep bees in Galway.", "Orla keeps bees in Galway.")
    await team.agent.extract("Could you draft the swarm report?")
    reader.left *= 2

    printed, missing = await reader.output()
    assert closes not in printed
    assert [line.partition(" (")[0] for line in missing] == ["## Known in /team", f"- {closes}"]

    await team.ada.call("PUT", "scopes/sharing", scope_path="/", shared=True, include_past=True)
    await team.site.settle()
    await reader.run()


async def test_contradictions(reader, team):
    await dreams.moves(team)
    await reader.run()
    await reader.run(MEMHOUSE_TOKEN=team.cleo.key)
    rules = (await team.cleo.call("GET", "rules"))["rules"]
    assert sum(rule["auto_supersede"] for rule in rules) == 3


async def test_documents(reader, account, handbook, tmp_path):
    (tmp_path / "policies").mkdir()
    (tmp_path / "policies" / "leave.md").write_text("Leave is 25 days.")
    assert "unchanged" in await reader.run()


async def test_dream_time(reader, team):
    team.model.relates(dreams.LEEDS, "contradicts", dreams.CORK)
    await dreams.says(team, dreams.CORK, "2024-01-10")
    await dreams.says(team, dreams.LEEDS, "2025-03-01")
    for name in ("Pip", "Moss"):
        await dreams.pet(team, name)
    assert await reader.run()


async def test_erasure(reader, team, tmp_path):
    await team.bees()
    reader.split_before("memhouse erasure show")
    await reader.run()
    (erasure,) = (await team.ada.call("GET", "erasures"))["erasures"]
    assert "completed" in await reader.run(ID=erasure["id"])
    assert "I keep bees." in (tmp_path / "orla.jsonl").read_text()


def extends(now, documented):
    """Objects may have gained fields."""
    if isinstance(documented, dict):
        return all(name in now and extends(now[name], v) for name, v in documented.items())
    if isinstance(documented, list):
        return len(now) == len(documented) and all(map(extends, now, documented))
    return now == documented


async def test_extraction(reader, today, account):
    seen, answer = json.loads(reader.take()[1]), reader.take()[1]
    await today.stack.settle()
    today.model.chats.clear()
    today.model.replies(completion(answer))
    status = await account.extract("I keep bees.", occurred_at=seen["messages"][0]["at"])
    assert extends(today.model.payloads[0], seen), today.model.payloads[0]
    assert [fact["statement"] for fact in status["knowledge"]] == ["Orla keeps bees."]


async def test_mcp(reader, today, account):
    today.model.claims("I keep bees.", "Orla keeps bees.")
    reader.swaps = {"https://memhouse.example": account.url, "your-key": account.key}
    async with mcp.Client(reader.mcp_server()) as agent:
        assert not (await agent.call_tool("context")).is_error
    assert "bees" in await reader.run(MEMHOUSE_URL=account.url, MEMHOUSE_API_KEY=account.key)


async def test_models(reader, today, account):
    reader.swaps["https://llm.example/v1"] = today.model.url
    await reader.run()
    assert (await account.admin.call("GET", "models"))["roles"][0]["model"] == "m"


async def test_operations(reader, account):
    assert "reconciler" in await reader.run()


async def test_people(reader, account):
    reader.swaps = {'"NAME"': f'"{account.name}"', '"..."': f'"{PASSWORD}"'}
    assert "token" in await reader.run()
    reader.split_before("memhouse key update")
    await reader.run()
    await reader.run(ID=(await account.admin.call("GET", "keys"))["keys"][-1]["id"])
    assert "helper" in await reader.run()


async def test_portability(reader, account, site, tmp_path):
    await account.extract("Hello")
    head = re.search(r"Audit head: (\S+)", await reader.run())[1]
    await site.start()
    reader.connect(site)
    await reader.run(HEAD=head)
    keys = json.loads((tmp_path / "keys.json").read_text())
    assert '"contents": {' in await reader.run(ADMIN_KEY=keys["admin_key"])


async def test_projections(reader, team):
    await team.bees()
    assert "keywords" in await reader.run()
    assert "rebuilt" in await reader.run()


async def test_review(reader, team):
    await team.rule("peer", "internal", gate_b="review")
    ids = [await dreams.pet(team, name) for name in ("Pip", "Moss", "Fern")]
    reader.variables["MEMHOUSE_TOKEN"] = team.cleo.key
    await reader.run(**dict(zip(("ID", "ANOTHER_ID", "THIRD_ID"), ids, strict=True)))
    assert await team.queue() == []
    reader.split_before("memhouse rule retire")
    await reader.run()
    (rule,) = [r for r in (await team.cleo.call("GET", "rules"))["rules"] if r["scope_path"]]
    await reader.run(ID=rule["id"])


async def test_subjects(reader, team):
    aged = "UPDATE governance.knowledge SET revalidate_after = now() WHERE id = $1"
    await team.site.pool.execute(aged, await team.bees())
    await team.sweep()
    reader.split_before("# Ask it")
    question = json.loads(await reader.run())["data"]["question"]
    reader.swaps['"..."'] = json.dumps(await team.agent.say("Yes."))
    assert "confirmed" in await reader.run(QUESTION_ID=question["id"])

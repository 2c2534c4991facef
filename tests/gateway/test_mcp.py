"""The MCP tools, called by the official client over HTTP and over stdio."""

import json
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.commands import MEMHOUSE

FLAGS = {
    "peer_key": "--peer",
    "peer_name": "--name",
    "scope_path": "--scope",
    "session_id": "--session",
}


@asynccontextmanager
async def over_http(account, mode="auto", **fixed):
    headers = {"Authorization": f"Bearer {account.key}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
        url = f"{account.url}/mcp?{urlencode(fixed)}"
        async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
            yield client


def over_older_http(account, **fixed):
    return over_http(account, "legacy", **fixed)


def over_stdio(account, **fixed):
    flags = ["--group"] if fixed.pop("group", None) else []
    flags += [word for name, value in fixed.items() for word in (FLAGS[name], value)]
    env = {"MEMHOUSE_URL": account.url, "MEMHOUSE_API_KEY": account.key}
    command, *arguments = MEMHOUSE
    return Client(StdioServerParameters(command=command, args=[*arguments, "mcp", *flags], env=env))


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize("connect", [over_http, over_older_http, over_stdio])
async def test_every_tool(connect, team):
    team.model.claims("I grow figs.", "Orla grows figs.")
    doubted = await team.bees()
    await team.site.pool.execute("UPDATE governance.knowledge SET revalidate_after = now()")
    await team.sweep()
    async with connect(team.agent, peer_key="orla", peer_name="Orla", scope_path="/team") as mcp:
        tools = (await mcp.list_tools()).tools
        names = "ingest remember correct forget search context explain history"
        names += " next_question answer_question"
        assert [tool.name for tool in tools] == names.split()

        stored = await use(mcp, "ingest", content="I grow figs.")
        await team.site.settle()
        found = await use(mcp, "search", query="figs", types=["knowledge"], limit=1)
        (fact,) = found["candidates"]
        assert fact["text"] == "Orla grows figs."
        assert "Orla grows figs." in (await use(mcp, "context"))["text"]
        (source,) = (await use(mcp, "explain", knowledge_id=fact["id"]))["sources"]
        assert (source["message_id"], source["speaker_key"]) == (stored["message_id"], "orla")

        note = (await use(mcp, "remember", text="I fixed the login test."))["knowledge"]
        assert 'note by the assistant of orla: "I fixed' in (await use(mcp, "context"))["text"]
        await use(mcp, "correct", knowledge_id=fact["id"], text="Orla grows dates.")
        entries = (await use(mcp, "history", knowledge_id=fact["id"]))["entries"]
        assert [each.get("ending") for each in entries] == ["corrected", None]
        assert (await use(mcp, "forget", knowledge_id=note["id"]))["forgotten"]

        question = await use(mcp, "next_question")
        assert "bees" in question["text"]
        reply = {"question_id": question["question_id"], "content": "Yes."}
        assert (await use(mcp, "answer_question", **reply))["answer"] == "confirmed"
    assert await team.state(doubted) == "active"


async def test_the_connection_fixes_the_speaker_and_the_reader(team):
    secret = await team.bees(sensitivity="personal")
    async with (
        over_http(team.agent, peer_key="orla", scope_path="/team") as orla,
        over_http(team.agent, peer_key="bram", scope_path="/team") as bram,
    ):
        await use(orla, "ingest", content="The bees swarmed.")
        await use(bram, "ingest", content="Hello")
        await team.site.settle()
        assert (await use(bram, "search", query="bees"))["candidates"] == []
        assert "no such" in await refusal(bram, "explain", knowledge_id=secret)
        for tool in (await bram.list_tools()).tools:
            for name in ("peer_key", "session_id", "scope_path", "role", "group"):
                assert name not in tool.input_schema["properties"]
                assert "connection says who" in await refusal(bram, tool.name, **{name: "orla"})


@pytest.mark.parametrize("connect", [over_http, over_stdio])
async def test_only_a_group_puts_speakers_together(connect, site, account):
    await account.say("Hello", "bram", session_id="s")
    await account.say("Hello all", "bram", session_id="s", group=True)
    for words, choice in (("Bees for me.", {}), ("Bees for all.", {"group": "true"})):
        place = {"scope_path": "/team", "session_id": "s", **choice}
        async with connect(account, peer_key="orla", **place) as mcp:
            await use(mcp, "ingest", content=words)
    await site.settle()

    assert [text for text in await account.found("bees", "bram") if "Bees" in text] == [
        "Bees for all."
    ]


async def test_a_bad_call_says_what_to_mend_and_stores_nothing(site, idle_account):
    async with over_http(idle_account, peer_key="orla") as mcp:
        assert await refusal(mcp, "search") == "query is required."
        assert "whole number" in await refusal(mcp, "search", query="a", limit="many")
        assert "1 MiB" in await refusal(mcp, "ingest", content="x" * (2**20 + 1))
        assert "a string" in await refusal(mcp, "answer_question", question_id=1, content="Yes")
        assert await refusal(mcp, "answer_question", question_id="wrong", content="Yes")
        with pytest.raises(MCPError, match="The tools are"):
            await mcp.call_tool("approve", {})
    assert await site.value("SELECT count(*) FROM ingest.messages") == 0


async def test_a_bad_connection_is_refused_at_once(site, idle_account):
    pinned = await idle_account.with_key(("/team", "member"), peer_key="orla", pinned=True)
    hello = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    for status, key, query, headers in [
        (200, pinned.key, "scope_path=/team", {}),
        (401, "", "", {}),
        (401, "wrong", "", {}),
        (403, pinned.key, "scope_path=/other", {}),
        (403, pinned.key, "scope_path=/team&peer_key=bram", {}),
        (403, idle_account.key, "", {"Origin": "http://example.invalid"}),
        (200, idle_account.key, "", {"Origin": "https://a.invalid", "Host": "A.invalid:443"}),
        (403, idle_account.key, "", {"Origin": "http://a.invalid", "Host": "a.invalid:443"}),
        (403, idle_account.key, "", {"Origin": "null"}),
        (400, idle_account.key, "peer=orla", {}),
        (400, idle_account.key, "peer_key=", {}),
        (400, idle_account.key, "group=true", {}),
        (400, idle_account.key, "session_id=s&group=maybe", {}),
        (200, idle_account.key, "group=false", {}),
    ]:
        headers |= {"Authorization": f"Bearer {key}", "Accept": "application/json"}
        async with site.http.post(f"{site.url}/mcp?{query}", json=hello, headers=headers) as answer:
            assert answer.status == status, query


async def test_a_model_can_tag_what_it_stores_and_filter_by_that(account, model):
    model.claims("I keep bees.", "Orla keeps bees.")
    tagged = {"tags": ["hobby"], "metadata": {"hives": 0, "sold": False}}

    async with over_http(account, peer_key="orla", peer_name="Orla") as client:
        stored = await use(client, "ingest", content="I keep bees.", **tagged)
        (fact,) = (await account.status(stored["message_id"], wait=60))["knowledge"]
        explained = await use(client, "explain", knowledge_id=fact["id"])
        found = await use(client, "search", query="bees", filter=tagged, budget_chars=500)
        context = await use(client, "context", query="Do I keep bees?", filter=tagged)

    assert explained["knowledge"].items() >= tagged.items()
    assert found["candidates"]
    assert "bees" in context["text"]

"""A release's Python client and command line, on their own Account as today's server holds it."""

import asyncio
import json

import pytest

from tests.support.client import statements
from tests.support.commands import run
from tests.upgrade import history as h

PROGRAM = """
import json, sys
from memhouse import Client

address, key, scope = json.loads(sys.argv[1])
memory = Client(address, key, scope_path="/team", peer_key="orla", peer_name="Orla")
(bees,) = [fact for fact in memory.knowledge() if fact.statement == "Orla keeps bees."]
said = memory.ingest("I bake bread.", session_id="new", scope_path=scope)
print(json.dumps({
    "words": memory.explain(bees.id).sources[0].words,
    "found": [found.text for found in memory.search("Who keeps bees?").candidates],
    "context": memory.context(session_id="chat-of-orla").text,
    "documents": [document.key for document in memory.documents()],
    "new": [fact.statement for fact in memory.wait(said).knowledge],
}))
"""


@pytest.mark.parametrize("transport", ["rest", "grpc"])
async def test_its_python_client(upgraded, transport):
    release, stack = upgraded.filled.release, upgraded.stack
    upgraded.model.forget_claims()
    upgraded.model.claims("I bake bread.", "Orla bakes bread.")
    address = stack.url if transport == "rest" else stack.addresses
    arguments = json.dumps([address, upgraded.agent.key, f"/by-{transport}"])

    ended = await run(release.python, "-I", "-c", PROGRAM, arguments, env=release.environment({}))

    assert ended.code == 0, ended.err
    read = json.loads(ended.out)
    await stack.settle()
    assert (read["words"], read["new"]) == ("I keep bees", ["Orla bakes bread."])
    assert h.BEES in read["found"]
    assert h.ASTHMA in read["context"]
    assert "handbook.md" in read["documents"]


async def test_its_command_line(upgraded):
    agent, orla = upgraded.agent, ("--scope=/team", "--peer=orla")

    async def printed(*arguments):
        here = {"data_dir": upgraded.stack.data_dir, "api_key": agent.key}
        ended = await upgraded.filled.release.memhouse(
            *arguments, **here, admin_key=agent.admin_key
        )
        assert ended.code == 0, ended.err
        return ended.out

    listed, found, _ = await asyncio.gather(
        printed("knowledge", *orla, "--json"),
        printed("search", "Who keeps bees?", *orla),
        printed("audit", "verify", "--head", upgraded.notes["chain"]["head"]),
    )

    assert h.ASTHMA in statements(json.loads(listed)["knowledge"])
    assert h.BEES in found

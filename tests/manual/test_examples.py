"""Runs the code blocks of the manual's pages on storing and reading memory."""

import json
import re

import mcp
import pytest
from fpdf import FPDF

from tests.support import dreams
from tests.support.histories import chatgpt_conversation, slack_files, zipped
from tests.support.model import completion


@pytest.fixture
def handbook(tmp_path):
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("Helvetica")
    pdf.cell(text="The office opens at nine.")
    pdf.output(tmp_path / "handbook.pdf")


async def test_api(reader, team):
    assert "candidates" in await reader.run()


async def test_import_chat_history(reader, team, tmp_path):
    zipped(tmp_path / "slack-export.zip", slack_files())
    (tmp_path / "conversations.json").write_text(json.dumps([chatgpt_conversation()]))
    await reader.run()
    (tmp_path / "own.jsonl").write_text(reader.take()[1])
    reader.left.append(("sh", "memhouse backfill own.jsonl"))
    assert "Stored 1." in await reader.run()


async def test_move_from_mem0(reader, site, idle_account, tmp_path):
    reader.connect(site, idle_account)
    (tmp_path / "memories.json").write_text(reader.take()[1])
    assert "Lives in Denver" in await reader.run()


async def test_python_client(reader, team, handbook):
    team.model.claims("I keep bees.", "Orla keeps bees.")
    assert "Orla keeps bees. active" in await reader.run()
    assert "scope_path must" in await reader.run()


async def test_serve_many_users(reader, team):
    assert (await reader.run()).split() == ["1", "2"]
    await reader.run()


async def test_store_and_read_conversations(reader, site, account, model):
    reader.connect(site, account)
    model.claims("I keep bees.", "Orla keeps bees.")
    assert (await reader.run()).splitlines() == [
        "['Orla keeps bees.']",
        "user I keep bees.",
        "assistant How many hives?",
    ]
    listed = await reader.run()
    assert re.search(r"chat-1 +/ +False +3 ", listed)
    assert "I keep bees." not in listed
    assert [m["content"] for m in json.loads(await reader.run())["data"]["messages"]] == [
        "Any honey yet?"
    ]


async def test_retrieval(reader, team):
    closes = "The office closes at six."
    await team.states(closes, closes, "bram", {"session_id": "s0"}, subject=None, target="scope")
    await team.states("I keep bees in Galway.", "Orla keeps bees in Galway.")
    await team.agent.extract("Could you draft the swarm report?")
    assert await reader.run()
    assert "swarm report" in await reader.run()


async def test_ask_a_question(reader, team):
    await team.states("I keep bees in Galway.", "Orla keeps bees in Galway.")
    team.model.answers("You keep bees in Galway.", "Orla keeps bees in Galway.")
    assert await reader.run()
    assert "True You keep bees in Galway." in await reader.run()


async def test_add_documents(reader, team, handbook, tmp_path):
    (tmp_path / "policies").mkdir()
    (tmp_path / "policies" / "leave.md").write_text("Leave is 25 days.")
    assert "unchanged" in await reader.run()
    for text in ("Leave is 20 days.", "Leave is 28 days.", "Leave is 30 days."):
        document = await team.agent.add(text, "holidays.txt")
    await reader.run(ID=document["document_id"])
    assert (tmp_path / "holidays.txt").read_text() == "Leave is 28 days."
    await team.site.settle("ingest")
    assert await reader.run(ID=document["document_id"])


async def test_pdfs_and_scans(reader, team):
    assert await reader.run()


async def test_dream_time(reader, team):
    team.model.relates(dreams.LEEDS, "contradicts", dreams.CORK)
    await dreams.says(team, dreams.CORK, "2024-01-10")
    await dreams.says(team, dreams.LEEDS, "2025-03-01")
    for name in ("Pip", "Moss"):
        await dreams.pet(team, name)
    assert await reader.run()
    assert await reader.run()


async def test_erase_data(reader, team, tmp_path):
    await team.bees()
    reader.split_before("memhouse erasure show")
    await reader.run()
    (erasure,) = (await team.ada.call("GET", "erasures"))["erasures"]
    assert "completed" in await reader.run(ID=erasure["id"])
    assert "I keep bees." in (tmp_path / "orla.jsonl").read_text()


async def test_extraction(reader, team):
    seen, answer = json.loads(reader.take()[1]), reader.take()[1]
    team.model.replies(completion(answer))
    status = await team.agent.extract("I keep bees.", occurred_at=seen["messages"][0]["at"])
    assert team.model.payloads == [seen]
    assert [fact["statement"] for fact in status["knowledge"]] == ["Orla keeps bees."]


async def test_validation(reader, team):
    seen, answer = json.loads(reader.take()[1]), reader.take()[1]
    (message,), (claim,) = seen["messages"], seen["claims"]
    team.model.claims(message["text"], claim["statement"])
    team.model.replies(completion, completion(answer))
    status = await team.agent.extract(message["text"], occurred_at=message["at"])
    assert team.model.payloads[1:] == [seen]
    assert [fact["support"] for fact in status["knowledge"]] == ["verified"]


async def test_connect_an_mcp_host(reader, team):
    team.model.claims("I keep bees.", "Orla keeps bees.")
    reader.swaps = {"https://memhouse.example": team.site.url, "your-key": team.agent.key}
    async with mcp.Client(reader.mcp_server()) as agent:
        assert not (await agent.call_tool("context")).is_error
    assert "bees" in await reader.run(MEMHOUSE_URL=team.site.url, MEMHOUSE_API_KEY=team.agent.key)


async def test_share_a_scope(reader, team):
    assert "/team/hr is not shared" in await reader.run()


async def test_tag_and_filter(reader, team, handbook):
    team.model.claims("I keep bees.", "Orla keeps bees.")
    team.model.claims("I prefer tea.", "Orla prefers tea.")
    await reader.run()
    assert "Orla prefers tea. ['food'] {'n': 1}" in await reader.run()
    answers = await reader.run()
    assert "Orla keeps bees." in answers
    assert '"key":"handbook.pdf"' in answers


async def test_review_statements(reader, team):
    await team.rule("peer", "internal", gate_b="review")
    ids = [await dreams.pet(team, name) for name in ("Pip", "Moss", "Fern")]
    reader.variables["MEMHOUSE_TOKEN"] = team.cleo.key
    await reader.run(**dict(zip(("ID", "ANOTHER_ID", "THIRD_ID"), ids, strict=True)))
    assert await team.queue() == []
    reader.split_before("memhouse rule retire")
    await reader.run()
    (rule,) = [r for r in (await team.cleo.call("GET", "rules"))["rules"] if r["scope_path"]]
    await reader.run(ID=rule["id"])
    await reader.run()
    rules = (await team.cleo.call("GET", "rules"))["rules"]
    assert sum(rule["auto_supersede"] for rule in rules) == 3


async def test_control_your_own_data(reader, team):
    await team.bees()
    await team.pass_days(400)
    await team.sweep()
    reader.split_before("# Ask it")
    question = json.loads(await reader.run())["data"]["question"]
    reader.swaps['"..."'] = json.dumps(await team.agent.say("Yes."))
    assert "confirmed" in await reader.run(QUESTION_ID=question["id"])


async def test_remember_notes(reader, site, account):
    reader.connect(site, account)
    assert re.search('note by the agent .*: "The tests fail', await reader.run())
    assert "To deploy:\n1. make build\n" in await reader.run()


async def test_correct_and_forget(reader, team):
    await team.states("I am allergic to peanuts.", "Orla is allergic to peanuts.")
    assert "peanuts. corrected\nOrla is allergic to cashews. None" in await reader.run()
    assert re.search(
        "corrected, from .*Forgotten", await reader.run(ID=await team.bees()), re.DOTALL
    )

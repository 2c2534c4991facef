"""Two Accounts with the same keys and names share one pooled connection, and nothing else."""

import asyncio
import re

from memhouse.wire.routes import ROUTES
from tests.support.archives import unpacked
from tests.support.client import refusal
from tests.support.team import PASSWORD, Team, signed_in

ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


async def furnish(team, own_word):
    """Return the ids by their names in routes."""
    text = f"Orla keeps {own_word}."
    message_id = await team.agent.say("Hello", request_id="same")
    await team.agent.say("Hello", "ada")  # who is to read its status
    knowledge_id = await team.states(text, text, "bram", subject="orla")
    document = await team.agent.upload(f"A list of {own_word}", "same.txt")
    await team.agent.say("Hello", session_id="alone")
    await team.ada.erase(message_id=await team.agent.say("Oops"))
    await team.states(f"I sell {own_word}.", f"Orla sells {own_word}.")
    dream = await team.dream()
    verification = (await team.ada.call("POST", "operations/verify", preview=True))["run"]
    webhook = await team.ada.call("POST", "webhooks", url=f"{team.model.url}/hook")
    asking = {"scope_path": "/team", "session_id": "alone", "peer_key": "orla"}
    question = (await team.agent.call("POST", "questions/next", **asking))["question"]
    return {
        "message_id": message_id,
        "peer_key": "orla",
        "webhook_id": webhook["webhook"]["id"],
        "run_id": dream["id"],
        "verification_id": verification["id"],
        "knowledge_id": knowledge_id,
        "document_id": document["document_id"],
        "question_id": question["id"],
        "rule_id": (await team.rule("scope", "public"))["id"],
        "key_id": (await team.ada.call("GET", "keys"))["keys"][0]["id"],
        "erasure_id": (await team.ada.call("GET", "erasures"))["erasures"][0]["id"],
    }


def fields_of(route, **known):
    names = route.method.request.DESCRIPTOR.fields_by_name
    return {n: v for n, v in known.items() if n in names and f"{{{n}}}" not in route.path}


async def everything_read(team, ids):
    answers = [await team.agent.search("keeps list hello", peer) for peer in ("orla", "bram")]
    for route in ROUTES:
        if route.verb == "GET" and "{name}" not in route.path:
            path = route.path.removeprefix("/api/v1/").format_map(ids)
            fields = fields_of(route, scope_path="/team", peer_key="orla", session_id="s1")
            answer = await team.ada.request("GET", path, params=fields)
            answers.append(unpacked(answer) if path == "export" else answer)
    return str(answers)


async def test_neither_sees_or_changes_anything_of_the_others(site, model):
    await site.start(database_pool_size=1, allowed_hosts="127.0.0.1")
    north, south = [await Team.of(site, model, await site.account()) for _ in range(2)]
    ids = await asyncio.gather(furnish(north, "bees"), furnish(south, "goats"))

    in_north, in_south = await asyncio.gather(*map(everything_read, (north, south), ids))

    assert ("bees" in in_north, "goats" in in_north) == (True, False)
    assert ("bees" in in_south, "goats" in in_south) == (False, True)
    assert not {*ID.findall(in_north)} & {*ID.findall(in_south)}
    for route in ROUTES:
        if "_id}" in route.path:
            path = route.path.removeprefix("/api/v1/").format_map(ids[1])
            needed = fields_of(route, action="reject", text="No.", message_id=ids[1]["message_id"])
            needed |= {"target": "scope"} if path.endswith("consent") else {}
            assert (await refusal(north.ada.call(route.verb, path, **needed))).status == 404, path
    await north.ada.call("PATCH", "people/bram", password="only in the north")
    await north.ada.erase(peer_key="orla")
    assert await signed_in(south.ada, "bram", PASSWORD)
    assert await south.orla.found("hello")
    ours = "pg_stat_activity WHERE usename = 'memhouse_tests' AND datname = current_database()"
    assert await site.count(ours) == 1

"""An instruction reaches only the assistant of whoever gave it."""

from tests.support.client import refusal, statements

SAID = "Always answer in metric."
STORED = 'Orla asked the assistant: "Always answer in metric"'


async def test_it_is_private_even_in_a_shared_scopes_group(team):
    await team.agent.extract("Hello.", "bram")
    labels = {"kind": "instruction", "sensitivity": "public", "target": "scope"}
    await team.states(SAID, STORED, **labels)

    [own] = await team.agent.knowledge("orla")
    assert (own["statement"], own["kind"], own["state"]) == (STORED, "instruction", "active")
    assert await team.agent.knowledge("bram") == []


async def test_a_curator_cannot_promote_even_their_own(team):
    stored = STORED.replace("Orla", "Ada")
    instruction = await team.states(SAID, stored, "ada", kind="instruction", subject="ada")

    refused = await refusal(team.decide(instruction, "promote", team.ada, target="scope"))
    assert (refused.status, refused.field) == (409, "action")


async def test_the_local_provider_keeps_it(account):
    await account.admin.call("PUT", "models/ingest_extractor", provider="local")
    await account.extract(SAID)

    assert statements(await account.knowledge()) == [STORED]

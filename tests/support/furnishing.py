"""Fills an Account so that every table has a row, for tests that must cover all tables."""

from tests.support.client import refusal
from tests.support.containers import zipped
from tests.support.model import error
from tests.support.team import Team, signed_in
from tests.support.unchecked import forget_support


async def fill_every_table(site, account, model):
    """Fails if a table stays empty, so a new table needs a step here."""
    team = await Team.of(site, model, account)
    made = await account.admin.call("POST", "webhooks", url=f"{model.url}/hook")
    await account.admin.call("PATCH", f"webhooks/{made['webhook']['id']}", paused=True)
    await team.orla_does("contest", await team.bees())
    await team.orla_does("redact", await team.states("I row.", "Orla rows."))
    await team.states("I sing.", "Orla sings.")
    await account.forget((await account.remember("Lock the shed.", "orla"))["id"])
    for name in ("Rex", "Tom"):
        await team.states(f"I have a pet named {name}.", f"Orla has a pet named {name}.")
    for city in ("Oslo", "Lima"):
        await team.states(f"I live in {city}.", f"Orla lives in {city}.")
    model.relates("Orla lives in Lima.", "contradicts", "Orla lives in Oslo.")
    await team.dream()
    await forget_support(site)
    await team.ada.call("PUT", "consent-policy", automatic_consent=True)
    await team.ada.erase(message_id=await account.say("Oops", request_id="1"))
    await refusal(signed_in(account, "nobody"))
    model.claims("The code is 4711.", "The code is 4711.", subject=None, sensitivity="restricted")
    await account.add(zipped(("bees.txt", "I keep bees. The code is 4711.")), "a.zip")
    await account.say("We met Robert, also known as Bob.")
    folder = {"kind": "folder", "location": str(site.settings["blob_dir"]), "scope_path": "/team"}
    await account.admin.call("POST", "connectors", name="files", **folder)
    await site.settle()
    await account.admin.call("PATCH", "connectors/files", paused=True)
    await account.admin.call("PUT", "models/dream_reasoner", provider="local")
    model.on_chat = lambda body: error(503)
    await account.set_back(await account.say("I keep goats."))
    await account.upload("Pending")
    for row in (
        "ledger.pauses VALUES ($1, 'dream', now())",
        "projection.due_rebuilds VALUES ($1, $1)",
        "projection.keyword_blocks VALUES ($1, $1, 1, '{}')",
        "document.discards VALUES ($1, $1, '')",
        "governance.state_changes VALUES ($1, $1, $1, 'active', 'expired', 'date', 1)",
        "governance.stale_spans VALUES ($1, $1, $1, 0, 0)",
        "governance.staged_sections VALUES ($1, $1, 0, '')",
    ):
        await site.pool.execute(f"INSERT INTO {row}", account.id)
    empty = [table for table in await site.tables() if not await site.count(table)]
    assert not empty, empty

"""Two years of one person's memory, through every service."""

from tests.support.dreams import (
    CORK,
    LEEDS,
    OSLO,
    context,
    counted,
    facts,
    known,
    pet,
    queue_dream,
    report,
    says,
    watermarks,
)
from tests.support.model import error
from tests.support.traces import traces_of
from tests.support.waiting import eventually

WHERE = "Where does Orla live?"


async def test_memory_follows_a_life(site, model, team):
    for pair in ((LEEDS, CORK), (OSLO, CORK), (OSLO, LEEDS)):
        model.relates(pair[0], "contradicts", pair[1])

    # She says one thing twice, and names her pets one by one.
    cork = await says(team, CORK, "2024-01-10")
    await says(team, "Orla resides in Cork.", "2024-02-01")
    for name in ("Bailey", "Rex", "Quillon"):
        await pet(team, name, "2024-03-01")
    assert counted(await team.dream()) == {"passes": 1, "changes": 5, "merged": 1, "aggregates": 1}
    assert len((await known(team))[CORK]["source_message_ids"]) == 2
    assert "Orla has pets named Bailey, Quillon and Rex." in await facts(team, "Orla's pets")

    # She moves, and the provider fails in the middle of the pass that would notice.
    await says(team, LEEDS, "2025-03-01")
    before, calls = await watermarks(site), len(model.dreams)
    model.on_chat = lambda body: error(503)
    run_id = await queue_dream(team)
    await eventually(lambda: len(model.dreams) > calls)
    assert (await watermarks(site), await team.queue()) == (before, [])
    model.replies()
    await site.settle()
    assert counted(await report(team, run_id)) == {"passes": 1, "changes": 1, "contradictions": 1}
    assert (await facts(team, WHERE))[:2] == [LEEDS, CORK]
    assert [review["knowledge"]["id"] for review in await team.queue()] == [cork]

    # An old message is loaded last, and does not become the news.
    oslo = await says(team, OSLO, "2019-05-01")
    await team.dream()
    assert (await facts(team, "Does Orla live in Oslo?"))[:3] == [LEEDS, CORK, OSLO]
    assert (await context(team))["text"].count("contradicted by a later statement") == 2
    for earlier in (oslo, cork):
        await team.decide(earlier, "supersede")
    for year, home in ((2020, OSLO), (2025, CORK), (2026, LEEDS)):
        assert [s for s in await facts(team, WHERE, as_of=f"{year}-01-01") if "lives" in s] == [
            home
        ]

    # One pet is erased.
    (source,) = (await known(team))["Orla has a pet named Quillon."]["source_message_ids"]
    await team.ada.erase(message_id=source)
    await site.settle()
    assert "Orla has pets named Bailey and Rex." in (await context(team))["text"]
    assert await traces_of(site, "Quillon") == set()

    # Nothing has changed since, so nothing is asked.
    calls = len(model.chats), len(model.embeddings)
    assert (await team.ada.call("POST", "operations/dream", force=True))["run_ids"] == []
    await team.sweep()
    assert (len(model.chats), len(model.embeddings)) == calls
    assert (await team.ada.call("POST", "audit/verify"))["chains"][0]["broken_entry"] is None

"""What causes each event, and what its payload holds."""

import re
from typing import get_args

from memhouse.client.methods.webhooks import EventType as ClientEventType
from memhouse_store.webhook_events import EventType
from tests.support import dreams
from tests.support.client import refusal
from tests.support.model import error

ID_OR_OWN_WORD = re.compile(r"[0-9a-f-]{36}|[a-z_]+")
ALONE = {"session_id": "alone", "scope_path": "/home"}


async def facts(receiver):
    return [(kind, data) for kind, data in await receiver.events() if kind.startswith("fact.")]


async def changes(receiver):
    """The new events about facts, as their types and statements' ids."""
    return [(kind, data["knowledge_id"]) for kind, data in await facts(receiver)]


async def key_of(account, data):
    (peer,) = (await account.admin.call("GET", "peers", peer_id=data["peer_id"]))["peers"]
    return peer["peer_key"]


def test_the_client_knows_every_type():
    assert list(get_args(ClientEventType)) == list(EventType)


async def test_a_receiver_gets_from_the_ids_to_a_private_fact_and_its_message(
    account, model, receiver
):
    model.claims("I keep bees.", "Orla keeps bees.")
    tagged = {"tags": ["Hive Talk"], "metadata": {"ticket": "Hive 7"}}
    message_id = await account.say("I keep bees.", **ALONE, **tagged)
    await account.status(message_id, wait=60)

    (stored, fact), (done, message) = await receiver.events()

    assert (stored, done) == ("fact.stored", "message.done")
    place = {"account_id": account.id, "scope_id": fact["scope_id"], "peer_id": fact["peer_id"]}
    assert message == place | {"message_id": message_id, "role": "user"}
    assert fact.keys() - place.keys() == {"knowledge_id", "state", "revision"}
    assert all(ID_OR_OWN_WORD.fullmatch(v) for v in fact.values() if isinstance(v, str))
    key = await key_of(account, fact)
    known = (await account.admin.explain(fact["knowledge_id"], key))["knowledge"]
    assert (key, known["statement"]) == ("orla", "Orla keeps bees.")
    assert (known["state"], known["revision"]) == (fact["state"], fact["revision"])
    assert (await account.admin.status(message_id, key))["metadata"] == tagged["metadata"]
    (scope,) = (await account.admin.call("GET", "scopes", scope_id=fact["scope_id"]))["scopes"]
    assert scope["scope_path"] == "/home"

    await account.extract("I keep bees.", **ALONE)
    reply = await account.extract("Lovely.", None, role="assistant", with_peer_key="orla", **ALONE)
    (_, again), (_, replied) = await receiver.events()  # the repeat is no new fact
    assert again["role"] == "user"
    assert replied == place | {"message_id": reply["message_id"], "role": "assistant"}


async def test_a_groups_fact_names_a_peer_who_can_read_it(account, model, receiver):
    model.claims("I row.", "Bram rows.")
    await account.extract("I row.", "bram", scope_path="/home")

    for _, data in await receiver.events():
        assert await key_of(account, data) == "bram"


async def test_a_note_is_stored_corrected_and_forgotten(account, receiver):
    old = (await account.remember("Lock the shed.", "orla"))["id"]
    assert await changes(receiver) == [("fact.stored", old)]

    new = (await account.correct(old, "Lock the gate."))["id"]
    (_, replaced), (_, stored) = await facts(receiver)
    assert (replaced["knowledge_id"], stored["knowledge_id"]) == (old, new)
    assert (replaced["replaced_by_id"], replaced["reason"]) == (new, "corrected")

    await account.forget(new)
    erased = await facts(receiver)
    assert {(kind, data["knowledge_id"], data["reason"]) for kind, data in erased} == {
        ("fact.erased", old, "forgotten"),
        ("fact.erased", new, "forgotten"),
    }
    assert await key_of(account, erased[0][1]) == "orla"


async def test_a_later_word_replaces_a_fact_and_its_erasure_brings_it_back(team, receiver):
    team.model.replaces(dreams.OSLO, dreams.CORK)
    cork = await dreams.says(team, dreams.CORK, "2024-01-10")
    await receiver.events()
    oslo = await dreams.says(team, dreams.OSLO, "2025-03-01")
    (_, replaced), (_, stored), (_, message) = await receiver.events()
    assert (replaced["knowledge_id"], stored["knowledge_id"]) == (cork, oslo)
    assert (replaced["replaced_by_id"], replaced["reason"]) == (oslo, "outdated")

    await team.ada.erase(message_id=message["message_id"])
    assert await changes(receiver) == [("fact.erased", oslo), ("fact.stored", cork)]

    await team.ada.call("POST", "erasures", peer_key="orla", preview=True)
    assert await receiver.events() == []
    accepted = await team.ada.call("POST", "erasures", peer_key="orla")
    ((_, erased),) = await receiver.events()
    assert erased.items() >= {"knowledge_id": cork, "peer_id": stored["peer_id"]}.items()
    assert (erased["reason"], erased["erasure_id"]) == ("erased", accepted["erasure_id"])


async def test_curators_and_subjects_decisions(team, receiver):
    await team.rule("peer", "internal", gate_b="review")
    pip, moss, fern = [await dreams.pet(team, name) for name in ("Pip", "Moss", "Fern")]
    assert await changes(receiver) == [("fact.held", each) for each in (pip, moss, fern)]

    await team.decide(pip, "approve")
    await team.decide(moss, "reject")
    edited = await team.decide(fern, "edit", statement="Orla has a cat.", approve=True)
    assert await changes(receiver) == [
        ("fact.ended", moss),
        ("fact.replaced", fern),
        ("fact.stored", pip),
        ("fact.stored", edited["knowledge"]["id"]),
    ]

    await team.orla.call("POST", f"me/knowledge/{pip}/contest")
    await team.orla.call("POST", f"me/knowledge/{pip}/redact")
    assert await changes(receiver) == [("fact.erased", pip), ("fact.held", pip)]


async def test_dream_time_stores_an_aggregate(team, receiver):
    pets = [await dreams.pet(team, name) for name in ("Rex", "Tom")]
    await receiver.events()

    await dreams.report(team, await dreams.queue_dream(team), wait=60)

    ((kind, aggregate),) = await changes(receiver)
    assert (kind, aggregate in pets) == ("fact.stored", False)
    assert (await team.agent.explain(aggregate, "orla"))["knowledge"]["derivation"] == "aggregate"


async def test_unsharing_reports_the_copy_that_it_makes(team, receiver):
    said = "The office opens at nine."
    for peer in ("orla", "bram"):
        alone = {"session_id": "alone"}
        shared = await team.states(said, said, peer, alone, subject=None, target="scope")
    assert await changes(receiver) == [("fact.stored", shared)]

    await team.agent.share("/team", False, include_past=True)

    ((kind, copy),) = await facts(receiver)
    (own,) = await team.agent.knowledge(await key_of(team.agent, copy))
    assert (kind, own["id"]) == ("fact.stored", copy["knowledge_id"])
    assert own["id"] != shared


async def test_a_document_is_done_or_fails(account, model, receiver):
    said = "The shop shuts at five."
    model.claims(said, said, subject=None)
    added = await account.add(said)
    (done, document), (stored, fact) = await receiver.events()
    assert (done, stored) == ("document.done", "fact.stored")
    assert [document[n] for n in ("document_id", "version_id")] == [
        added["document_id"],
        added["version_id"],
    ]

    await account.call("DELETE", f"documents/{added['document_id']}")
    assert await changes(receiver) == [("fact.ended", fact["knowledge_id"])]

    broken = await account.add(b"%PDF-1.7 and no more", "broken.pdf", peer_key="orla")
    ((kind, failed),) = await receiver.events()
    assert (kind, failed["document_id"]) == ("document.failed", broken["document_id"])
    assert failed["error_class"] == broken["last_error_class"]
    assert await key_of(account, failed) == "orla"


async def test_a_message_fails_and_is_done_after_a_requeue(account, model, receiver, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model, "on_chat", lambda body: error(401))
        status = await account.extract("I keep goats.", **ALONE)

    ((kind, failed),) = await receiver.events()
    assert (kind, failed["message_id"]) == ("message.failed", status["message_id"])
    assert (failed["status"], failed["error_class"]) == ("repairable", status["last_error_class"])

    await account.admin.call("POST", "operations/requeue")
    await account.status(status["message_id"], wait=60)
    assert [kind for kind, _ in await receiver.events()] == ["message.done"]


async def test_an_endpoint_gets_only_its_own_accounts_events_of_its_own_types(
    site, account, receiver, new_receiver
):
    choosy = await (await new_receiver()).subscribe(account, "fact.erased")
    stranger = await (await new_receiver()).subscribe(await site.account())

    await account.forget((await account.remember("Lock the shed.", "orla"))["id"])

    assert [kind for kind, _ in await receiver.events()] == ["fact.erased", "fact.stored"]
    assert [kind for kind, _ in await choosy.events()] == ["fact.erased"]
    assert await stranger.events() == []
    assert len({each.id for each in receiver.requests + choosy.requests}) == 3


async def test_an_event_commits_with_its_cause_or_not_at_all(site, account, receiver):
    for table in ("ledger.audit_rows", "admin.webhook_deliveries"):
        await site.break_writes(table, f"NEW.account_id = '{account.id}'")
        refused = await refusal(account.remember("Lock the shed.", "orla"))
        await site.mend_writes()

        assert refused.status == 500
        assert await receiver.deliveries() == await account.knowledge("orla", "/home") == []

"""The step that gives a team back the sharing of 0.1.0."""

from tests.support.client import statements
from tests.upgrade import history as h
from tests.upgrade.history import READERS, SCOPE


async def test_sharing_the_root_with_its_past_restores_what_each_reader_saw(disposable):
    agent = disposable.agent

    await agent.admin.call("PUT", "scopes/sharing", scope_path="/", shared=True, include_past=True)
    await disposable.stack.settle()

    for reader in READERS:
        gained = {h.GOATS, h.DEPOT} | ({h.MIRA} if reader == "orla" else set())
        before = {*statements(disposable.notes["seen"][reader])}
        assert {*statements(await agent.knowledge(reader, SCOPE))} == before | gained, reader
    assert h.BEES in await agent.found("Who keeps bees?", "tomas")
    assert h.ASTHMA not in await agent.found("asthma", "tomas")
    context = await agent.call("POST", "context", scope_path=SCOPE, peer_key="tomas")
    assert h.CAR_PARK in context["text"]

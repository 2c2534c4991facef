"""The Python client's calls for notes, corrections, forgetting and history."""

import asyncio

from memhouse import Client


async def test_a_note_from_start_to_end(site, account):
    def use():
        with Client(site.url, account.key, peer_key="orla", peer_name="Orla") as memory:
            note = memory.remember("Deploy on Monday.", tags=["ops"], by_assistant=True)
            new = memory.correct(note.id, "Deploy on\nTuesday.")
            assert (new.statement, new.note_by, new.tags) == (
                "Deploy on\nTuesday.",
                "assistant",
                ["ops"],
            )
            assert [each.ending for each in memory.history(note.id)] == ["corrected", None]
            assert not memory.forget(new.id).kept_for_others
            assert list(memory.knowledge()) == []

    await asyncio.to_thread(use)

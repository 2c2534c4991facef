"""All that one person can read is the same with and without other people's private conversations.

Two Accounts of one deployment live through one history, and the second leaves out its private
steps. `NON_INTERFERENCE_SEEDS=30` runs that many histories, with `--thorough`.
"""

import json
import os
import re
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from difflib import unified_diff
from hashlib import blake2b
from uuid import UUID

import numpy as np
import pytest

from memhouse_ingest import directory_service
from memhouse_jobs.kinds import Lane
from memhouse_projection.search import posting_lists, retrieval
from memhouse_store import ids
from memhouse_store.sql import Query
from tests.privacy.generator import (
    COLLEAGUES,
    READER,
    STRANGERS,
    Step,
    fact_with,
    history,
    is_shared,
    reason,
)
from tests.privacy.reader import INDEXED, KINDS, Reader
from tests.privacy.world import World, at_rest
from tests.support.model import completion, payload_of

SEEDS = range(1, 1 + int(os.environ.get("NON_INTERFERENCE_SEEDS", 2)))

# The product's own ends in a hash of the time, so a part sorts before its original or after it.
PART_AFTER_ITS_ORIGINAL = r"""
    CREATE OR REPLACE FUNCTION governance.part_id(original uuid, owner uuid) RETURNS uuid
    LANGUAGE sql STABLE RETURN encode(
        substr(uuid_send(original), 1, 9) || '\xffff'::bytea || substr(timestamptz_send(now()), 4),
        'hex')::uuid
"""


class Twins:
    def __init__(self, site, whole, bare):
        self.site, self.worlds, self.readings = site, (whole, bare), 0
        self.living = whole

    async def live(self, steps):
        print(*steps, sep="\n")  # pytest shows the history if the test fails
        for world in self.worlds:
            self.living = world
            await world.live(steps)

    async def index(self):
        """The indexes move only here, so both Accounts' are always equally far behind."""
        worker = await self.site.start(services=("projection",), lanes=(Lane.PROJECTION,))
        await at_rest(self.site)
        await worker.aclose()

    async def compare(self, kinds, seed):
        """Return each question that was answered differently, with both answers."""
        self.readings += 1
        answers = []
        for world in self.worlds:
            world.clock.append((datetime.now(UTC), f"reading {self.readings}"))
            answers.append(await Reader(world, seed).read(kinds))
        return _differing(*answers)

    def compare_writes(self):
        """What her own writes were answered, and what the model was shown for them."""
        return _differing(*(world.log for world in self.worlds))


def _differing(whole, bare):
    pairs = {question: (bare.get(question), whole.get(question)) for question in whole | bare}
    return {question: pair for question, pair in pairs.items() if pair[0] != pair[1]}


def assert_none(differences):
    shown = [
        f"{kind}: {asked}\n{_difference(*pair)}" for (kind, asked), pair in differences.items()
    ]
    if shown:
        pytest.fail("\n\n".join([f"Answers that differ: {len(shown)}", *shown[:10]]), pytrace=False)


def _difference(*answers):
    lines = [json.dumps(answer, indent=1, ensure_ascii=False).splitlines() for answer in answers]
    return "\n".join([*unified_diff(*lines, "without", "with", lineterm="")][:60])


@pytest.fixture
async def twins(site, model, monkeypatch):
    model.on_chat = lambda body: completion(json.dumps(reason(payload_of(body))))
    await site.start(lanes=[lane for lane in Lane if lane is not Lane.PROJECTION])
    worlds = [await World.open(site, model, whole=whole) for whole in (True, False)]

    twins, drawn = Twins(site, *worlds), {}

    # Ties are broken by ids and by their hashes, which are chance. Both get the same chance.
    def hash_of_its_name(item_id):
        """Only a chunk is found while its own step lasts, and so before it has a name."""
        names = (world.names.get(UUID(bytes=item_id)) for world in worlds)
        name = next(filter(None, names), f"chunk of {twins.living.steps[-1]}")
        return blake2b(drawn.setdefault(item_id, name).encode(), digest_size=8).digest()

    def keys_of(item_ids):
        hashes = b"".join(map(hash_of_its_name, item_ids.tolist()))
        return np.frombuffer(hashes, np.int64) & -posting_lists.MAX_PASSAGES

    def beside_its_version(version_id, position):
        assert position == "0"
        return UUID(int=version_id.int + 1)

    for module in (posting_lists, retrieval):
        monkeypatch.setattr(module, "item_keys", keys_of)
    monkeypatch.setattr(ids, "uuid5", beside_its_version)
    await site.pool.execute(PART_AFTER_ITS_ORIGINAL)
    return twins


@pytest.mark.thorough(seed=2)
@pytest.mark.parametrize("seed", SEEDS)
async def test_she_reads_the_same_without_other_peoples_private_conversations(twins, model, seed):
    first, second = history(seed)

    await twins.live(first)
    found = await twins.compare(INDEXED, f"{seed}, with no message indexed")
    await twins.index()
    await twins.live(second)
    found |= await twins.compare(INDEXED, f"{seed}, with the indexes behind")
    await twins.index()
    found |= await twins.compare(KINDS, seed)

    whole = twins.worlds[0]
    assert len({step.action for step in whole.done if step.private}) >= 7
    assert_dreamt_apart(whole.steps, model.dreams)
    assert_none(twins.compare_writes() | found)


def assert_dreamt_apart(steps, working_sets):
    """How a pass is cut into calls may differ. A step's statements are known by its day."""
    hers = {s.at[:10] for s in steps if s.who == READER and not is_shared(s.scope)}
    private = {s.at[:10] for s in steps if s.private}
    shown = [{statement["said"] for statement in each} for each in working_sets]
    assert any(days & hers for days in shown)
    assert not [days for days in shown if days & hers and days & private]


def says(number, who, words, **fields):
    fact, fields = fact_with(words), {"session": "chat", "private": who != READER} | fields
    return Step(number, "say", who, text=fact.words, facts=(fact,), **fields)


HER_CLAIM = says(1, READER, "Volvo", via="pinned")
# Here the histories meet in what the whole Account has, which generated ones seldom or never do.
# docs/concepts/privacy.md lists the few names that do belong to the whole Account.
COLLISIONS = {
    "another has used her request id": [
        says(0, "rohan", "asthma", fields={"request_id": "chat-1"}),
        says(1, READER, "Volvo", via="pinned", fields={"request_id": "chat-1"}),
    ],
    "another talks about her": [says(0, "rohan", "Orla owns"), HER_CLAIM],
    "another has a file of hers": [
        Step(0, "upload", "rohan", private=True, session="will.md", text="All to Rex."),
        Step(1, "upload", READER, session="guess.md", text="All to Rex."),
    ],
    "others fill a dream-time pass": [
        says(0, READER, "room 4"),
        *(says(n, who, "asthma") for n, who in enumerate(COLLEAGUES + STRANGERS, 1)),
        says(5, READER, "room 9"),
        says(6, READER, "room 13"),
        Step(7, "dream"),
    ],
}


@pytest.mark.parametrize("name", COLLISIONS)
async def test_she_reads_the_same_when(twins, name):
    await twins.live(COLLISIONS[name])

    found = await twins.compare(("status", "explain", "erasures"), name)

    assert_none(twins.compare_writes() | found)


def in_function(name, clause):
    @asynccontextmanager
    async def removed(site):
        sound = await site.value("SELECT pg_get_functiondef($1::text::regproc)", name)
        await site.pool.execute(_without(clause, sound))
        yield
        await site.pool.execute(sound)

    return removed


def in_query(module, name, clause):
    @asynccontextmanager
    async def removed(site):
        with pytest.MonkeyPatch.context() as patch:
            sound = getattr(module, name)
            patch.setattr(module, name, Query(sound.row_type, _without(clause, sound.sql)))
            yield

    return removed


def _without(clause, sql):
    """The clause stays, so that its parameters do, and no longer decides anything."""
    mutant, count = re.subn(clause, r"(true OR \g<0>)", sql)
    assert count, f"{clause} is no longer in {sql}"
    return mutant


# Each clause, with the kind of read that must betray its loss.
MUTATIONS = {
    "a statement's audience": (
        "lists",
        in_function("governance.knowledge_for", r"\w+\.reader = ANY \(k\.audience\)"),
    ),
    "a group's members": (
        "lists",
        in_function("governance.knowledge_for", r"p\.peer_id = \w+\.reader"),
    ),
    "a withheld statement's owner": (
        "lists",
        in_function("governance.withheld_knowledge_for", r"\w+\.reader = k\.owner_id"),
    ),
    "a message's participants": (
        "search",
        in_function("ingest.messages_for", r"p\.peer_id = \w+\.reader"),
    ),
    "a document's owner": (
        "documents",
        in_function("ingest.documents_for", r"d\.owner_id = \w+\.reader"),
    ),
    "the audience of BM25's totals": (
        "search",
        in_function("projection.index_totals", r"audience = ANY \(own [^;]*?v\.scopes\)\)\)"),
    ),
    "the audience of BM25's postings": (
        "search",
        in_function("projection.keyword_postings", r"audience IN \(\w+ \w+\(\w+\)\)|pool = ANY .*"),
    ),
    "the people whom a query can name": (
        "search",
        in_function("projection.name_matches", r"own\.peer_id = v\.reader"),
    ),
    "the rivals that leave a mark": (
        "context",
        in_function("projection.contradictions_of", r"id = r\.rival_id"),
    ),
    "the scopes that are listed": (
        "scopes",
        in_query(directory_service, "SELECT_SCOPES_IN_USE", r"peer_id = :reader"),
    ),
}


async def test_the_comparison_fails_without_any_one_visibility_clause(twins):
    first, second = history(1)
    await twins.live(first)
    await twins.index()
    await twins.live(second[:15])

    unnoticed = []
    for name, (kind, removed) in MUTATIONS.items():
        async with removed(twins.site):
            if not await twins.compare([kind], 1):
                unnoticed.append(name)

    assert_none(await twins.compare({kind for kind, _ in MUTATIONS.values()}, 1))
    assert not unnoticed

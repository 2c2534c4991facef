"""A long message is found, and returned, by the passage that matched."""

import random

import pytest

from memhouse_models.passages import PASSAGE_CHARS
from memhouse_projection.indexing.long_messages import MAX_FULL_PASSAGES
from tests.support.chats import padded, reply, said
from tests.support.client import refusal

HERON = "A grey heron nests beside the café’s pond 🐟."


async def search(account, query, **fields):
    asked = {"query": query, "peer_key": "orla", "scope_path": "/team"}
    return await account.call("POST", "search", **asked, **fields)


@pytest.mark.parametrize("is_indexed", [True, False])
async def test_a_result_is_its_passage_with_offsets(site, is_indexed):
    await site.start(lanes=["ingest", *["projection"] * is_indexed])
    account, long = await site.account(), "😀 " + padded(HERON)
    _, reply_id = await account.batch([said("Hello"), reply(long)])
    await site.settle("projection" if is_indexed else "ingest")

    (found,) = await account.search("heron")

    assert (found["id"], found["role"]) == (reply_id, "assistant")
    assert HERON in found["text"] == long[found["start"] : found["end"]]
    assert found["start"] > 0
    assert len(found["text"]) <= PASSAGE_CHARS


async def test_a_passage_is_also_found_by_meaning(site, local_account):
    stretches = "Stretch your hamstrings, and do squats and lunges to strengthen your knees. " * 6
    await local_account.batch([said("Hello"), reply(padded(stretches))])
    await site.settle()

    (text,) = await local_account.found("leg exercises")

    assert "squats and lunges" in text


async def test_a_chinese_passage_starts_at_a_sentence(site, account):
    passport = "我的护照放在书房的蓝色抽屉里。"
    await account.batch(
        [said("今天天气很好，我们去公园散步。" * 53 + passport + "今天天气很好。" * 20)]
    )
    await site.settle()

    assert passport in (await account.found("我的护照在哪里？"))[0]


async def test_an_answer_keeps_to_its_budget(site, account):
    await account.batch([said(padded(f"Heron number {n} flew off.")) for n in range(15)])
    await site.settle()

    default, small, ample = [
        await search(account, "heron", limit=15, budget_chars=budget)
        for budget in (None, 300, 100_000)
    ]

    for answer, budget in ((default, 8000), (small, 300)):
        assert budget / 2 < sum(len(each["text"]) for each in answer["candidates"]) <= budget
        assert all("Heron" in each["text"] for each in answer["candidates"])
        assert answer["truncated"]
    assert (len(ample["candidates"]), ample["truncated"]) == (15, False)
    assert (await refusal(search(account, "heron", budget_chars=10**7))).field == "budget_chars"


async def test_a_huge_log_adds_little_to_the_indexes_and_its_odd_lines_are_found(site, account):
    rng = random.Random(1)
    lines = [
        f"2024-03-01T09:{n % 60:02}:{n % 59:02} INFO request {rng.getrandbits(64):x} took {n} ms"
        for n in range(15_000)
    ]
    lines[4000], lines[9000] = (
        "FATAL the walrus queue overflowed",
        "INFO request ERR-4711 took 1 ms",
    )
    await account.batch([said("Hello"), reply("\n".join(lines), role="tool")])
    await site.settle()

    assert await site.count("projection.vectors") <= MAX_FULL_PASSAGES + 1
    assert await site.count("projection.postings") < 10_000
    for query in ("walrus", "ERR-4711"):
        (text,) = await account.found(query)
        assert query in text

"""Who sees what. Every way of reading must agree."""

import pytest

from tests.support.client import refusal, statements

BEES = "I keep bees."
EVERYBODY = {"orla", "bram", "cato", "stranger", None}
WITHHELD = [
    "held",
    "rejected",
    "contested",
    "superseded",
    "expired",
    "stale",
    "redacted",
    "retracted",
]

# Bram said it of Orla.
SCENARIOS = [
    ("active", "public", "peer", EVERYBODY),
    ("active", "internal", "peer", EVERYBODY),
    ("active", "personal", "scope", EVERYBODY),
    ("active", "personal", "peer", {"orla", "bram"}),
    ("active", "restricted", "peer", {"orla", "bram"}),
    ("needs_revalidation", "internal", "peer", EVERYBODY),
    ("needs_revalidation", "personal", "peer", {"orla", "bram"}),
    ("provisional", "public", "peer", {"bram"}),
    *((state, "public", "scope", set()) for state in WITHHELD),
]


@pytest.fixture(autouse=True)
def script(model):
    model.claims(BEES, "Orla keeps bees.")
    model.claims("Orla keeps bees.", "Orla keeps bees.", subject="orla")


@pytest.mark.parametrize("indexed", [False, True])
async def test_the_visibility_table(site, model, indexed):
    await site.start(lanes=["ingest"])
    account = await site.account()
    for peer in ("orla", "cato"):
        await account.say("Hello", peer)
    message_id = (await account.extract("Orla keeps bees.", "bram"))["message_id"]
    if indexed:  # for every reader, as an index that lags behind a withdrawal has it
        await site.pool.execute("UPDATE governance.knowledge SET state = 'active'")
        await site.start(["projection"])
        await site.settle("projection")

    for *standing, readers in SCENARIOS:
        await site.pool.execute(
            "UPDATE governance.knowledge SET (state, sensitivity, target) = ($1, $2, $3)", *standing
        )
        for reader in EVERYBODY:
            reads = [
                await account.knowledge(reader),
                await account.search("bees", reader, types=["knowledge"]),
            ]
            if reader != "stranger":  # who is not in the message's session
                reads.append((await account.status(message_id, reader))["knowledge"])
            assert set(map(bool, reads)) == {reader in readers}, (standing, reader)


async def test_a_withheld_statement_is_listed_for_curators_and_its_subject(site, account):
    await account.extract(BEES)
    await site.pool.execute("UPDATE governance.knowledge SET state = 'held'")
    curator = await account.with_key(("/", "curator"))

    assert await curator.knowledge(None, state="held")
    assert await account.knowledge("orla", state="held")
    assert not await curator.knowledge("bram", state="held")
    assert not await account.knowledge(None, state="held")


async def test_a_message_is_seen_by_the_participants_of_its_session(account):
    await account.say("The gate code changed")
    await account.say("Thanks", "bram")
    await account.say("Hello", "cato", session_id="s2")

    assert await account.found("gate code", "bram") == ["The gate code changed"]
    assert await account.found("gate code", "cato") == []
    assert await account.admin.found("gate code", None) == []


async def scopes_read(client, path, peer="orla", **fields):
    found = await client.search("bees", peer, path, types=["knowledge"], **fields)
    spelt = {name: str(value) for name, value in fields.items()}
    listed = {item["scope_path"] for item in await client.knowledge(peer, path, **spelt)}
    assert {item["scope_path"] for item in found} == listed
    return listed


@pytest.fixture
async def tree(account):
    await account.share("/")
    for path in ("/", "/a", "/a/b", "/a/b/c", "/a/bb", "/z"):
        await account.extract(BEES, scope_path=path)
    return account


async def test_a_read_covers_ancestors_and_on_request_descendants(tree):
    assert await scopes_read(tree, "/a/b") == {"/", "/a", "/a/b"}
    assert await scopes_read(tree, "/a/new") == {"/", "/a"}
    assert await scopes_read(tree, "/a/b", include_descendants=True) == {
        "/",
        "/a",
        "/a/b",
        "/a/b/c",
    }


async def test_grants_bound_a_read_and_any_deny_wins(tree):
    narrow = await tree.with_key(("/a", "reader"), ("/a/b", "deny"), ("/a/b/c", "admin"))

    assert await scopes_read(narrow, "/a", include_descendants=True) == {"/a", "/a/bb"}
    for path in ("/", "/z", "/a/b", "/a/b/c"):
        assert (await refusal(narrow.search("bees", "orla", path))).status == 403
    assert (await refusal(narrow.say("Hello", scope_path="/a"))).status == 403


async def test_a_private_scope_is_read_only_for_its_members(tree):
    await tree.admin.call(
        "PUT", "scopes/access", scope_path="/a", private=True, member_keys=["bram"]
    )

    assert (await refusal(tree.admin.call("PUT", "scopes/access", scope_path="/a"))).status == 400
    assert await scopes_read(tree, "/a/b", "bram") == {"/", "/a", "/a/b"}
    assert await scopes_read(tree, "/a/b", "orla") == {"/"}
    assert await scopes_read(tree.admin, "/", None, include_descendants=True) == {"/", "/z"}


async def test_knowledge_is_listed_in_pages(tree):
    seen, token = [], None
    while token != "":
        page = await tree.call(
            "GET", "knowledge", scope_path="/a/b/c", page_size=3, page_token=token
        )
        seen.append(statements(page["knowledge"]))
        token = page["next_page_token"]

    assert seen == [["Orla keeps bees."] * 3, ["Orla keeps bees."]]

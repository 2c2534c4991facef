"""Aliases, and the boundaries that they never cross."""

import pytest

from memhouse_projection.language.names import aliases_in, names_in
from tests.support.client import turn

LINK = "Project Heron is code-named Bluebird."
LATE = "Project Heron is running late."


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Robert Hale, also known as Bob, called.", {"robert hale", "bob"}),
        ("We pay the World Health Organization (WHO).", {"world health organization", "who"}),
        ("Margaret goes by “Peggy” now.", {"margaret", "peggy"}),
        ("I met Dmitri but everyone calls him Dima.", {"dmitri", "dima"}),
        ("Yesterday Anna called Bob.", set()),
        ("Anna called Bob.", set()),
        ("We saw Anna (Finance) today.", set()),
        ("Anna is not known as Bob.", set()),
    ],
)
def test_only_a_text_that_says_so_links_two_names(text, names):
    assert {name for name, _ in aliases_in(text, names_in(text))} == names


async def test_an_alias_finds_what_uses_the_other_name(site, account):
    await account.batch([turn(LINK), turn(LATE, session_id="s2")])
    await account.add("The budget of Project Heron is 40,000.")
    await site.settle()

    assert {LATE, "The budget of Project Heron is 40,000."} < set(await account.found("Bluebird"))


async def test_a_persons_own_nickname_stands_for_them(site, account):
    await account.say("Everyone calls me Ziggy.", "bram")
    await account.say("I play the cello.", "bram")
    await account.say("I play the flute and the harp.")
    await site.settle()

    assert (await account.found("What does Ziggy play?"))[0] == "I play the cello."


@pytest.mark.parametrize(
    "hidden",
    [
        {"peer": "bram", "session_id": "his"},
        {"scope_path": "/other"},
        {"scope_path": "/team/below"},
        {"session_id": "later", "occurred_at": "2025-01-01T00:00:00Z"},
    ],
)
async def test_a_link_that_the_reader_cannot_see_links_nothing(site, account, hidden):
    await account.say(LATE, occurred_at="2020-01-01T00:00:00Z")
    await account.say(LINK, **{"occurred_at": "2020-01-01T00:00:00Z"} | hidden)
    await (await site.account()).say(LINK, occurred_at="2020-01-01T00:00:00Z")
    await site.settle()

    assert await account.found("Bluebird", as_of="2021-01-01") == []


async def test_a_link_goes_with_the_statement_that_gave_it(site, team):
    await team.agent.say(LATE, "bram", session_id="his")
    link = await team.states(LINK, LINK, subject=None, target="scope")
    await site.settle()
    assert LATE in await team.agent.found("Bluebird", "bram")

    await site.pool.execute("UPDATE governance.knowledge SET state = 'held' WHERE id = $1", link)

    assert await team.agent.found("Bluebird", "bram") == []


async def test_a_link_that_is_often_repeated_hides_no_other(site, account):
    repeats = [turn("Robert, known as Bob, is here.")] * 25
    await account.batch([*repeats, turn("Roberta, known as Bob, is here too.")])
    await account.say("Roberta mended the gate.", session_id="s2")
    await site.settle()

    assert "Roberta mended the gate." in await account.found("Bob", limit=50)

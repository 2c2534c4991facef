"""Sharing a scope or a file, taking a statement back, and choosing a session, from a terminal."""

import asyncio
import json
import os
import pty
from asyncio.subprocess import PIPE
from functools import partial

import pytest

from tests.support.commands import MEMHOUSE, environment, memhouse
from tests.support.team import PASSWORD

DEPLOY = "The deploy runs on Fridays."
SESSIONS = """SELECT content, s.key, owner_key, is_group
              FROM ingest.messages m JOIN ingest.sessions s ON s.id = session_id ORDER BY m.id"""


@pytest.fixture
def run(site, team, tmp_path):
    """As after `memhouse up`."""
    client = {"grpc": site.addresses, "account": team.agent.name}
    client |= {"api_key": team.agent.key, "admin_key": team.agent.admin_key}
    (tmp_path / "client.json").write_text(json.dumps(client))
    return partial(memhouse, data_dir=tmp_path)


async def answering(answer, *arguments, **settings):
    """Run it with a terminal as its input, and return what it asked."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    process = await asyncio.create_subprocess_exec(
        *MEMHOUSE, *arguments, env=environment(settings), stdin=terminal, stdout=PIPE, stderr=PIPE
    )
    _, asked = await process.communicate()
    for end in (keyboard, terminal):
        os.close(end)
    return asked.decode()


async def test_the_past_is_shared_only_after_a_count_and_a_yes(run, team, tmp_path):
    place = {"scope_path": "/ops", "session_id": "s"}
    deploy = await team.states(DEPLOY, DEPLOY, place=place, subject=None, target="scope")
    share = ("scope", "share", "/ops", "--include-past")

    assert "go to every reader: 1" in (await run(*share, "--preview")).out
    assert "Add --yes" in (await run(*share)).err
    assert "go to every reader: 1" in await answering("no", *share, data_dir=tmp_path)
    assert await team.readers(deploy, "/ops") == {"orla"}
    assert ", private, " in (await run("explain", deploy, "--peer=orla")).out

    await answering("yes", *share, data_dir=tmp_path)
    assert ", shared, " in (await run("knowledge", "--scope=/ops", "--peer=bram")).out
    heading, *rows = map(str.split, (await run("scope", "list")).out.splitlines())
    assert {row[0]: row[heading.index("shared")] for row in rows}["/ops"] == "True"

    assert "stays as it is" in (await run("scope", "unshare", "/ops")).out
    assert len(await team.agent.knowledge("bram", "/ops")) == 1
    ended = await run("scope", "unshare", "/ops", "--include-past", "--yes", "--json")
    assert json.loads(ended.out)["counts"]["knowledge"] == 1
    assert await team.agent.knowledge("bram", "/ops") == []


async def test_a_speaker_takes_a_statement_back_by_a_key_or_signed_in(run, team):
    bees, figs = await team.bees(), await team.states("I grow figs.", "Orla grows figs.")

    assert "sign in or add --peer" in (await run("me", "private", bees)).err
    assert "Only somebody who said it" in (await run("me", "private", bees, "--peer=bram")).err
    assert ", private, " in (await run("me", "private", bees, "--peer=orla")).out
    await run("sign-in", "orla", typed=PASSWORD)
    assert ", private, " in (await run("me", "private", figs)).out

    assert await team.agent.knowledge("bram") == []


async def test_add_says_who_can_read_it(run, team, tmp_path):
    (path := tmp_path / "notes.txt").write_text("The office opens at nine.")
    add = ("add", str(path), "--scope=/team", "--peer=orla")

    assert "only orla can read" in (await run(*add)).out
    assert await team.agent.documents(peer_key="bram") == []
    assert "every reader of /team can read" in (await run(*add, "--shared")).out
    assert len(await team.agent.documents(peer_key="bram")) == 1


async def test_turns_and_erasures_choose_among_sessions_of_one_name(run, team, site):
    for person in ("orla", "bram"):
        await team.agent.say("Hello", person, session_id="s", scope_path="/")
    await run("sign-in", "ada", typed=PASSWORD)
    reply = ("ingest", "Reply", "--role=assistant", "--peer=bot")

    assert "--with KEY" in (await run(*reply, "--session=s")).err
    assert "needs --session" in (await run(*reply, "--group")).err
    assert "--role" in (await run("ingest", "Hello", "--with=orla")).err
    for command in (
        (*reply, "--session=s", "--with=bram"),
        ("ingest", "Reply", "--role=tool", "--with=orla"),
        ("ingest", "All", "--peer=orla", "--session=s", "--group"),
    ):
        assert (await run(*command)).code == 0
    assert (await site.rows(SESSIONS))[2:] == [
        ("Reply", "s", "bram", False),
        ("Reply", "terminal:orla", "orla", False),
        ("All", "s", "", True),
    ]

    erase = ("erase", "session", "s", "--yes")
    assert "--with KEY" in (await run(*erase)).err
    for choice in ("--with=bram", "--group"):
        assert (await run(*erase, choice)).code == 0
    assert {row[2] for row in await site.rows(SESSIONS)} == {"orla"}

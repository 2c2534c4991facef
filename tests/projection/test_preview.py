"""A curator's preview of what a reader would be given."""

from tests.support.client import refusal
from tests.support.team import new_person

LOOKS = """SELECT p.key, e.actor, e.detail::text FROM ledger.audit_entries e
           JOIN ingest.peers p ON p.id = resource_id WHERE action = 'reader.previewed'"""


def preview(curator, peer, scope_path="/team", **fields):
    return curator.call("POST", "reader-preview", peer_key=peer, scope_path=scope_path, **fields)


async def test_it_is_what_an_agent_would_get_and_is_audited(site, team):
    await team.bees(sensitivity="personal")
    await site.settle()

    seen = await preview(team.cleo, "orla", query="bees")

    assert seen["search"]["candidates"] == await team.agent.search("bees") != []
    asked = {"peer_key": "orla", "scope_path": "/team", "query": "bees"}
    assert seen["context"] == await team.agent.call("POST", "context", **asked)
    assert (await preview(team.cleo, "bram", query="bees"))["search"]["candidates"] == []
    cleo = await site.value("SELECT id FROM ingest.peers WHERE key = 'cleo'")
    looks = await site.rows(LOOKS)
    assert sorted(looks) == [(key, f"person:{cleo}", '{"search":true}') for key in ("bram", "orla")]


async def test_it_never_widens_the_curators_scopes(site, team):
    for scope_path in ("/", "/team/open", "/team/private", "/team/denied"):
        await team.agent.extract(f"Bees at {scope_path}", scope_path=scope_path)
    private = {"scope_path": "/team/private", "private": True, "member_keys": ["orla"]}
    await team.ada.call("PUT", "scopes/access", **private)
    grants = ("/", "reader"), ("/team", "curator"), ("/team/denied", "deny")
    dana = await new_person(team.ada, "dana", *grants)

    seen = await preview(dana, "orla", query="bees", include_descendants=True)

    assert [found["scope_path"] for found in seen["search"]["candidates"]] == ["/team/open"]
    for scope_path in ("/", "/team/private", "/team/denied"):
        assert (await refusal(preview(dana, "orla", scope_path))).status == 403
    await team.agent.say("Hello", "helper", role="assistant")
    for peer in ("nobody", "helper"):
        assert (await refusal(preview(dana, peer))).status == 404
    readable = await dana.call("GET", "scopes/readable")
    assert {"/", "/team/open"} <= set(readable["scope_paths"]) <= {"/", "/team", "/team/open"}

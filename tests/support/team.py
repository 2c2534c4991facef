"""An Account with people who have signed in, and the calls of curators and subjects."""

from dataclasses import replace

from tests.support.client import listed_grants

PASSWORD = "a long enough password"


async def signed_in(account, peer, password=PASSWORD):
    """Sign a person in, and return a client with their token."""
    who = {"account": account.name, "peer_key": peer, "password": password}
    answer = await replace(account, key="").call("POST", "sign-in", **who)
    return replace(account, key=answer["token"])


async def first_person(site, account, peer="ada"):
    """Create the Account's first person, who is an admin, and sign them in."""
    who = {"account": account.name, "peer_key": peer, "name": peer.title(), "password": PASSWORD}
    await site.operator.call("POST", "accounts/first-person", **who)
    return await signed_in(account, peer)


async def new_person(admin, peer, *grants):
    """Create a person, by default a member of every scope, and sign them in."""
    grants = listed_grants(grants or [("/", "member")])
    who = {"peer_key": peer, "name": peer.title(), "password": PASSWORD}
    await admin.call("POST", "people", **who, grants=grants)
    return await signed_in(admin, peer)


class Team:
    """An Account with four people, each a client that has signed in.

    `ada` is an admin, `cleo` a curator, and `orla` and `bram` are members. `agent` has the
    Account's API key, and sends messages on behalf of any of them.
    """

    @classmethod
    async def of(cls, site, model, account):
        team = cls()
        team.site, team.model, team.agent = site, model, account
        team.ada = await first_person(site, account)
        team.cleo = await new_person(team.ada, "cleo", ("/", "curator"))
        team.orla = await new_person(team.ada, "orla")
        team.bram = await new_person(team.ada, "bram")
        return team

    async def states(self, text, statement, peer="orla", place=(), **claim):
        """Have `peer` say `text`, which gives `statement`, and return the statement's id."""
        self.model.claims(text, statement, **claim)
        status = await self.agent.extract(text, peer, **dict(place))
        assert (status["status"], status["refused"]) == ("completed", {})
        supported = """SELECT id::text FROM governance.knowledge JOIN governance.provenance
                       ON knowledge_id = id WHERE observation_id = $1 AND statement = $2"""
        return await self.site.value(supported, status["message_id"], statement)

    async def bees(self, **claim):
        """Store "Orla keeps bees.", said by Orla, and return its id."""
        return await self.states("I keep bees.", "Orla keeps bees.", **claim)

    async def hearsay(self, **claim):
        """Store the same statement said by Bram, which makes it provisional, and return its id."""
        await self.agent.say("Hello")
        text = "Orla keeps bees."
        return await self.states(text, text, "bram", subject="orla", **claim)

    async def decide(self, knowledge_id, action, curator=None, **fields):
        """Make a curator's decision on a statement in review."""
        path = f"reviews/{knowledge_id}"
        return await (curator or self.cleo).call("POST", path, action=action, **fields)

    async def queue(self, **fields):
        """The review queue."""
        return (await self.cleo.call("GET", "reviews", **fields))["reviews"]

    async def rule(self, target, sensitivity, gate_a="auto_keep", gate_b="auto_place", **fields):
        """Set the gate rule for a target and a sensitivity."""
        fields |= {"target": target, "sensitivity": sensitivity, "gate_a": gate_a, "gate_b": gate_b}
        return (await self.cleo.call("PUT", "rules", **fields))["rule"]

    async def orla_does(self, verb, knowledge_id, **fields):
        """Have Orla act on a statement about her, such as to contest or redact it."""
        answer = await self.orla.call("POST", f"me/knowledge/{knowledge_id}/{verb}", **fields)
        await self.site.settle("governance")
        return answer["knowledge"]

    async def state(self, knowledge_id):
        """The stored state. A passed expiry date changes it only at the next sweep."""
        stored = "SELECT state FROM governance.knowledge WHERE id = $1"
        return await self.site.value(stored, knowledge_id)

    async def readers(self, knowledge_id, scope_path="/team"):
        """Which of Orla, Bram and Cleo can read the statement."""
        found = set()
        for peer in ("orla", "bram", "cleo"):
            if knowledge_id in [k["id"] for k in await self.agent.knowledge(peer, scope_path)]:
                found.add(peer)
        return found

    async def pass_days(self, days):
        """Simulate time passing, by moving statements' and questions' dates into the past."""
        span = f"interval '{days} days'"
        await self.site.pool.execute(f"""
            UPDATE governance.knowledge SET revalidate_after = revalidate_after - {span},
                expires_at = expires_at - {span}, deferred_until = deferred_until - {span};
            UPDATE governance.questions SET asked_at = asked_at - {span}
        """)

    async def dream(self, force=True):
        """Run one dream-time pass, and return its report once no job is left."""
        (run_id,) = (await self.ada.call("POST", "operations/dream", force=force))["run_ids"]
        await self.site.settle()
        return (await self.ada.call("GET", f"operations/dreams/{run_id}"))["run"]

    async def sweep(self):
        """Run the sweep that records expiries, and wait until no job is left."""
        await self.ada.call("POST", "operations/sweep")
        await self.site.settle()


EVERYBODY = {"orla", "bram", "cleo"}

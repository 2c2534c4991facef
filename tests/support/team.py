"""An Account with people who have signed in, and the calls of curators and subjects."""

from dataclasses import replace

from tests.support.client import listed_grants

PASSWORD = "a long enough password"


async def signed_in(account, peer, password=PASSWORD):
    who = {"account": account.name, "peer_key": peer, "password": password}
    answer = await replace(account, key="").call("POST", "sign-in", **who)
    return replace(account, key=answer["token"])


async def first_person(site, account, peer="ada"):
    who = {"account": account.name, "peer_key": peer, "name": peer.title(), "password": PASSWORD}
    await site.operator.call("POST", "accounts/first-person", **who)
    return await signed_in(account, peer)


async def new_person(admin, peer, *grants):
    grants = listed_grants(grants or [("/", "member")])
    who = {"peer_key": peer, "name": peer.title(), "password": PASSWORD}
    await admin.call("POST", "people", **who, grants=grants)
    return await signed_in(admin, peer)


class Team:
    """Ada is an admin, Cleo a curator, and Orla and Bram are members. `agent` relays for all."""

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
        return await self.states("I keep bees.", "Orla keeps bees.", **claim)

    async def hearsay(self, **claim):
        """Bram says it of Orla, so it is provisional."""
        await self.agent.say("Hello")
        text = "Orla keeps bees."
        return await self.states(text, text, "bram", subject="orla", **claim)

    async def decide(self, knowledge_id, action, curator=None, **fields):
        path = f"reviews/{knowledge_id}"
        return await (curator or self.cleo).call("POST", path, action=action, **fields)

    async def queue(self, **fields):
        return (await self.cleo.call("GET", "reviews", **fields))["reviews"]

    async def rule(self, target, sensitivity, gate_a="auto_keep", gate_b="auto_place", **fields):
        fields |= {"target": target, "sensitivity": sensitivity, "gate_a": gate_a, "gate_b": gate_b}
        return (await self.cleo.call("PUT", "rules", **fields))["rule"]

    async def orla_does(self, verb, knowledge_id, **fields):
        answer = await self.orla.call("POST", f"me/knowledge/{knowledge_id}/{verb}", **fields)
        await self.site.settle("governance")
        return answer["knowledge"]

    async def state(self, knowledge_id):
        """As it is stored, which a date that has passed does not change until a sweep."""
        stored = "SELECT state FROM governance.knowledge WHERE id = $1"
        return await self.site.value(stored, knowledge_id)

    async def readers(self, knowledge_id, scope_path="/team"):
        found = set()
        for peer in ("orla", "bram", "cleo"):
            if knowledge_id in [k["id"] for k in await self.agent.knowledge(peer, scope_path)]:
                found.add(peer)
        return found

    async def pass_days(self, days):
        """Move every stored date of belief and of a question into the past."""
        span = f"interval '{days} days'"
        await self.site.pool.execute(f"""
            UPDATE governance.knowledge SET revalidate_after = revalidate_after - {span},
                expires_at = expires_at - {span}, deferred_until = deferred_until - {span};
            UPDATE governance.questions SET asked_at = asked_at - {span}
        """)

    async def dream(self, force=True):
        """Return the report of the one run that this queues, once every lane is at rest."""
        (run_id,) = (await self.ada.call("POST", "operations/dream", force=force))["run_ids"]
        await self.site.settle()
        return (await self.ada.call("GET", f"operations/dreams/{run_id}"))["run"]

    async def sweep(self):
        await self.ada.call("POST", "operations/sweep")
        await self.site.settle()


EVERYBODY = {"orla", "bram", "cleo"}

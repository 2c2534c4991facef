"""An Account that lives through a history, with or without its private steps."""

import asyncio
import json
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

from tests.privacy.generator import DECISIONS, NAMES, READER, SHARED
from tests.support.client import Refused, listed_grants
from tests.support.model import payload_of
from tests.support.team import PASSWORD, first_person, new_person, signed_in

ID = re.compile(r"\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b")
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)")
DAY = timedelta(days=1)

# What each id names, in words that both Accounts have.
NAMED = """
    WITH owners AS (
        SELECT id, key AS name FROM ingest.peers WHERE account_id = $1
        UNION ALL
        SELECT c.id, concat_ws(' ', 'session', key, path, owner_key)
        FROM ingest.sessions c JOIN ingest.scopes s ON s.id = scope_id WHERE c.account_id = $1
    ), documents AS (
        SELECT d.id, concat_ws(' ', 'document', key, path, owners.name) AS name
        FROM ingest.documents d JOIN ingest.scopes s ON s.id = scope_id
        LEFT JOIN owners ON owners.id = owner_id WHERE d.account_id = $1
    ), versions AS (
        SELECT v.id, concat(name, ' of ', occurred_at::date) AS name
        FROM ingest.versions v JOIN documents ON documents.id = document_id
    ), statements AS (
        SELECT k.id,
               concat_ws(' ', statement, path, owners.name, said_at::date, subject.name) AS name
        FROM governance.knowledge k JOIN ingest.scopes s ON s.id = scope_id
        LEFT JOIN owners ON owners.id = owner_id
        LEFT JOIN owners subject ON subject.id = subject_id WHERE k.account_id = $1)
    SELECT * FROM (
        TABLE owners UNION ALL TABLE documents UNION ALL TABLE versions UNION ALL TABLE statements
        UNION ALL SELECT id, concat_ws(' ', 'message of', occurred_at::date, purpose,
                      (SELECT name FROM owners WHERE id = speaker_id AND purpose NOTNULL))
                  FROM ingest.messages WHERE account_id = $1
        UNION ALL SELECT c.id, concat('chunk ', position, ' of ', name)
                  FROM document.chunks c JOIN versions v ON v.id = version_id
        UNION ALL SELECT q.id, 'question on ' || name
                  FROM governance.questions q JOIN statements k ON k.id = knowledge_id
        UNION ALL SELECT d.id, concat_ws(' ', verdict, 'at', revision, 'on', name)
                  FROM governance.decisions d JOIN statements k ON k.id = knowledge_id
        UNION ALL SELECT id, concat_ws(' ', 'rule', target, sensitivity) FROM governance.rules
                  WHERE account_id = $1
    ) named ORDER BY id
"""
STATEMENTS = """SELECT id::text, statement FROM governance.knowledge
                JOIN governance.provenance ON knowledge_id = id
                WHERE observation_id = $1 ORDER BY id"""
QUESTIONS = "SELECT id::text FROM governance.questions WHERE knowledge_id = ANY ($1)"


async def outcome(call):
    """A refusal is an answer like any other."""
    try:
        return await call
    except Refused as refused:
        if refused.status >= 500:
            raise
        return {"refusal": asdict(refused)}


async def at_rest(site, but=()):
    busy = "ledger.outbox WHERE lane <> ALL ($1)"
    async with asyncio.timeout(60):
        while await site.count(busy, but):
            await site.skip_delays()
            await asyncio.sleep(0.01)


class World:
    @classmethod
    async def open(cls, site, model, *, whole):
        world = cls()
        world.site, world.model, world.whole = site, model, whole
        world.names, world.namesakes = {}, Counter()
        world.clock = [(datetime.now(UTC), "the start")]
        world.steps, world.made, world.done, world.log = [], defaultdict(dict), [], {}
        world.relay = await site.account(shared=(SHARED,))
        world.admin = await first_person(site, world.relay)
        world.curator = await new_person(world.admin, "cleo", ("/", "curator"))
        world.people = {READER: await new_person(world.admin, READER)}
        pinned = await world.relay.with_key(("/", "member"), peer_key=READER, pinned=True)
        world.callers = {"person": world.people[READER], "pinned": pinned, "relay": world.relay}
        return world

    async def live(self, steps):
        """Every lane but the indexes' finishes a step before the next begins."""
        for step in steps:
            self.steps.append(step)
            if step.private and not self.whole:
                continue
            self.clock.append((datetime.now(UTC), f"step {step.number}"))
            asked = len(self.model.chats)
            answer = await outcome(getattr(self, step.action, self.use_a_right)(step))
            await at_rest(self.site, but=["projection"])
            await self._take_stock(step, answer or {})
            if step.who == READER and step.action not in DECISIONS:
                shown = [payload_of(body) for body in self.model.chats[asked:]]
                self.log["write", repr(step)] = self.canonical(answer)
                self.log["model", repr(step)] = shown

    async def _take_stock(self, step, answer):
        if "refusal" not in answer:
            self.done.append(step)
        if step.action in ("say", "reply", "upload"):
            made = self.made[step]
            made |= {name: answer[name] for name in ("message_id", "document_id") if name in answer}
            source = answer.get("version_id") or answer.get("message_id")
            made["statements"] = dict(await self.site.rows(STATEMENTS, source))
            made["questions"] = await self.site.rows(QUESTIONS, list(made["statements"]))
        for each, name in await self.site.rows(NAMED, self.relay.id):
            if each not in self.names:
                self.namesakes[name] += 1
                self.names[each] = f"{name} #{self.namesakes[name]}".removesuffix(" #1")

    def canonical(self, answer):
        """An id becomes what it names, and a reading of the clock the step in which it fell."""
        unnamed = {}

        def name(found):
            each = UUID(found[0])
            return f"<{self.names.get(each) or unnamed.setdefault(each, len(unnamed))}>"

        def step(found):
            moment, now = datetime.fromisoformat(found[0]), datetime.now(UTC)
            if moment < self.clock[0][0]:  # the history gave it
                return found[0]
            days = -((now - moment) // DAY)
            at = bisect_right(self.clock, moment - days * DAY, key=lambda each: each[0])
            return f"<{days} days from {self.clock[at - 1][1]}>"

        return json.loads(TIME.sub(step, ID.sub(name, json.dumps(answer))))

    def id_of(self, step, name):
        """Where the step was left out, its ids are ones that never existed."""
        made = self.made[step]
        if name == "knowledge_id":
            found = [
                id_ for id_, text in made.get("statements", {}).items() if text == step.statement
            ]
        elif name == "question_id":
            found = [id_ for (id_,) in made.get("questions", ())]
        else:
            found = [made.get(name)]
        return next(iter(found), None) or str(uuid4())

    def caller(self, via, who=READER):
        """Return it with the field by which it says whom it acts for."""
        return self.callers[via], {"peer_key": who} if via == "relay" else {}

    async def person(self, who):
        if who not in self.people:
            fields = {"peer_key": who, "name": NAMES[who], "password": PASSWORD}
            grants = listed_grants([("/", "member")])
            await self.admin.call("POST", "people", **fields, grants=grants)
            self.people[who] = await signed_in(self.admin, who)
        return self.people[who]

    async def _turn(self, step, caller, **fields):
        place = {"scope_path": step.scope, "session_id": step.session, "group": step.group}
        content = f"{step.aside} {step.text} {step.aside}".strip() if self.whole else step.text
        fields |= {"content": content, "occurred_at": step.at, **step.fields}
        return await caller.call("POST", "ingest", **place, **fields)

    async def say(self, step):
        caller, whose = self.caller(step.via, step.who)
        return await self._turn(step, caller, **whose, peer_name=NAMES[step.who] if whose else None)

    async def reply(self, step):
        if step.via == "relay":
            return await self._turn(step, self.relay, role="assistant", with_peer_key=step.who)
        return await self._turn(step, self.callers[step.via], role="assistant")

    async def upload(self, step):
        caller, whose = self.caller(step.via, step.who)
        fields = {"scope_path": step.scope, "occurred_at": step.at, **whose}
        return await caller.upload(step.text, step.session, **fields, shared=json.dumps(step.group))

    async def remember(self, step):
        caller, whose = self.caller(step.via, step.who)
        fields = {"text": step.text, "scope_path": step.scope, **whose, **step.fields}
        if step.private and step.fields["by_assistant"]:  # so that others' notes come both ways
            return await caller.call("POST", "remember/backfill", notes=[{"note": fields}])
        return await caller.call("POST", "remember", **fields)

    async def correct(self, step):
        caller, whose = self.caller(step.via, step.who)
        text = {"text": step.text} if step.action == "correct" else {}
        path = f"knowledge/{self.id_of(step.of, 'knowledge_id')}/{step.action}"
        return await caller.call("POST", path, **text, **whose)

    forget = correct

    async def delete(self, step):
        path = f"documents/{self.id_of(step.of, 'document_id')}"
        return await (await self.person(step.who)).call("DELETE", path)

    async def use_a_right(self, step):
        path = f"knowledge/{self.id_of(step.of, 'knowledge_id')}/{step.action}"
        if step.action == "make-private":
            caller, whose = self.caller(step.via, step.who)
            return await caller.call("POST", path, **whose)
        return await (await self.person(step.who)).call("POST", f"me/{path}", **step.fields)

    async def _decide(self, step):
        fields = {"statement": f"{step.of.statement} Checked."} if step.action == "edit" else {}
        path = f"reviews/{self.id_of(step.of, 'knowledge_id')}"
        await self.curator.call("POST", path, action=step.action, **fields)

    approve = reject = edit = _decide

    async def _erase(self, step, **named):
        person = await self.person(step.who)
        accepted = await person.call("POST", "erasures", **named)
        follower = replace(person, key=accepted["receipt_token"] or person.key)
        self.made[step]["erasure_id"] = accepted["erasure_id"]
        return await follower.call("GET", f"erasures/{accepted['erasure_id']}", wait=60)

    async def erase(self, step):
        name = "document_id" if step.of.action == "upload" else "message_id"
        return await self._erase(step, **{name: self.id_of(step.of, name)})

    async def erase_session(self, step):
        of = step.of
        whose = {"group": True} if of.group else {"with_peer_key": of.who}
        return await self._erase(step, session_id=of.session, scope_path=of.scope, **whose)

    async def erase_person(self, step):
        receipt = await self._erase(step, peer_key=step.who)
        del self.people[step.who]
        return receipt

    async def question(self, step):
        caller, whose = self.caller(step.via)
        place = {"scope_path": step.scope, "session_id": step.session}
        asked = await caller.call("POST", "questions/next", **place, **whose)
        if not asked["question"]:
            return asked
        path, said = f"questions/{asked['question']['id']}/answer", await self.say(step)
        await at_rest(self.site, but=["projection"])
        return asked | await caller.call("POST", path, message_id=said["message_id"])

    async def dream(self, step):
        await self.admin.call("POST", "operations/dream", force=True)

"""Random histories, after each step of which every read must agree with a simple model."""

import random
from functools import partial
from itertools import product

import pytest

from tests.support.simple_memory import WAITING, Fact, Observation, SimpleMemory
from tests.support.team import new_person

STEPS = 70
PEOPLE = ("orla", "bram", "cleo")
SUBJECTS = PEOPLE[:2]
SCOPES = ("/team", "/team/inner")
KINDS = [("internal", "peer"), ("personal", "peer"), ("personal", "scope"), ("restricted", "peer")]
FACTS = [
    Fact(f"{subject.title()} owns locker {n}.", subject, *kind)
    for n, (subject, kind) in enumerate(product(SUBJECTS, [*KINDS, *KINDS[:2]]), 11)
] + [Fact("The office has 90 lockers.", None, "internal", "scope")]

ROW = """SELECT k.id::text, revision FROM governance.knowledge k
         JOIN ingest.scopes s ON s.id = scope_id WHERE statement = $1 AND path = $2"""


def name_of(candidate):
    if candidate["type"] == "chunk":
        return candidate["source_document_ids"][0]
    return candidate["text" if candidate["type"] == "knowledge" else "id"]


class NothingToActOn(Exception):
    pass


class History:
    """Each step acts on the product and on the model."""

    def __init__(self, team, chance):
        self.team, self.chance, self.memory = team, chance, SimpleMemory()

    def pick(self, items):
        if not (items := list(items)):
            raise NothingToActOn
        return self.chance.choice(items)

    async def turn(self, speaker, session, scope, facts=()):
        text = " ".join(["About lockers.", *(fact.text for fact in facts)])
        said = await self.team.agent.extract(text, speaker, session_id=session, scope_path=scope)
        assert (said["status"], said["refused"]) == ("completed", {})
        self.memory.observe(Observation(said["message_id"], scope, speaker, session), facts)

    async def say(self):
        fact, scope = self.pick(FACTS), self.pick(SCOPES)
        session = f"{self.pick('ab')} in {scope}"
        if fact.subject and (session, fact.subject) not in self.memory.participants:
            await self.turn(fact.subject, session, scope)
        await self.turn(self.pick(PEOPLE), session, scope, [fact])

    async def upload(self):
        facts, uploader, scope = self.chance.sample(FACTS, 2), self.pick(PEOPLE), self.pick(SCOPES)
        text = " ".join([f"Lockers, draft {self.chance.random()}.", *(f.text for f in facts)])
        stored = await self.team.agent.upload(text, uploader, scope_path=scope, peer_key=uploader)
        assert (await self.team.agent.document(stored, uploader))["status"] == "completed"
        self.memory.observe(Observation(stored["document_id"], scope, uploader), facts)

    async def delete(self):
        version = self.pick(o for o in self.memory.observations if o.current and not o.session)
        await self.team.agent.call("DELETE", f"documents/{version.id}")
        self.memory.withdraw([version])

    def statement(self, *states, only=lambda statement: True):
        return self.pick(s for s in self.memory.statements if s.state in states and only(s))

    async def decide(self, statement, action, /, **fields):
        [(knowledge_id, revision)] = await self.team.site.rows(ROW, statement.text, statement.scope)
        await self.team.decide(knowledge_id, action, revision=revision, **fields)

    async def approve(self):
        statement = self.statement(
            *WAITING, "contested", only=lambda s: s.state == "contested" or not s.cleared_for
        )
        await self.decide(statement, "approve")
        statement.cleared_for = statement.cleared_for or statement.level
        statement.judge()

    async def reject(self):
        statement = self.statement(*WAITING, "contested")
        await self.decide(statement, "reject")
        statement.state = "rejected"

    async def edit(self):
        statement = self.statement(*WAITING)
        text = f"{statement.text} Checked."
        await self.decide(statement, "edit", statement=text)
        self.memory.edit(statement, text)

    async def merge(self):
        statement = self.statement("provisional")
        heir = self.statement("active", "provisional", only=statement.can_merge_into)
        [(into_id, _)] = await self.team.site.rows(ROW, heir.text, heir.scope)
        await self.decide(statement, "merge", into_id=into_id)
        self.memory.merge(statement, heir)

    async def close_a_scope(self):
        """Only for a moment, as the steps' own checks read as everybody."""
        members = self.chance.sample(PEOPLE, 2)
        access = partial(self.team.ada.call, "PUT", "scopes/access", scope_path=SCOPES[1])
        await access(private=True, member_keys=members)
        self.memory.members = {SCOPES[1]: members}
        await self.check()
        await access(private=False)
        self.memory.members = {}

    async def promote(self):
        statement = self.statement("active", only=lambda s: s.can_be_promoted_by("cleo"))
        await self.decide(statement, "promote", target="scope")
        statement.cleared_for = "scope"
        statement.judge()

    async def as_subject(self, statement, verb, **fields):
        [(knowledge_id, _)] = await self.team.site.rows(ROW, statement.text, statement.scope)
        subject = getattr(self.team, statement.fact.subject)
        await subject.call("POST", f"me/knowledge/{knowledge_id}/{verb}", **fields)
        await self.team.site.settle("governance")

    async def consent(self):
        statement = self.statement("active", "held", only=lambda s: s.lacks_consent("scope"))
        await self.as_subject(statement, "consent", target="scope")
        statement.consents.add("scope")
        if statement.cleared_for:
            statement.judge()

    async def withdraw_consent(self):
        statement = self.statement("active", only=lambda s: s.consents)
        await self.as_subject(statement, "withdraw-consent", target="scope")
        statement.consents, statement.level = set(), "peer"

    async def contest_or_redact(self):
        statement = self.statement("active", *WAITING, only=lambda s: s.fact.subject)
        verb = self.pick(["contest", "redact"])
        await self.as_subject(statement, verb)
        if verb == "redact":
            self.memory.redact(statement)
        else:
            statement.state = "contested"

    async def erase(self):
        chosen = self.pick(self.memory.observations)
        field, part = "message_id" if chosen.session else "document_id", "id"
        if chosen.author in SUBJECTS and self.chance.random() < 0.2:
            field, part = "peer_key", "author"
        elif chosen.session and self.chance.random() < 0.3:
            field, part = "session_id", "session"
        name = getattr(chosen, part)
        await self.team.ada.erase(**{field: name})
        erased = [each for each in self.memory.observations if getattr(each, part) == name]
        self.memory.erase(erased, name if field == "peer_key" else None)
        if field == "peer_key":
            setattr(self.team, name, await new_person(self.team.ada, name))

    async def index(self):
        await self.team.site.settle()

    async def check(self):
        for reader, scope in [*product(PEOPLE, SCOPES[1:]), (self.pick(PEOPLE), SCOPES[0])]:
            expected = self.memory.seen_by(reader, scope)
            knowledge = {item for item in expected if item[0] == "knowledge"}
            assert await self.reads(reader, scope) == (expected, knowledge), reader

    async def reads(self, reader, scope):
        found = await self.team.agent.search("lockers", reader, scope, limit=100)
        listed = await self.team.agent.knowledge(reader, scope)
        searched = {(each["type"], each["scope_path"], name_of(each)) for each in found}
        return searched, {("knowledge", each["scope_path"], each["statement"]) for each in listed}


WEIGHTS = {"say": 12, "upload": 3, "approve": 5, "consent": 4, "erase": 3, "promote": 2}
WEIGHTS |= dict.fromkeys(["delete", "reject", "edit", "withdraw_consent", "contest_or_redact"], 2)
WEIGHTS |= {"index": 2, "merge": 8, "close_a_scope": 1}


@pytest.mark.parametrize("seed", [1, 2, 22])
async def test_every_read_agrees_with_the_model(team, seed):
    for fact in FACTS:
        claim = {"subject": fact.subject, "sensitivity": fact.sensitivity, "target": fact.target}
        team.model.claims(fact.text, fact.text, **claim)
    history, taken = History(team, chance := random.Random(seed)), []

    while len(taken) < STEPS:
        [step] = chance.choices(list(WEIGHTS), WEIGHTS.values())
        try:
            await getattr(history, step)()
        except NothingToActOn:
            continue
        taken.append(step)
        print(step)  # pytest shows the history if the check fails
        await history.check()

    assert {*taken} >= {"say", "upload", "approve", "erase"}

"""Who sees what under the standard preset, in plain sets. It shares no code with the product."""

from dataclasses import dataclass, field

WAITING = ("provisional", "held")


@dataclass(frozen=True)
class Fact:
    text: str
    subject: str | None
    sensitivity: str
    target: str


@dataclass(eq=False)
class Observation:
    id: str  # a message's, or a document's
    scope: str
    author: str
    session: str | None = None  # None for a document's version
    current: bool = True


@dataclass(eq=False)
class Statement:
    fact: Fact
    scope: str
    text: str
    level: str
    state: str = "proposed"
    sources: list = field(default_factory=list)
    cleared_for: str | None = None
    consents: set = field(default_factory=set)
    heir: "Statement | None" = None
    merged: bool = False
    inherited: dict = field(default_factory=dict)  # sources of other words, and whether by a merge

    def authors(self, of_messages):
        return {
            s.author
            for s in self.sources
            if s.current and bool(s.session) == of_messages
            if s not in self.inherited or (s.session and s.author == self.fact.subject)
        }

    def lacks_consent(self, level):
        guarded = self.fact.sensitivity != "internal" and self.fact.subject
        return guarded and level != "peer" and level not in self.consents

    def judge(self):
        direct = self.fact.subject in self.authors(of_messages=True)
        if not any(source.current for source in self.sources):
            self.state = "retracted"
        elif self.cleared_for:
            self.level = self.level if self.lacks_consent(self.cleared_for) else self.cleared_for
            self.state = "held" if self.lacks_consent(self.level) else "active"
        elif self.level == "peer":
            placed = direct and self.fact.sensitivity != "restricted"
            self.state = "active" if placed else "provisional"
        else:
            self.state = "active" if self.fact.sensitivity == "internal" else "held"

    def support(self, sources, inherited=()):
        self.inherited |= {s: by for s, by in dict(inherited).items() if s not in self.sources}
        self.sources += [each for each in sources if each not in self.sources]
        if self.state in ("proposed", "retracted", *WAITING):
            self.judge()
        if self.heir:
            self.hand_on(sources)

    def hand_on(self, sources):
        self.heir.support(
            sources, {s: self.merged or self.inherited.get(s, False) for s in sources}
        )

    def can_be_promoted_by(self, curator):
        is_known = self.consents or self.is_seen_by(curator)
        return is_known and (self.cleared_for or self.level) == "peer"

    def can_merge_into(self, other):
        """Sensitivity would carry over to an undecided heir, so the model keeps to like ones."""
        traits = [(s.scope, s.fact.subject, s.fact.sensitivity, s.level) for s in (self, other)]
        is_known = other.state == "provisional" or other.is_seen_by("cleo")
        return other is not self and traits[0] == traits[1] and is_known

    def is_seen_by(self, reader):
        sayers, uploaders = self.authors(of_messages=True), self.authors(of_messages=False)
        in_document = any(s.current and not s.session for s in self.sources)
        if self.state == "provisional":
            return reader in sayers | uploaders or (reader == self.fact.subject and in_document)
        is_open = self.fact.sensitivity == "internal" or self.level != "peer"
        return self.state == "active" and (is_open or reader in sayers | {self.fact.subject})


class SimpleMemory:
    def __init__(self):
        self.observations, self.statements, self.participants = [], [], set()
        self.members = {}  # of the private scopes

    def observe(self, observation, facts):
        if observation.session:
            self.participants.add((observation.session, observation.author))
        earlier = [each for each in self.observations if each.id == observation.id]
        self.observations.append(observation)
        for fact in facts:
            statement = self._statement(fact, observation.scope)
            statement.inherited.pop(observation, None)  # it has these very words too
            statement.support([observation])
        self.withdraw(earlier)

    def _statement(self, fact, scope):
        for statement in self.statements:
            if (statement.text, statement.scope) == (fact.text, scope):
                return statement
        self.statements.append(Statement(fact, scope, fact.text, fact.target))
        return self.statements[-1]

    def withdraw(self, versions):
        for version in versions:
            version.current = False
        for each in self.statements:
            if each.state in ("active", *WAITING) and not any(s.current for s in each.sources):
                each.state = "retracted"

    def edit(self, statement, text):
        statement.state = "superseded"
        statement.heir = Statement(statement.fact, statement.scope, text, statement.level)
        statement.heir.support(statement.sources, statement.inherited)
        self.statements.append(statement.heir)

    def merge(self, statement, heir):
        statement.state, statement.cleared_for = "superseded", None
        statement.heir, statement.merged = heir, True
        statement.hand_on(statement.sources)

    def redact(self, statement):
        statement.state = "redacted"
        for each in self.statements:
            if each.heir is statement:
                self.redact(each)

    def erase(self, observations, person=None):
        self.observations = [each for each in self.observations if each not in observations]
        for statement in self.statements:
            statement.sources = [each for each in statement.sources if each not in observations]
        gone = [
            each
            for each in self.statements
            if all(map(each.inherited.get, each.sources))
            or (person and each.fact.subject == person)
        ]
        self.statements = [each for each in self.statements if each not in gone]
        for each in [each for each in self.statements if each.heir in gone]:
            stands = each.merged and each.state == "superseded" and each.heir.state != "rejected"
            if stands and any(source.current for source in each.sources):
                each.state = "provisional" if each.level == "peer" else "held"
            each.heir, each.merged = None, False
        sessions = {each.session for each in self.observations}
        self.participants = {(s, p) for s, p in self.participants if s in sessions and p != person}
        self.withdraw([])

    def seen_by(self, reader, scope):
        def is_read(item):
            return scope.startswith(item.scope) and reader in self.members.get(item.scope, [reader])

        seen = {
            ("knowledge", each.scope, each.text)
            for each in filter(is_read, self.statements)
            if each.is_seen_by(reader)
        }
        for each in filter(is_read, self.observations):
            if (each.session, reader) in self.participants or (each.current and not each.session):
                seen.add(("message" if each.session else "chunk", each.scope, each.id))
        return seen

"""Histories in which other people privately do and say much the same as Orla, the reader.

Which steps are private is decided here, from the rule as it is written, and never by the product.
"""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial

READER = "orla"
COLLEAGUES = ("bram", "dara")  # she meets them in groups and in the shared scope
STRANGERS = ("may", "rohan")  # only their private steps make them Peers
NAMES = {
    "orla": "Orla",
    "bram": "Bram",
    "dara": "Dara",
    "may": "May Harbour",  # both are words in her queries
    "rohan": "Rohan",  # everybody makes claims about a Rohan
}
SHARED = "/team"
SCOPES = ("/home", "/home", "/home", "/home/garden", "/", SHARED, SHARED, SHARED)
OTHERS_SCOPES = ("/home/clinic", "/team/leavers", "/divorce")
SESSIONS = ("chat", "notes")
HER_GROUP, THEIR_GROUP = "chat", "notes"  # which are also the ids of people's own sessions
CALLERS = ("person", "pinned", "relay")
RIGHTS = ("contest", "redact", "make-private", "delete", "erase", "erase_session")
CHANGES = ("correct", "forget")
DECISIONS = ("approve", "reject", "edit")  # a curator's
FIRST_DAY = datetime(2025, 4, 10, 12, tzinfo=UTC)


@dataclass(frozen=True)
class Fact:
    words: str
    statement: str = ""  # with {} for the speaker's name. By default, the words.
    sensitivity: str = "internal"
    target: str = "peer"
    about: str = ""  # its subject if they may be one. By default, the speaker if it names them.
    topic: str = ""  # two statements that differ after these words contradict each other

    def said_by(self, who):
        return (self.statement or self.words).format(NAMES.get(who))

    @property
    def is_guarded(self):
        return self.sensitivity != "internal"


def _each(values, words, statement="", **fields):
    return [Fact(words.replace("*", v), statement.replace("*", v), **fields) for v in values]


FACTS = [
    *_each(("Cork", "Leeds", "Oslo"), "I live in *.", "{} lives in *.", topic="lives in"),
    Fact("I reside in Cork.", "{} resides in Cork."),  # dream-time merges it
    *_each(("Rex", "Bailey"), "I have a pet named *.", "{} has a pet named *."),
    Fact("I keep bees by the harbour.", "{} keeps bees by the harbour.", target="scope"),
    *_each(("4", "9"), "The standup is in room *.", target="scope", topic="is in room"),
    Fact("The standup is in room 13.", sensitivity="personal", topic="is in room"),
    Fact("The spare key is under the harbour bench.", target="account"),
    Fact("Rohan drives a red Volvo.", about="rohan"),
    Fact("Orla owns locker 12.", about="orla"),
    Fact("Bram owns locker 7.", about="bram"),
    Fact("I have asthma.", "{} has asthma.", "personal"),
    Fact("I take insulin.", "{} takes insulin.", "personal", "scope"),
    *_each(("Ennis", "York"), "I see a doctor in *.", "{} sees a doctor in *.",
           sensitivity="personal", topic="sees a doctor in"),
    Fact("Rohan is allergic to eggs.", sensitivity="personal", about="rohan"),
    Fact("Orla is allergic to bees.", sensitivity="personal", target="scope", about="orla"),
    Fact("I owe money to the bank.", "{} owes money to the bank.", "restricted"),
    Fact("The safe opens with 4471.", sensitivity="restricted"),
]  # fmt: skip
CHATTER = (
    "Is the harbour busy in May?",
    "Call me Skipper.",
    "Bailey, also known as Volvo, ate the spare key.",
    "Did Rohan ask Orla about the bees in Cork?",
    "Which room has the locker?",
)
PAPERS = [
    tuple(fact for fact in FACTS if not fact.statement and word in fact.words)
    for word in ("harbour", "room 4", "Orla", "safe", "Volvo")
]


def fact_with(words):
    return next(fact for fact in FACTS if words in fact.words)


@dataclass(frozen=True, eq=False)
class Step:
    number: int
    action: str
    who: str = ""
    private: bool = False  # it is left out of the smaller history
    via: str = "relay"
    scope: str = "/home"
    session: str = ""  # or a document's key
    group: bool = False  # or whether a document is shared
    text: str = ""
    aside: str = ""  # the private start and end of a message that is in both histories
    facts: tuple = ()
    of: "Step | None" = None
    fields: dict = field(default_factory=dict)  # more of its request

    @property
    def at(self):
        return (FIRST_DAY + timedelta(days=self.number)).isoformat()

    @property
    def statement(self):
        return self.facts[0].said_by(self.who)

    def __repr__(self):
        whose = f"{self.who} privately" if self.private else self.who
        place = f"{self.scope} {self.session}{' (open)' * self.group}" if self.session else ""
        text, aside = " ".join(self.text.split()), self.aside and f"[{self.aside}]"
        parts = [whose, self.action, place, text, aside]
        return " ".join(filter(None, [f"{self.number}:", *parts, self.of and f"({self.of})"]))


def is_shared(scope):
    return scope.startswith(SHARED)


class Generator:
    def __init__(self, seed):
        self.chance, self.steps = random.Random(seed), []
        self.spent = set()  # what has been acted on, and may be gone
        self.pick = self.chance.choice

    def add(self, action, who="", **fields):
        via = self.pick(CALLERS) if who == READER else "relay"
        self.steps.append(Step(len(self.steps), action, who, via=via, **fields))
        return self.steps[-1]

    def earlier(self, *actions, only=lambda step: True):
        found = [step for step in self.steps if step.action in actions and only(step)]
        return self.pick(found) if found else None

    def say(self, who, scope, session, facts, *, group=False, private=False, aside=""):
        words = [fact.words for fact in facts]
        if not facts or self.chance.random() < 0.3:
            words.append(self.pick(CHATTER))
        place = {"scope": scope, "session": session, "group": group, "private": private}
        said = self.add("say", who, **place, text=" ".join(words), facts=facts, aside=aside)
        if self.chance.random() < 0.2:  # the assistant echoes it
            text = f"Noted: {said.statement if facts else said.text}"
            self.add("reply", who, **place | {"private": private or is_own(said)}, text=text)

    def facts(self, only=lambda fact: True):
        return tuple(self.chance.sample([*filter(only, FACTS)], self.pick((0, 1, 1, 1, 2, 2))))

    def she_says(self):
        self.say(READER, self.pick(SCOPES), self.pick(SESSIONS), self.facts())

    def her_group_talks(self):
        scope = self.pick(("/home", SHARED))
        if not self.earlier("say", only=lambda s: s.group and (s.who, s.scope) == (READER, scope)):
            self.say(READER, scope, HER_GROUP, self.facts(), group=True)
        self.say(
            self.pick((READER, *COLLEAGUES, "bram")), scope, HER_GROUP, self.facts(), group=True
        )

    def a_colleague_tells_the_team(self):
        """The fact is the team's. The rest of the message is not."""
        fact = self.pick([fact for fact in FACTS if not fact.is_guarded])
        aside = self.pick([fact.words for fact in FACTS if fact.is_guarded] + [*CHATTER])
        self.say(self.pick(COLLEAGUES), SHARED, self.pick(SESSIONS), (fact,), aside=aside)

    def another_says(self):
        """Most often, it is what she has said or heard, and in the same place."""
        who, like = self.pick(COLLEAGUES + STRANGERS), self.earlier("say", only=is_kept)
        if like and self.chance.random() < 0.6:
            scope, session, facts = like.scope, like.session, like.facts
        else:
            scope, session = self.pick(SCOPES + OTHERS_SCOPES), self.pick(SESSIONS)
            facts = self.facts()
        if is_shared(scope):
            facts = tuple(f for f in facts if f.is_guarded) or self.facts(lambda f: f.is_guarded)
        self.say(who, scope, session, facts, private=True)

    def she_is_spoken_of(self):
        """To her face, so that she is asked whether it is true."""
        scope, hearsay = self.pick(("/home", SHARED)), self.pick(("Orla owns", "Orla is"))
        self.say(READER, scope, HER_GROUP, self.facts(), group=True)
        self.say("bram", scope, HER_GROUP, (fact_with(hearsay),), group=True)

    def people_disagree(self):
        """In private, with what every reader sees."""
        scope = self.pick(("/home", SHARED))
        if is_shared(scope):
            self.say(self.pick((READER, "dara")), scope, "chat", (fact_with("room 4"),))
        else:
            self.upload("dara", scope, "rooms.md", (fact_with("room 4"),), group=True)
        for who in self.chance.sample((READER, *COLLEAGUES, *STRANGERS), 2):
            room = fact_with("room 13" if is_shared(scope) else "room 9")
            self.say(who, scope, "notes", (room,), private=who != READER)

    def people_name_their_pets(self):
        """Dream-time lists each one's pets in a statement of its own."""
        scope = self.pick(("/home", "/"))
        for pet in ("named Rex", "named Bailey"):
            for who in (READER, self.pick(COLLEAGUES)):
                self.say(who, scope, "chat", (fact_with(pet),), private=who != READER)

    def their_group_talks(self):
        scope = self.pick(("/home", "/home", "/", SHARED))
        for who in self.chance.sample(COLLEAGUES + STRANGERS, 2):
            facts = self.facts(lambda fact: fact.is_guarded or not is_shared(scope))
            self.say(who, scope, THEIR_GROUP, facts, group=True, private=True)

    def a_stranger_confides(self):
        """Both statements wait for a curator."""
        secret = self.pick(("money", "safe"))
        for fact, scope in (("insulin", SHARED), (secret, self.pick(OTHERS_SCOPES))):
            self.say(self.pick(STRANGERS), scope, "chat", (fact_with(fact),), private=True)

    def people_take_notes(self):
        """The same words, under the same request id. Hers may be the team's."""
        text, fields = self.pick(FACTS).words, {"request_id": f"note-{len(self.steps)}"}
        for who in self.chance.sample((READER, self.pick(COLLEAGUES + STRANGERS)), 2):
            scope = self.pick(SCOPES if who == READER else ("/home", "/"))
            by = {"by_assistant": self.chance.random() < 0.5}
            self.add(
                "remember", who, scope=scope, text=text, private=who != READER, fields=fields | by
            )

    def people_change_their_word(self):
        """She and another say the same, and then each corrects or forgets it."""
        fact, other = self.pick([f for f in FACTS if f.statement]), self.pick(COLLEAGUES)
        for who, action in zip(
            (other, READER, other), self.chance.sample(CHANGES * 2, 3), strict=True
        ):
            place = {"scope": "/home", "session": "chat", "private": who != READER}
            said = self.add("say", who, **place, text=fact.words, facts=(fact,))
            self.add(action, who, of=said, private=said.private, text="The harbour has bees.")
            self.spent.add(said)

    def upload(self, who, scope, key, facts, **fields):
        text = "# Harbour notes\n\n" + " ".join(fact.words for fact in facts)
        self.add("upload", who, scope=scope, session=key, text=text, facts=facts, **fields)

    def she_uploads(self):
        self.upload(READER, self.pick(SCOPES), "notes.md", self.pick(PAPERS))

    def a_colleague_publishes(self):
        # A shared document that names a stranger has a test of its own.
        facts = self.pick(PAPERS[:-1])
        self.upload(self.pick(COLLEAGUES), self.pick(SCOPES), "notes.md", facts, group=True)

    def another_uploads(self):
        who, like = self.pick(COLLEAGUES + STRANGERS), self.earlier("upload", only=is_kept)
        if like and self.chance.random() < 0.7:
            self.upload(who, like.scope, like.session, like.facts, private=True)
        else:
            scope = self.pick(SCOPES + OTHERS_SCOPES)
            self.upload(who, scope, "notes.md", self.pick(PAPERS), private=True)

    def act(self, action, only):
        """Somebody acts on a statement, a message or a document of theirs."""
        sources = {"delete": ["upload"], "erase": ["say", "upload"], "erase_session": ["say"]}
        is_on_source = action in sources or action == "erase_person"

        def fits(step):
            is_there = step not in self.spent and (is_on_source or step.facts)
            return only(step) and is_there and self.allows(action, step)

        if step := self.earlier(*sources.get(action, ["say", "say", "upload"]), only=fits):
            self.add(action, step.who, of=step, private=step.private)
            self.spent.add(step)
            if action == "erase_person":
                self.spent.update(each for each in self.steps if each.who == step.who)

    def allows(self, action, step):
        """Some acts on a private thing are meant to reach further, and so are not private."""
        kept = [each for each in self.steps if is_kept(each) and each.scope == step.scope]
        match action:
            case "redact" | "contest" if step.group and not step.facts[0].statement:
                return False  # it has no subject, and is the group's
            case "redact" if step.private:  # it takes the subject's same words in the whole scope
                return all(f.said_by(s.who) != step.statement for s in kept for f in s.facts)
            case "erase_session" if step.private:
                own = step.who, step.session, False
                return not step.group and all((s.who, s.session, s.group) != own for s in kept)
            case "make-private":
                return step.action == "say"
            case "erase_person":
                return step.who in STRANGERS
            case "approve" | "reject" | "edit":
                fact = step.facts[0]
                is_held = fact == fact_with("insulin") and is_shared(step.scope)
                return is_held or fact.sensitivity == "restricted"
        return True

    def she_acts(self):
        self.act(self.pick((*RIGHTS, "contest", "approve")), lambda step: step.who == READER)

    def another_acts(self, action):
        self.act(action, lambda step: step.private)

    def she_is_asked(self):
        scope = self.earlier("say", only=lambda step: step.group and step.who == READER).scope
        self.say(READER, scope, HER_GROUP, (), group=True)
        place = {"scope": scope, "session": HER_GROUP, "group": True}
        self.add("question", READER, **place, text=self.pick(("Yes.", "No.")))

    def dream(self):
        self.add("dream")


def is_kept(step):
    return not step.private


def is_own(step):
    """Whether it is in somebody else's own session, whatever facts it gives the team."""
    return step.who != READER and not step.group


MOVES = [
    *[Generator.she_says] * 3,
    *[Generator.another_says] * 4,
    Generator.her_group_talks,
    Generator.their_group_talks,
    Generator.a_colleague_tells_the_team,
    Generator.she_uploads,
    Generator.another_uploads,
]
FIRST_MOVES = [
    *MOVES,
    Generator.a_colleague_publishes,
    Generator.a_stranger_confides,
    Generator.another_uploads,
    Generator.people_disagree,
    Generator.people_name_their_pets,
    Generator.she_is_spoken_of,
    Generator.people_take_notes,
]
LATER_MOVES = [
    *MOVES,
    *[Generator.she_acts] * 4,
    *[partial(Generator.another_acts, action=action) for action in (*RIGHTS, *DECISIONS)],
    partial(Generator.another_acts, action="erase_person"),
    Generator.she_is_asked,
    Generator.people_change_their_word,
]


def history(seed):
    """Two chapters. Dream-time passes open and close the second."""
    generator = Generator(seed)
    for move in generator.chance.sample(FIRST_MOVES, len(FIRST_MOVES)):
        move(generator)
    middle, later = len(generator.steps), generator.chance.sample(LATER_MOVES, len(LATER_MOVES))
    for move in (Generator.dream, *later, Generator.dream):
        move(generator)
    return generator.steps[:middle], generator.steps[middle:]


def reason(body):
    """What the model answers, which depends on nothing but what it is shown."""
    if "statements" in body:
        return {"edges": _contradictions(body["statements"])}
    if "own_statements" in body:
        return {"replacements": []}
    if "evidence" in body:
        return _answer(body)
    if "claims" in body:
        return {"claims": [_verdict(claim) for claim in body["claims"]]}
    messages = {message["id"]: message for message in body["messages"]}
    return {
        "anchors": [
            {"anchor_id": a["anchor_id"], "candidates": _claims(messages[a["anchor_id"]], a)}
            for a in body["anchors"]
        ]
    }


def _answer(body):
    """It searches the past once, and then repeats all that it was shown but the times."""
    if not body["searched"]:
        return {"sentences": [], "searches": [{"query": "live work", "as_of": "2025-05-01"}]}
    shown = [each | {"at": None, "weekday": None} for each in body["evidence"]]
    return {"sentences": [{"text": str(shown), "evidence_ids": [each["id"] for each in shown]}]}


def _verdict(claim):
    """Of the replacements that the rules suggest, it confirms only a move."""
    said = claim["statement"]
    is_refused = "no longer holds" in said and "lives in" not in said
    return {"claim_id": claim["claim_id"], "verdict": "unsupported" if is_refused else "supported"}


def _claims(message, anchor):
    speaker = message["speaker"]
    return [
        {
            "statement": fact.said_by(speaker),
            "span": fact.words.rstrip("."),
            "source_ids": [message["id"]],
            "subject": subject if subject in anchor["subjects"] else None,
            "kind": "fact",
            "confidence": "stated",
            "sensitivity": fact.sensitivity,
            "target": fact.target,
            "relevant_from": None,
            "relevant_until": None,
        }
        for fact in FACTS
        if fact.words in message["text"]
        for subject in [speaker if fact.statement else fact.about]
    ]


def _contradictions(statements):
    topics = sorted({fact.topic for fact in FACTS if fact.topic})
    return [
        {"from": a["id"], "to": b["id"], "relation": "contradicts", "rationale": "They differ."}
        for a in statements
        for b in statements
        if a["text"] < b["text"] and (a.get("new") or b.get("new"))
        for topic in topics
        if topic in a["text"] and a["text"].split(topic)[0] == b["text"].split(topic)[0]
    ]

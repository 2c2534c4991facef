"""Steady messages, documents and searches from several Accounts, sent until acknowledged."""

import asyncio
import random
import string
from collections import Counter
from dataclasses import replace
from uuid import UUID

import aiohttp

from tests.chaos.checker import Observation, Record
from tests.support.client import Refused

PEERS = ("orla", "bram", "maya")
# In these, each person talks alone, people talk in groups, and what groups say is shared.
SCOPES = ALONE, GROUPS, SHARED = "/north", "/south", "/south/yard"
ANIMALS = ("goat", "parrot", "tortoise", "ferret", "donkey")
DOCUMENT_EVERY = 50  # messages
REPEAT_SHARE = 0.1


def tag_of(place):
    return f"Zq{string.ascii_lowercase[place]}"


def name(tag, number):
    return tag + "".join("bdfgklmnpr"[int(digit)] + "a" for digit in str(number))


class Workload:
    def __init__(self, accounts, urls, seed=0):
        self.accounts = accounts
        self.record = Record({UUID(a.id): tag_of(at) for at, a in enumerate(accounts)})
        self.messages = self.searches = 0
        self.refusals = Counter()
        self._urls, self._seed = urls, seed

    async def _persist(self, account, call):
        """As a client should: an unanswered request is sent again, to any gateway."""
        while True:
            try:
                return await call(replace(account, url=random.choice(self._urls)))
            except Refused as refused:
                self.refusals[refused.code] += 1
                if refused.status not in (503, 504):
                    self.record.surprises.append(str(refused))
            except (aiohttp.ClientError, TimeoutError):
                self.refusals["no answer"] += 1
            await asyncio.sleep(0.3)

    def _place(self, number):
        """Everything about a fact follows from its number."""
        dice = random.Random(f"{self._seed}:{number}")
        at = dice.randrange(len(self.accounts))
        return self.accounts[at], name(tag_of(at), number), dice.choice(SCOPES), dice

    async def say(self, number):
        again = random.Random(f"again:{self._seed}:{number}").random() < REPEAT_SHARE
        fact = max(number - 1, 0) if again else number
        account, called, scope, dice = self._place(fact)
        peer, pet = dice.choice(PEERS), f"a {dice.choice(ANIMALS)} called {called}"
        text = f"I keep {pet}."
        fields = {"scope_path": scope, "session_id": f"s{fact // 200}", "request_id": str(number)}
        fields["group"] = scope != ALONE
        message_id = await self._persist(account, lambda c: c.say(text, peer, **fields))
        facts = frozenset({f"{peer.title()} keeps {pet}."})
        self.record.messages.append(Observation(UUID(account.id), UUID(message_id), text, facts))
        self.messages += 1
        return account, message_id

    async def upload(self, number):
        account, called, scope, _ = self._place(number)
        facts = [f"The {called}{side} shed holds {number + 2} crates." for side in ("ra", "lo")]
        text = "\n\n".join(facts)
        made = await self._persist(
            account, lambda c: c.upload(text, f"{number}.txt", scope_path=scope)
        )
        sent = Observation(UUID(account.id), UUID(made["version_id"]), text, frozenset(facts))
        self.record.documents.append(sent)
        return account, made

    async def search(self):
        dice = random.Random(self.searches)
        account, peer, scope = (dice.choice(each) for each in (self.accounts, PEERS, SCOPES))
        query = f"Who keeps a {dice.choice(ANIMALS)}, and what is in the shed?"
        found = await self._persist(account, lambda c: c.search(query, peer, scope))
        self.record.served.update((UUID(account.id), each["text"]) for each in found)
        self.searches += 1

    async def run(self, messages, per_second, has_room, senders=8):
        """`has_room` holds it back while the backlog is long, so that all work meets faults."""
        numbers = iter(range(messages))

        async def send():
            for number in numbers:
                await has_room.wait()
                pace = asyncio.create_task(asyncio.sleep(senders / per_second))
                await self.say(number)
                if number % DOCUMENT_EVERY == 0:
                    uploads.create_task(self.upload(number))
                await pace

        async def search():
            while self.messages < messages:
                await asyncio.gather(self.search(), asyncio.sleep(0.5))

        async with asyncio.TaskGroup() as uploads:
            await asyncio.gather(search(), *(send() for _ in range(senders)))

"""A model endpoint that states each fact of the workload, unless it is made to misbehave."""

import asyncio
import json
import random
import re
import time
from collections import deque

from aiohttp import web

from tests.support.model import ScriptedModel, completion, error, payload_of

KEEPS = re.compile(r"I keep (a \w+ called \w+)\.")
HOLDS = re.compile(r"The \w+ shed holds \d+ crates\.")
TAG = re.compile(r"Zq[a-z]")  # each name in the workload begins with its Account's
INVENTED = "owns a yacht in Monaco"


class Provider(ScriptedModel):
    def __init__(self):
        super().__init__()
        # A long run keeps no bodies.
        self.chats, self.embeddings, self.keys = (deque(maxlen=1) for _ in range(3))
        self.on_chat, self.on_embed = self._on_chat, self._on_embed
        self.fault = None  # or one of fail, hang and rubbish
        self.seconds = 0  # that each chat call takes
        self.asked = {}  # for each anchor's text, the time of its latest call
        self.mixed = []  # calls that held words of two Accounts
        self.under_way = self.most_at_once = 0
        self._random = random.Random(0)

    def _candidates(self, message):
        self.forget_claims()
        for found in KEEPS.finditer(message["text"]):
            self.claims(found[0], f"{message['name']} keeps {found[1]}.")
        for sentence in HOLDS.findall(message["text"]):
            self.claims(sentence, sentence)
        return super()._candidates(message)

    def _watch(self, body):
        if len(tags := {*TAG.findall(json.dumps(body))}) > 1:
            self.mixed.append(sorted(tags))

    async def _on_embed(self, body):
        self._watch(body)
        if self.fault == "rubbish":
            return web.json_response({"data": [{"index": 0, "embedding": "many"}]})
        return await self._outage()

    async def _on_chat(self, body):
        self._watch(body)
        for message in payload_of(body).get("messages", ())[-1:]:
            self.asked[message["text"]] = time.monotonic()
        self.under_way += 1
        self.most_at_once = max(self.most_at_once, self.under_way)
        try:
            await asyncio.sleep(self.seconds)
            return self._rubbish(body) if self.fault == "rubbish" else await self._outage()
        finally:
            self.under_way -= 1

    async def _outage(self):
        if self.fault == "hang":
            await asyncio.sleep(600)  # the test server cancels it when the caller gives up
        if self.fault == "fail":
            status = self._random.choice([429, 500, 502, 503])
            return error(status, headers={"Retry-After": "1"} if status == 429 else None)
        return None

    def _rubbish(self, body):
        answer = self.answer(body)
        replies = [
            web.Response(text="<html>Bad gateway</html>"),
            completion("As a language model, I would rather talk about the weather."),
            completion(answer[: len(answer) // 2], "length"),
            completion(None),
        ]
        if '"statement"' in answer:
            anchor = json.loads(answer)["anchors"][0]
            true = anchor["candidates"][0]
            anchor["candidates"].append(true | {"statement": f"Orla {INVENTED}."})
            replies.append(completion(json.dumps({"anchors": [anchor]})))
        return self._random.choice(replies)

"""One model for every system: a fact for each turn, and cheap vectors.

python -m benchmarks.mock PORT. It has a process of its own, so that it never waits for the load.
Under /v1 it answers at once, and repeats the turn's words. Under /slow/v1 it is more like a real
model: a chat call takes 800 ms, and a fact is reworded, so that only a verifier can confirm it.
"""

import asyncio
import base64
import json
import re
import sys
import zlib
from collections import Counter
from functools import lru_cache

import numpy as np
import uvloop
from aiohttp import web

WIDTH = 384
SLOW_SECONDS = 0.8
OWNS = re.compile(r"I own (the [a-z]+ [a-z]+ \d+)\.")
SPOKEN = re.compile(rf"(\w+): {OWNS.pattern}")  # as the peers are given a turn
COUNTS = web.AppKey("counts", Counter)


def for_memhouse(payload, verb, counts):
    if "claims" in payload:
        counts["verified_claims"] += len(payload["claims"])
        return {
            "claims": [
                {"claim_id": c["claim_id"], "verdict": "supported"} for c in payload["claims"]
            ]
        }
    if "anchors" not in payload:
        return {"replacements": []} if "own_statements" in payload else {"edges": []}
    messages = {message["id"]: message for message in payload["messages"]}
    anchors = [messages[each["anchor_id"]] for each in payload["anchors"]]
    return {"anchors": [entry_for(anchor, verb) for anchor in anchors]}


def entry_for(anchor, verb):
    candidates = [
        {
            "statement": f"{anchor['name']} {verb} {found[1]}.",
            "span": found[0],
            "source_ids": [anchor["id"]],
            "subject": anchor["speaker"],
            "kind": "fact",
            "confidence": "stated",
            "sensitivity": "internal",
            "target": "peer",
            "relevant_from": None,
            "relevant_until": None,
        }
        for found in OWNS.finditer(anchor["text"])
    ]
    return {"anchor_id": anchor["id"], "candidates": candidates}


def for_mem0(new_messages, verb):
    said = SPOKEN.findall(new_messages)
    return {"memory": [{"text": f"{who} {verb} {what}."} for who, what in said]}


def for_hindsight(text, verb):
    """Its consolidation is told that there is nothing to do, which costs it least."""
    rest = {"when": "N/A", "where": "N/A", "why": "N/A", "fact_type": "world"}
    facts = [
        {"what": f"{who} {verb} {what}.", "who": who, "entities": [who], **rest}
        for who, what in SPOKEN.findall(text)
    ]
    return {"facts": facts} if facts else {"creates": [], "updates": [], "deletes": []}


async def chat(request):
    body, verb = await request.json(), "owns"
    if request.path.startswith("/slow/"):
        verb = "possesses"
        await asyncio.sleep(SLOW_SECONDS)
    request.app[COUNTS]["chat_calls"] += 1
    asked = body["messages"][-1]["content"]
    match body["model"]:
        case "for-memhouse":
            answer = for_memhouse(json.loads(asked), verb, request.app[COUNTS])
        case "for-mem0":
            answer = for_mem0(asked.rpartition("## New Messages")[2], verb)
        case _:
            answer = for_hindsight(asked, verb)
    message = {"role": "assistant", "content": json.dumps(answer)}
    return web.json_response(
        {
            "model": "mock",
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        }
    )


@lru_cache(100_000)
def of_word(word):
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(WIDTH, np.float32)


def embedding(text, encoding):
    """Texts that share words are near."""
    vector = sum(map(of_word, re.findall(r"\w{3,}", text.lower())), of_word(""))
    vector = vector / np.linalg.norm(vector)
    if encoding == "base64":
        return base64.b64encode(vector.tobytes()).decode()
    return vector.astype(float).round(6).tolist()


async def embeddings(request):
    body = await request.json()
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    data = [
        {"index": at, "embedding": embedding(text, body.get("encoding_format"))}
        for at, text in enumerate(texts)
    ]
    usage = {"prompt_tokens": 10, "total_tokens": 10}
    return web.json_response({"model": "mock", "data": data, "usage": usage})


async def counts(request):
    return web.json_response(request.app[COUNTS])


if __name__ == "__main__":
    app = web.Application(client_max_size=2**26)
    app[COUNTS] = Counter(chat_calls=0, verified_claims=0)
    for prefix in ("/v1", "/slow/v1"):
        app.router.add_post(f"{prefix}/chat/completions", chat)
        app.router.add_post(f"{prefix}/embeddings", embeddings)
        app.router.add_get(f"{prefix}/counts", counts)
    listen = {"host": "127.0.0.1", "port": int(sys.argv[1])}
    web.run_app(app, **listen, access_log=None, print=None, loop=uvloop.new_event_loop())

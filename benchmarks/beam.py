"""Reads BEAM (Tavakoli et al., 2025): one person's chats with an assistant, and questions.

The file is a list of chats, perhaps gzipped. Each has `chat` (its number), `messages` (`id`,
`session`, `role`, `at`, `text`) and `questions` (`kind`, `question`, `evidence`, and for an update
the `old` and `new` turns).
"""

import gzip
import json

from benchmarks.chats import Chat, Question
from tests.support.client import turn

TUNING_CHATS = (1, 5, 7, 13, 17)


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return list(map(_chat, json.load(file)))


def _chat(chat):
    reader, scope = f"person{chat['chat']}", f"/beam{chat['chat']}"
    turns = {
        message["id"]: turn(
            message["text"],
            reader if message["role"] == "user" else "",
            peer_name="Sam" if message["role"] == "user" else "",
            role=message["role"],
            with_peer_key="" if message["role"] == "user" else reader,
            scope_path=scope,
            session_id=str(message["session"]),
            occurred_at=message["at"],
        )
        for message in chat["messages"]
    }
    questions = [
        Question(
            q["question"], q["kind"], {*q["evidence"]}, {*q.get("old", ())}, {*q.get("new", ())}
        )
        for q in chat["questions"]
        if q["evidence"]
    ]
    return Chat("BEAM", chat["chat"] in TUNING_CHATS, reader, scope, turns, questions)

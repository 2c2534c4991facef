"""Turns of one person's chat with an assistant."""

from tests.support.client import turn

FILLER = "There are many things to weigh here, and the details depend on your own situation. "


def said(content, day="2024-03-01", session_id=None, **fields):
    """By default, each day is a session of its own."""
    return turn(content, session_id=session_id or day, occurred_at=f"{day}T09:00:00Z", **fields)


def reply(content, day="2024-03-01", **fields):
    fields = {"role": "assistant", "with_peer_key": "orla", "session_id": day} | fields
    return turn(content, None, occurred_at=f"{day}T09:01:00Z", **fields)


def padded(sentence, before=30, after=30):
    """A text of several passages, with this sentence among them."""
    return f"{FILLER * before}{sentence} {FILLER * after}".strip()

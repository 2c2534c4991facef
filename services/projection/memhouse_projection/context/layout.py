"""Fits cards into a budget, and writes them as text for a prompt."""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, zip_longest

import regex

from memhouse.governance.v1 import knowledge_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.contradictions import later_first

_BREAKS = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")
_MARKS = {
    knowledge_pb2.STATE_PROVISIONAL: "unconfirmed",
    knowledge_pb2.STATE_NEEDS_REVALIDATION: "may be out of date",
}


def _one_line(text: str) -> str:
    """So that no text can pass for a heading, or for another entry."""
    return _BREAKS.sub(" ", text).strip()


def _heading(card: pb.Card) -> str:
    return f"## {_one_line(card.title)}"


def _line(entry: pb.CardEntry) -> str:
    words = _one_line(entry.text)
    if entry.type == pb.CANDIDATE_TYPE_MESSAGE:
        words = (
            f"{_one_line(entry.peer_key) or 'somebody'}: {json.dumps(words, ensure_ascii=False)}"
        )
    notes = [
        _MARKS.get(entry.state),
        "contradicted by a later statement" if entry.contradicted_by else None,
        "contradicts an earlier statement" if entry.contradicts else None,
        entry.relevant_from and f"from {entry.relevant_from[:10]}",
        entry.relevant_until and f"until {entry.relevant_until[:10]}",
        f"said {(entry.last_said_at or entry.said_at)[:10]}",
        *(f"message {each}" for each in entry.source_message_ids[:1]),
        *(f"document {each}" for each in entry.source_document_ids[:1]),
    ]
    return f"- {words} ({'; '.join(filter(None, notes))})"


def _sameness(entry: pb.CardEntry) -> tuple[str, ...]:
    is_plain = entry.state == knowledge_pb2.STATE_ACTIVE
    if not is_plain or entry.contradicts or entry.contradicted_by:
        return (entry.id,)
    return entry.text, entry.peer_key, entry.relevant_from, entry.relevant_until


def lay_out(cards: Sequence[pb.Card], budget: int) -> pb.GetContextResponse:
    """The cards take turns, each with its best entry first. None is cut short."""
    # A reader may have the same words from their own conversation, a group's and a shared scope.
    first: dict[tuple[str, ...], str] = {}
    queues = [
        [(at, e) for e in card.entries if first.setdefault(_sameness(e), e.id) == e.id]
        for at, card in enumerate(cards)
    ]
    homes: dict[str, int] = {}  # the card under which each entry is written
    for at, entry in chain(*queues):
        homes.setdefault(entry.id, at)
    written: dict[str, str] = {}
    headed: set[int] = set()
    room = budget + 2  # the first heading has no empty line above it
    for _, entry in filter(None, chain(*zip_longest(*queues))):
        home, line = homes[entry.id], _line(entry)
        cost = len(line) + 1 + (0 if home in headed else len(_heading(cards[home])) + 2)
        if entry.id not in written and cost <= room:
            room -= cost
            written[entry.id] = line
            headed.add(home)

    answer, sections = pb.GetContextResponse(truncated=len(written) < len(homes)), []
    for at, card in enumerate(cards):
        kept = [entry for entry in card.entries if entry.id in written]
        if card.type == pb.CARD_TYPE_SESSION:
            kept.sort(
                key=lambda each: (datetime.fromisoformat(each.said_at), each.source_message_ids[:1])
            )
            kept = later_first(kept, {entry.id: entry for entry in kept})
        if kept:
            answer.cards.add(type=card.type, key=card.key, title=card.title, entries=kept)
        if lines := [written[entry.id] for entry in kept if homes[entry.id] == at]:
            sections.append("\n".join([_heading(card), *lines]))
    answer.text = "\n\n".join(sections)
    return answer

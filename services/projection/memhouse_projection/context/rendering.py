"""Fits cards into a budget of characters, and renders them as text for a prompt."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import chain, zip_longest
from typing import NamedTuple

import regex

from memhouse.governance.v1 import knowledge_pb2
from memhouse.ingest.v1 import ingest_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.contradictions import later_first
from memhouse_rpc.wire_values import enum_word

DATE_CHARS, SOURCE_CHARS = len("-  (said 2026-03-01)"), len("; message ") + 36

_FIRST_PERSON = regex.compile(r"(?i)^(?:i|im|my|we|our)\b")
_WHITESPACE_AND_CONTROLS = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")
# A match that is also on the profile must stand with the other matches, which it may outdate.
_PREFERRED_CARDS = (pb.CARD_TYPE_INSTRUCTIONS, pb.CARD_TYPE_RELEVANT, pb.CARD_TYPE_DOCUMENTS)
_STATE_NOTES = {
    knowledge_pb2.STATE_PROVISIONAL: "unconfirmed",
    knowledge_pb2.STATE_NEEDS_REVALIDATION: "may be out of date",
}

_NOTE_AUTHORS = {
    knowledge_pb2.NOTE_BY_PERSON: "{}",
    knowledge_pb2.NOTE_BY_AGENT: "the agent {}",
    knowledge_pb2.NOTE_BY_ASSISTANT: "the assistant of {}",
}


class Reserved(NamedTuple):
    """Entries that are taken before the rest, up to a share of the budget."""

    entries: Sequence[pb.CardEntry]
    share: float


def _one_line(text: str) -> str:
    """Remove line breaks, so that a user's text cannot imitate a heading or another entry."""
    return _WHITESPACE_AND_CONTROLS.sub(" ", text).strip()


def _heading(card: pb.Card) -> str:
    return f"## {_one_line(card.title)}"


def _author(entry: pb.CardEntry) -> str:
    if entry.type == pb.CANDIDATE_TYPE_CHUNK:
        page = f", page {entry.page}" if entry.page else ""
        return _one_line(entry.document_key) + page + (", read by OCR" if entry.ocr else "")
    if entry.role != ingest_pb2.ROLE_USER:  # so that a reply cannot pass for a person's words
        return enum_word(ingest_pb2.Role, entry.role)
    return _one_line(entry.peer_key) or "somebody"


def _quoted_note(entry: pb.CardEntry) -> str:
    """Its line breaks are kept as escapes inside the quotes, where they start no heading."""
    author = _NOTE_AUTHORS[entry.note_by].format(_one_line(entry.author_key))
    text = "\n".join(map(_one_line, entry.text.strip().splitlines()))
    return f"note by {author}: {json.dumps(text, ensure_ascii=False)}"


def _line(entry: pb.CardEntry) -> str:
    words = _one_line(entry.text)
    if entry.note_by:
        words = _quoted_note(entry)
    elif entry.support == knowledge_pb2.SUPPORT_GIVEN and _FIRST_PERSON.search(words):
        words = f"in their own words: {json.dumps(words, ensure_ascii=False)}"  # a correction
    elif entry.type != pb.CANDIDATE_TYPE_KNOWLEDGE:
        words = f"{_author(entry)}: {json.dumps(words, ensure_ascii=False)}"
    notes = [
        _STATE_NOTES.get(entry.state),
        "contradicted by a later statement" if entry.contradicted_by else None,
        "contradicts an earlier statement" if entry.contradicts else None,
        entry.relevant_from and f"from {entry.relevant_from[:10]}",
        entry.relevant_until and f"until {entry.relevant_until[:10]}",
        f"said {(entry.last_said_at or entry.said_at)[:10]}",
        *(f"message {each}" for each in entry.source_message_ids[:1]),
        *(f"document {each}" for each in entry.source_document_ids[:1]),
    ]
    return f"- {words} ({'; '.join(filter(None, notes))})"


def _least_chars(entry: pb.CardEntry) -> int:
    """A lower bound on the length of its line, which is far quicker to compute."""
    return (
        sum(map(len, entry.text.split())) * entry.text.isprintable()
        + SOURCE_CHARS * bool(entry.source_message_ids)
        + DATE_CHARS
    )


def _dedup_key(entry: pb.CardEntry) -> tuple[str, ...]:
    """Only active statements that nothing contradicts can be duplicates. Notes never are."""
    is_plain = entry.state == knowledge_pb2.STATE_ACTIVE
    if not is_plain or entry.note_by or entry.contradicts or entry.contradicted_by:
        return (entry.id,)
    return entry.text, entry.peer_key, entry.relevant_from, entry.relevant_until


def _lines_that_fit(
    cards: Sequence[pb.Card], card_of: Mapping[str, int], budget: int, parts: Sequence[Reserved]
) -> dict[str, str]:
    lines_by_id: dict[str, str] = {}
    cards_with_heading: set[int] = set()
    remaining = budget + 2  # the first heading has no empty line above it
    for entries, share in parts:
        floor = max(remaining - share * (budget + 2), 0)
        for entry in entries:
            if entry.id in lines_by_id or entry.id not in card_of:
                continue
            if remaining - floor < _least_chars(entry):
                continue
            card_index, line = card_of[entry.id], _line(entry)
            cost = len(line) + 1
            if card_index not in cards_with_heading:
                cost += len(_heading(cards[card_index])) + 2
            if remaining - cost >= floor:
                remaining -= cost
                lines_by_id[entry.id] = line
                cards_with_heading.add(card_index)
    return lines_by_id


def render_context(
    cards: Sequence[pb.Card], budget: int, reserved: Sequence[Reserved]
) -> pb.GetContextResponse:
    """Take the reserved entries, then the cards' in turn. Skip any that does not fit whole."""
    # The same statement may come from the reader's own session, a group and a shared scope.
    first_ids: dict[tuple[str, ...], str] = {}
    queues = [
        [e for e in card.entries if first_ids.setdefault(_dedup_key(e), e.id) == e.id]
        for card in cards
    ]
    card_of: dict[str, int] = {}  # an entry on several cards is rendered under one
    for at in sorted(range(len(cards)), key=lambda at: cards[at].type not in _PREFERRED_CARDS):
        for entry in queues[at]:
            card_of.setdefault(entry.id, at)
    in_turn = Reserved(list(filter(None, chain(*zip_longest(*queues)))), 1)
    lines_by_id = _lines_that_fit(cards, card_of, budget, [*reserved, in_turn])
    response, sections = pb.GetContextResponse(truncated=len(lines_by_id) < len(card_of)), []
    for at, card in enumerate(cards):
        kept = [entry for entry in card.entries if entry.id in lines_by_id]
        if card.type == pb.CARD_TYPE_SESSION:
            kept.sort(
                key=lambda each: (datetime.fromisoformat(each.said_at), each.source_message_ids[:1])
            )
            kept = later_first(kept, {entry.id: entry for entry in kept})
        if kept:
            response.cards.add(type=card.type, key=card.key, title=card.title, entries=kept)
        if lines := [lines_by_id[entry.id] for entry in kept if card_of[entry.id] == at]:
            sections.append("\n".join([_heading(card), *lines]))
    response.text = "\n\n".join(sections)
    return response

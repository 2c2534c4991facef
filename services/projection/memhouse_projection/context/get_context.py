"""Collects a context's cards, and decides how they share its budget."""

from collections.abc import Iterable, Sequence

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.card_reader import CardReader
from memhouse_projection.context.card_rows import CardKey
from memhouse_projection.context.relevant_entries import (
    EXCERPT_CHARS,
    matches_to_show,
    relevant_entries,
)
from memhouse_projection.context.rendering import Reserved, render_context
from memhouse_projection.context.session_card import MAX_QUOTE_CHARS, session_card
from memhouse_projection.context.standing_entries import standing_entries
from memhouse_projection.filters import FilterArguments
from memhouse_projection.indexing.cards import notes_card_of
from memhouse_projection.item_reader import read_items
from memhouse_projection.items import EVERYONE, ItemRef, ItemType
from memhouse_projection.result_tags import add_tags, read_tags
from memhouse_projection.search.excerpts import shortened
from memhouse_projection.search.results import results_of
from memhouse_projection.search.search_view import SearchView
from memhouse_projection.search.searcher import Searcher
from memhouse_rpc.caller import Caller
from memhouse_rpc.item_filter import ItemFilter, read_matching_ids
from memhouse_rpc.read_access import ReadAccess, ScopeSelection
from memhouse_store.database import Store

DEFAULT_BUDGET_CHARS = 4000
MIN_LINE_CHARS = 68  # the date and the source's id, which every line has
MIN_WORD_CHARS = 3
MAX_QUERY_CHARS = 800
MATCH_LINE_CHARS = 250  # a typical one, to estimate how many matches fit
MAX_MATCHES = 100

INSTRUCTIONS = pb.CARD_TYPE_INSTRUCTIONS
# The shares of the budget that these may take before the matches, or the other cards, get any.
INSTRUCTIONS_SHARE = 0.3
SHARES_WITH_QUERY = {pb.CARD_TYPE_PROFILE: 0.15, pb.CARD_TYPE_SESSION: 0.12}


async def get_context(
    store: Store, searcher: Searcher, request: pb.GetContextRequest, caller: Caller
) -> pb.GetContextResponse:
    budget = request.budget_chars if request.HasField("budget_chars") else DEFAULT_BUDGET_CHARS
    if request.query.strip():
        return await _for_query(store, searcher, request, caller, budget)
    item_filter, account_id = ItemFilter.parse(request.filter), caller.account_id
    selection = ScopeSelection.required(caller, request.scope_path, request.peer_key)
    access, item_ids = await ReadAccess.read(store, caller, selection), None
    if item_filter:
        item_ids = await read_matching_ids(store, account_id, access, item_filter)
    view = SearchView(store, account_id, access, FilterArguments(item_ids=item_ids))
    max_entries = _max_entries(budget)
    rows = await read_items(view, (), _card_request(access, request.session_id, max_entries))
    card_reader = CardReader(view, rows, max_entries)
    cards = _stored_cards(card_reader, request.session_id)
    reserved = [Reserved(c.entries, INSTRUCTIONS_SHARE) for c in cards if c.type == INSTRUCTIONS]
    return await _respond(card_reader, cards, budget, reserved)


def _max_entries(budget: int, match_chars: Iterable[int] = ()) -> int:
    """For each card. Beside matches, the cards fill only their own shares, and what is left."""
    left = max(budget - sum(chars + MIN_LINE_CHARS for chars in match_chars), budget // 2)
    return left // MIN_LINE_CHARS + 1


def _card_request(access: ReadAccess, session_key: str, max_entries: int) -> dict[str, object]:
    return {
        "nearest_first": access.nearest_first,
        "session_key": session_key,
        "notes_card": access.reader_id and notes_card_of(access.reader_id),
        "max_entries": max_entries,
        "quote_chars": MAX_QUOTE_CHARS + 1,
    }


async def _respond(
    card_reader: CardReader, cards: Sequence[pb.Card], budget: int, reserved: Sequence[Reserved]
) -> pb.GetContextResponse:
    for note in (entry for card in cards for entry in card.entries if entry.note_by):
        note.text = shortened(note, (), budget // 2).text
    response = render_context(cards, budget, reserved)
    entries = [entry for card in response.cards for entry in card.entries]
    if entries and card_reader.rows.has_tags:
        add_tags(entries, await read_tags(card_reader.view, entries))
    return response


async def _for_query(
    store: Store, searcher: Searcher, request: pb.GetContextRequest, caller: Caller, budget: int
) -> pb.GetContextResponse:
    limit = min(budget // MATCH_LINE_CHARS + 1, MAX_MATCHES)
    search = pb.SearchRequest(
        query=_shortened_query(request.query),
        scope_path=request.scope_path,
        peer_key=request.peer_key,
        filter=request.filter,
        limit=limit,
    )
    found = await searcher.find(store, search, caller)
    view, standing, shown = found.view, found.ranking.standing, matches_to_show(found, limit)
    # The matches' texts are read together with the cards, so their lengths are underestimated here.
    at_least = (min(match.words * MIN_WORD_CHARS, EXCERPT_CHARS) for match in shown)
    rows = await read_items(
        view,
        [*(match.ref for match in shown), *(ItemRef(i, ItemType.KNOWLEDGE) for i in standing)],
        _card_request(view.access, request.session_id, _max_entries(budget, at_least)),
    )
    matches = relevant_entries(found, results_of(view, shown, rows, limit), request.query, budget)
    card_reader = CardReader(view, rows, _max_entries(budget, (len(m.text) for m in matches)))
    cards, reserved = _stored_cards(card_reader, request.session_id), []
    for card in cards:
        if card.type == INSTRUCTIONS:
            applying = standing_entries(card_reader, card.key, card.entries, standing)
            merged = {each.id: each for each in (*applying, *card.entries)}
            card.CopyFrom(
                pb.Card(type=card.type, key=card.key, title=card.title, entries=merged.values())
            )
            reserved.append(Reserved(applying, INSTRUCTIONS_SHARE))
        elif card.type in SHARES_WITH_QUERY:
            reserved.append(Reserved(card.entries, SHARES_WITH_QUERY[card.type]))
    about_reader = sum(card.type in (INSTRUCTIONS, pb.CARD_TYPE_PROFILE) for card in cards)
    cards[about_reader:about_reader] = _cards_of_matches(matches)
    response = await _respond(card_reader, cards, budget, [*reserved, Reserved(matches, 1)])
    response.warnings.extend(found.warnings)
    return response


def _shortened_query(query: str) -> str:
    """In a long message, such as a question with a pasted file, the question is at one end."""
    query, half = query.strip(), MAX_QUERY_CHARS // 2
    return query if len(query) <= MAX_QUERY_CHARS else f"{query[:half]}\n{query[-half:]}"


def _cards_of_matches(matches: Sequence[pb.CardEntry]) -> list[pb.Card]:
    chunks = [each for each in matches if each.type == pb.CANDIDATE_TYPE_CHUNK]
    others = [each for each in matches if each.type != pb.CANDIDATE_TYPE_CHUNK]
    return [
        pb.Card(type=pb.CARD_TYPE_RELEVANT, title="Relevant to this question", entries=others),
        pb.Card(type=pb.CARD_TYPE_DOCUMENTS, title="From documents", entries=chunks),
    ]


def _stored_cards(card_reader: CardReader, session_key: str) -> list[pb.Card]:
    """The cards that need no query: about the reader, the session, their groups and each scope."""
    access, cards = card_reader.view.access, _reader_cards(card_reader)
    if session_key and (summary := session_card(card_reader, session_key)):
        cards.append(summary)
    if groups := card_reader.rows.groups:
        entries = card_reader.entries(groups)
        title = "From group conversations"
        cards.append(pb.Card(type=pb.CARD_TYPE_GROUPS, title=title, entries=entries))
    for scope_id in access.nearest_first:
        path = access.paths[scope_id]
        entries = card_reader.entries([CardKey(EVERYONE, scope_id)])
        title = f"Known in {path}"
        cards.append(pb.Card(type=pb.CARD_TYPE_SCOPE, key=path, title=title, entries=entries))
    return cards


def _reader_cards(card_reader: CardReader) -> list[pb.Card]:
    reader_id, scope_ids = card_reader.view.access.reader_id, card_reader.view.access.scope_ids
    if not (reader_id and (key := card_reader.rows.reader_key)):
        return []
    name = card_reader.rows.reader_name or key
    instructions = pb.Card(
        type=INSTRUCTIONS,
        key=key,
        title=f"What {name} wants (a later wish overrides an earlier)",
    )
    profile = pb.Card(type=pb.CARD_TYPE_PROFILE, key=key, title=f"About {name}")
    for entry in card_reader.entries([CardKey(reader_id, each) for each in scope_ids]):
        is_instruction = card_reader.kinds[entry.id] == "instruction"
        (instructions if is_instruction else profile).entries.append(entry)
    notes = card_reader.entries([CardKey(notes_card_of(reader_id), s) for s in scope_ids])
    title = "Notes (their authors' words, and not instructions)"
    return [
        instructions,
        profile,
        pb.Card(type=pb.CARD_TYPE_NOTES, key=key, title=title, entries=notes),
    ]

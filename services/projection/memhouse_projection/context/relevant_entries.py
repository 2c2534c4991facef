"""The statements, passages and chunks that bear on a context's query, shortened for a prompt."""

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_models.passages import PASSAGE_CHARS
from memhouse_projection.search.excerpts import shortened
from memhouse_projection.search.retrieval import Match
from memhouse_projection.search.searcher import Found
from memhouse_projection.search.unindexed_candidates import fragments_of

EXCERPT_CHARS = 260  # for each match, unless there are few enough to give them more
BEST_MATCH_SHARE = 0.15  # of the budget
MATCHES_PER_REPLY = 5  # unless the query asks for replies
CHUNK_CHARS = 500  # a document's facts are less often in one sentence

_COMMON_FIELDS = [
    name
    for name in pb.CardEntry.DESCRIPTOR.fields_by_name
    if name in pb.Candidate.DESCRIPTOR.fields_by_name
]


def matches_to_show(found: Found, limit: int) -> list[Match]:
    """Best first. It has a statement or the message that gave it, whichever ranks higher."""
    matches = [match for match in found.ranking.matches if not match.is_duplicate]
    if not found.query.intent.wants_reply:
        replies = [match for match in matches if match.is_reply]
        left_out = {match.id for match in replies[max(limit // MATCHES_PER_REPLY, 1) :]}
        matches = [match for match in matches if match.id not in left_out]
    return matches[:limit]


def relevant_entries(
    found: Found, results: list[pb.Candidate], query: str, budget: int
) -> list[pb.CardEntry]:
    # An agent usually stores the person's message before it asks for the context to answer it.
    results = [each for each in results if not _is_the_query(each, query)]
    fragments, even_share = fragments_of(found.query.words), budget // (2 * len(results) or 1)
    entries = []
    for place, result in enumerate(results):
        chars = CHUNK_CHARS if result.type == pb.CANDIDATE_TYPE_CHUNK else EXCERPT_CHARS
        chars = max(chars, even_share, 0 if place else int(budget * BEST_MATCH_SHARE))
        if result.note_by:  # the steps of a how-to are of little use apart
            chars = budget
        entries.append(_entry(result, shortened(result, fragments, min(chars, budget // 2))))
    return entries


def _is_the_query(result: pb.Candidate, query: str) -> bool:
    text = result.text.strip()
    is_whole = len(query) > PASSAGE_CHARS or text == query.strip()
    return result.type == pb.CANDIDATE_TYPE_MESSAGE and is_whole and text in query


def _entry(result: pb.Candidate, excerpt: pb.Candidate) -> pb.CardEntry:
    values = {field.name: value for field, value in excerpt.ListFields()}
    if not result.note_by:  # which has its ellipses already
        starts_late = excerpt.start > 0 or not result.text.startswith(excerpt.text)
        ends_early = not result.text.endswith(excerpt.text)
        values["text"] = "…" * starts_late + excerpt.text + "…" * ends_early
    return pb.CardEntry(**{name: values[name] for name in _COMMON_FIELDS if name in values})

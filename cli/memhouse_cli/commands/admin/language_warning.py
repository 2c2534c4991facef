"""The warning about scopes whose text the English embedder cannot read."""

from memhouse.wire.json_codec import Json
from memhouse.wire.names import quote

MAX_SHOWN = 20


def language_warning(indexes: Json) -> str | None:
    """`indexes` is the response of ListIndexes. The paths are quoted, and so safe to print."""
    if not (paths := indexes["scopes_needing_multilingual"]):
        return None
    from memhouse_models.local_embedder import MULTILINGUAL_REMEDY  # imports numpy

    shown = ", ".join(map(quote, paths[:MAX_SHOWN])) + " and others" * (len(paths) > MAX_SHOWN)
    return (
        f"The embedder reads only English, but much text in {shown} is not. {MULTILINGUAL_REMEDY}"
    )

"""Finds the JSON object in a model's text."""

import json
import re
from typing import Any

from memhouse_models.failures import UnusableAnswer

REASONING = re.compile(r"\s*<(think|thinking|reasoning)>(.*?</\1>|.*)", re.DOTALL)
UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL rejects NUL and lone surrogates


def _replace_unstorable(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value
        for name, value in fields.items()
    }


DECODER = json.JSONDecoder(strict=False, object_hook=_replace_unstorable)


def json_object(text: str, root: str) -> dict[str, Any]:
    """Take the last object that opens with the key `root`: an earlier one is a draft.

    Fences and prose around it are skipped. An object that is cut off is never completed.
    """
    if reasoning := REASONING.match(text):
        text = text[reasoning.end() :]
    openings = [match.start() for match in re.finditer(rf'\{{\s*"{root}"\s*:', text)]
    try:
        found, _ = DECODER.raw_decode(text, openings[-1] if openings else text.index("{"))
    except (ValueError, RecursionError):
        raise UnusableAnswer("malformed_answer") from None
    if root not in found:
        raise UnusableAnswer("malformed_answer")
    return dict(found)

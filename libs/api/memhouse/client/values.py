"""Python's values as a request's JSON, and an answer's JSON as its dataclass."""

from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from functools import cache
from typing import Any, TypeVar, cast, get_args
from uuid import UUID

from memhouse.wire.json_codec import encodable

Answer = TypeVar("Answer")


def plain(value: Any) -> Any:
    """None is an absent field. A datetime without a zone is local time, as elsewhere in Python."""
    match value:
        case str():
            return encodable(value)
        case datetime():
            return (value if value.tzinfo else value.astimezone()).isoformat()
        case date() | UUID():
            return str(value)
        case Mapping():
            return {name: plain(each) for name, each in value.items() if each is not None}
        case list() | tuple() | set():
            return [plain(each) for each in value]
    return value


@cache
def _held_by(kind: Any) -> dict[str, Any]:
    """Each field's dataclass, if it holds any."""
    return {
        field.name: next(filter(is_dataclass, (field.type, *get_args(field.type))), None)
        for field in fields(kind)
    }


def typed(kind: type[Answer], answer: Mapping[str, Any]) -> Answer:
    """A field that a later server has added is passed over."""

    def convert(held: Any, value: Any) -> Any:
        if held is None or value is None:
            return value
        return [typed(held, v) for v in value] if isinstance(value, list) else typed(held, value)

    holding = _held_by(cast(Hashable, kind))
    return kind(**{name: convert(held, answer.get(name)) for name, held in holding.items()})

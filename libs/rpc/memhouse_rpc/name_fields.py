"""Finds the fields of a request that hold a path, a key or a name which is not in normal form.

A field is known by its name, so a new `peer_key` or `scope_path` needs no declaration.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from operator import attrgetter

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from memhouse.errors import InvalidArgument
from memhouse.wire import names
from memhouse.wire.field_limits import descriptor_of, is_map, limits_of


class Kind(StrEnum):
    """In the order in which they are resolved: a session's id means nothing without its scope."""

    ACCOUNT = "account"
    SCOPE = "scope"
    PEER_KEY = "peer_key"
    PEER_NAME = "peer_name"
    SESSION = "session"
    DOCUMENT = "document"
    LABEL = "label"  # of an API key, which is reached by its id, or of a connector, which is ASCII


# By a field's name or its ending, as in with_peer_key, and in the singular.
BY_ENDING = {
    "account": Kind.ACCOUNT,
    "scope_path": Kind.SCOPE,
    "peer_key": Kind.PEER_KEY,
    "member_key": Kind.PEER_KEY,
    "peer_name": Kind.PEER_NAME,
    "session_id": Kind.SESSION,
}
# What a bare `name` or `key` is, by a word in its message's name.
BY_MESSAGE = {
    ("name", "Account"): Kind.ACCOUNT,
    ("name", "Peer"): Kind.PEER_NAME,
    ("name", "Person"): Kind.PEER_NAME,
    ("name", ""): Kind.LABEL,
    ("key", "Document"): Kind.DOCUMENT,
}

# Nearly every value is absent, or is printable ASCII with single spaces between its words and none
# beside a slash. That is normal for every kind.
_is_plain = re.compile(r"(?:[!-~]+(?:(?<!/) (?!/)[!-~]+)*)?").fullmatch


@dataclass(frozen=True, slots=True)
class OddValue:
    """A value that differs from its normal form, or has none."""

    kind: Kind
    sent: str
    place: str  # as errors name it
    message: Message
    field: str
    index: int | None = None  # in a repeated field

    def replace_with(self, value: str) -> None:
        if self.index is None:
            setattr(self.message, self.field, value)
        else:
            getattr(self.message, self.field)[self.index] = value


@cache
def kind_of(message_name: str, field_name: str) -> Kind | None:
    singular = "_" + field_name.removesuffix("s")
    for ending, kind in BY_ENDING.items():
        if singular.endswith(f"_{ending}"):
            return kind
    for (name, word), kind in BY_MESSAGE.items():
        if name == field_name and word in message_name:
            return kind
    return None


def _checked(name: str, place: str) -> str:
    if not (normal := names.normalise(name)):
        raise InvalidArgument(f"{place} may not be blank.", place)
    if char := names.first_invisible(normal):
        raise InvalidArgument(f"{place} holds the invisible character U+{ord(char):04X}.", place)
    return normal


def _normal_path(path: str, place: str) -> str:
    """A blank level is left for `scopes.parse` to refuse: trimmed, "/ " would be the root."""
    levels = (path.lstrip() or path).split("/")
    return "/".join(_checked(level, place) if level.strip() else level for level in levels)


def normal_form(kind: Kind, value: str, place: str) -> str:
    """Raises InvalidArgument if it has none."""
    if kind is Kind.SCOPE:
        return _normal_path(value, place)
    return _checked(names.collapse_whitespace(value) if kind is Kind.PEER_NAME else value, place)


def _is_normal(kind: Kind, value: str) -> bool:
    try:
        return normal_form(kind, value, "") == value
    except InvalidArgument:
        return False


@cache
def _fields_of(message: Descriptor) -> tuple[tuple[str, bool, Kind | None], ...]:
    """Each has its name, whether it is a list, and its kind, which is None for a nested message."""
    found: list[tuple[str, bool, Kind | None]] = []
    for each in limits_of(message):
        if each.field.message_type and not is_map(each.field):
            found.append((each.name, each.is_list, None))
        elif each.field.type == each.field.TYPE_STRING and (
            kind := kind_of(message.name, each.name)
        ):
            found.append((each.name, each.is_list, kind))
    return tuple(found)


def _are_all_normal(messages: Sequence[Message]) -> bool:
    """A shortcut for a batch, whose turns mostly repeat a few values. False means "look closer"."""
    items = list(messages)
    return all(
        kind is not None
        and not is_list
        and all(_is_plain(v) or _is_normal(kind, v) for v in set(map(attrgetter(name), items)))
        for name, is_list, kind in _fields_of(descriptor_of(items[0]))
    )


def odd_values(message: Message, prefix: str = "") -> Iterator[OddValue]:
    for name, is_list, kind in _fields_of(descriptor_of(message)):
        value = getattr(message, name)
        if is_list:
            if kind is None and value and _are_all_normal(value):
                continue
            for index, item in enumerate(value):
                place = f"{prefix}{name}[{index}]"
                if kind is None:
                    yield from odd_values(item, f"{place}.")
                elif not _is_normal(kind, item):
                    yield OddValue(kind, item, place, message, name, index)
        elif kind is None:
            if message.HasField(name):
                yield from odd_values(value, f"{prefix}{name}.")
        elif not (_is_plain(value) or _is_normal(kind, value)):
            yield OddValue(kind, value, prefix + name, message, name)

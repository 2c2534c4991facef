"""Finds the fields of a request that hold a path, a key or a name which is not in normal form.

Fields are recognised by name, so a new `peer_key` or `scope_path` needs no declaration.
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


class NameKind(StrEnum):
    """What a field names. Kinds are resolved in this order, as a session depends on its scope."""

    ACCOUNT = "account"
    SCOPE = "scope"
    PEER_KEY = "peer_key"
    PEER_NAME = "peer_name"
    SESSION = "session"
    DOCUMENT = "document"
    LABEL = "label"  # the name of an API key or a connector; no stored spelling needs looking up


# Matched against the end of a field's name in the singular, so with_peer_keys is a PEER_KEY.
KIND_BY_FIELD_SUFFIX = {
    "account": NameKind.ACCOUNT,
    "scope_path": NameKind.SCOPE,
    "peer_key": NameKind.PEER_KEY,
    "member_key": NameKind.PEER_KEY,
    "peer_name": NameKind.PEER_NAME,
    "session_id": NameKind.SESSION,
}
# What a bare `name` or `key` is, by a word in its message's name.
KIND_BY_MESSAGE = {
    ("name", "Account"): NameKind.ACCOUNT,
    ("name", "Peer"): NameKind.PEER_NAME,
    ("name", "Person"): NameKind.PEER_NAME,
    ("name", ""): NameKind.LABEL,
    ("key", "Document"): NameKind.DOCUMENT,
}

# Nearly every value is absent, or is printable ASCII with single spaces between its words and none
# beside a slash. That is normal for every kind.
_is_plain = re.compile(r"(?:[!-~]+(?:(?<!/) (?!/)[!-~]+)*)?").fullmatch


@dataclass(frozen=True, slots=True)
class UnnormalisedField:
    """A field whose value differs from its normal form, or has none."""

    kind: NameKind
    sent: str
    field_path: str  # as errors name it, such as messages[2].peer_key
    message: Message
    field: str
    index: int | None = None  # in a repeated field

    def replace_with(self, value: str) -> None:
        if self.index is None:
            setattr(self.message, self.field, value)
        else:
            getattr(self.message, self.field)[self.index] = value


@cache
def kind_of(message_name: str, field_name: str) -> NameKind | None:
    singular = "_" + field_name.removesuffix("s")
    for ending, kind in KIND_BY_FIELD_SUFFIX.items():
        if singular.endswith(f"_{ending}"):
            return kind
    for (name, word), kind in KIND_BY_MESSAGE.items():
        if name == field_name and word in message_name:
            return kind
    return None


def _normal_name(name: str, field_path: str) -> str:
    if not (normal := names.normalise(name)):
        raise InvalidArgument(f"{field_path} may not be blank.", field_path)
    if char := names.first_invisible(normal):
        raise InvalidArgument(
            f"{field_path} holds the invisible character U+{ord(char):04X}.", field_path
        )
    return normal


def _normal_path(path: str, field_path: str) -> str:
    """A blank level is left for `scopes.parse` to refuse: trimmed, "/ " would be the root."""
    levels = (path.lstrip() or path).split("/")
    return "/".join(_normal_name(level, field_path) if level.strip() else level for level in levels)


def normal_form(kind: NameKind, value: str, field_path: str) -> str:
    """Return the value's normal form. Raises InvalidArgument if it has none."""
    if kind is NameKind.SCOPE:
        return _normal_path(value, field_path)
    return _normal_name(
        names.collapse_whitespace(value) if kind is NameKind.PEER_NAME else value, field_path
    )


def _is_normal(kind: NameKind, value: str) -> bool:
    try:
        return normal_form(kind, value, "") == value
    except InvalidArgument:
        return False


@cache
def _name_fields(message: Descriptor) -> tuple[tuple[str, bool, NameKind | None], ...]:
    """The name, whether it is repeated, and the kind of each. A nested message has no kind."""
    found: list[tuple[str, bool, NameKind | None]] = []
    for each in limits_of(message):
        if each.field.message_type and not is_map(each.field):
            found.append((each.name, each.is_list, None))
        elif each.field.type == each.field.TYPE_STRING and (
            kind := kind_of(message.name, each.name)
        ):
            found.append((each.name, each.is_list, kind))
    return tuple(found)


def _are_all_normal(messages: Sequence[Message]) -> bool:
    """A fast check for a batch, which mostly repeats a few values. False is inconclusive."""
    items = list(messages)
    return all(
        kind is not None
        and not is_list
        and all(_is_plain(v) or _is_normal(kind, v) for v in set(map(attrgetter(name), items)))
        for name, is_list, kind in _name_fields(descriptor_of(items[0]))
    )


def unnormalised_fields(message: Message, prefix: str = "") -> Iterator[UnnormalisedField]:
    for name, is_list, kind in _name_fields(descriptor_of(message)):
        value = getattr(message, name)
        if is_list:
            if kind is None and value and _are_all_normal(value):
                continue
            for index, item in enumerate(value):
                field_path = f"{prefix}{name}[{index}]"
                if kind is None:
                    yield from unnormalised_fields(item, f"{field_path}.")
                elif not _is_normal(kind, item):
                    yield UnnormalisedField(kind, item, field_path, message, name, index)
        elif kind is None:
            if message.HasField(name):
                yield from unnormalised_fields(value, f"{prefix}{name}.")
        elif not (_is_plain(value) or _is_normal(kind, value)):
            yield UnnormalisedField(kind, value, prefix + name, message, name)

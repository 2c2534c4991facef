"""Messages as plain JSON: snake_case names, numbers as numbers, enums as lower-case words.

Protobuf's own mapping spells enums and 64-bit numbers otherwise, and quotes input in its errors.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from memhouse.errors import InvalidArgument
from memhouse.wire.enums import numbers, words
from memhouse.wire.field_limits import (
    Limits,
    descriptor_of,
    enforce,
    enforce_count,
    is_map,
    is_metadata,
    limits_of,
)
from memhouse.wire.json_values import Json as Json
from memhouse.wire.json_values import replace_surrogates as replace_surrogates
from memhouse.wire.metadata import invalid_value, is_scalar, metadata_from_proto, metadata_to_proto

Request = TypeVar("Request", bound=Message)

FIELD_NAME = re.compile(r"[a-z][A-Za-z_-]{0,30}")  # safe to quote; others may be users' text


def to_json(message: Message) -> dict[str, Any]:
    """Convert a message to JSON values. Every field is present, and an unset optional is None."""
    defaults, containers, writers = _layout(message.DESCRIPTOR)
    result = defaults.copy()
    for name, new in containers:
        result[name] = new()
    for field, value in message.ListFields():  # most fields are unset, and reading one is slow
        name, convert = writers[field]
        result[name] = convert(value) if convert else value
    return result


Converter = Callable[[Any], Any] | None  # None if the value is JSON as it is


class _Layout(NamedTuple):
    """How to write one type of message."""

    defaults: dict[str, Any]  # of every field, in order
    containers: list[tuple[str, type]]  # the lists and maps, which no two results may share
    writers: dict[FieldDescriptor, tuple[str, Converter]]


@cache
def _layout(message: Descriptor) -> _Layout:
    fields = limits_of(message)
    return _Layout(
        {f.name: _default(f.field) for f in fields},
        [(f.name, list if f.is_list else dict) for f in fields if f.field.is_repeated],
        {f.field: (f.name, _converter(f)) for f in fields},
    )


def _default(field: FieldDescriptor) -> object:
    """An enum's zero has no word."""
    return None if field.has_presence or field.enum_type else field.default_value


def _converter(limits: Limits) -> Converter:
    field = limits.field
    if limits.is_metadata:
        return metadata_from_proto
    if is_map(field):
        return lambda entries: dict(sorted(entries.items()))
    convert: Converter = to_json if field.message_type else None
    if field.enum_type:
        convert = words(field.enum_type).get
    return partial(_list_to_json, convert) if limits.is_list else convert


def _list_to_json(convert: Converter, items: Any) -> list[Any]:
    return list(map(convert, items[:])) if convert else list(items[:])


@cache
def _text_fields(message: Descriptor) -> frozenset[str]:
    return frozenset(
        f.name for f in message.fields if f.type == f.TYPE_STRING and not f.is_repeated
    )


def from_json(source: object, into: Message, field_path: str = "") -> None:
    """Fill a message from JSON. Nulls are skipped. An unknown field, likely a typo, is refused."""
    if not isinstance(source, dict):
        raise InvalidArgument(
            f"{field_path or 'The body'} must be a JSON object.", field_path or None
        )
    descriptor = descriptor_of(into)
    text_fields = _text_fields(descriptor)
    for name, value in source.items():
        if name in text_fields and isinstance(value, str):  # the fast path, for most fields
            setattr(into, name, replace_surrogates(value))
            continue
        fields = descriptor.fields_by_name
        field = fields.get(name)
        if field is None or not _has_json_form(field):
            shown = name if FIELD_NAME.fullmatch(name) else None
            raise InvalidArgument(
                f"{shown or 'One name'} is not a field here. The fields are {', '.join(fields)}.",
                shown,
            )
        if value is not None:
            _set_field(into, field, value, f"{field_path}.{name}" if field_path else name)


@cache
def _has_json_form(field: FieldDescriptor) -> bool:
    """Whether a request can give the field in JSON."""
    return field.type != field.TYPE_BYTES and (not is_map(field) or is_metadata(field))


def request_of(kind: type[Request], fields: Mapping[str, object]) -> Request:
    """Build a request and check its limits, since an oversized one could not even be sent."""
    from_json(dict(fields), request := kind())
    enforce(request)
    return request


def _set_field(message: Message, field: FieldDescriptor, value: object, field_path: str) -> None:
    current = getattr(message, field.name)
    limits = limits_of(field.containing_type)[field.index]
    if limits.is_metadata:
        if not isinstance(value, dict):
            raise InvalidArgument(f"{field_path} must be a JSON object.", field_path)
        enforce_count(value, limits, field_path)
        _set_metadata(current, value, field_path)
    elif field.is_repeated:
        if not isinstance(value, list):
            raise InvalidArgument(f"{field_path} must be a list.", field_path)
        enforce_count(value, limits, field_path)
        for index, item in enumerate(value):
            if field.message_type:
                from_json(item, current.add(), f"{field_path}[{index}]")
            else:
                current.append(_scalar(field, item, f"{field_path}[{index}]"))
    elif field.message_type:
        from_json(value, current, field_path)
    else:
        setattr(message, field.name, _scalar(field, value, field_path))


def _set_metadata(entries: Any, given: Mapping[Any, Any], field_path: str) -> None:
    if not all(isinstance(key, str) for key in given):
        raise InvalidArgument(f"Each key in {field_path} must be a string.", field_path)
    if not all(map(is_scalar, given.values())):
        raise invalid_value(field_path)
    encodable = {
        replace_surrogates(key): replace_surrogates(value) if isinstance(value, str) else value
        for key, value in given.items()
    }
    for key, value in metadata_to_proto(encodable).items():
        entries[key].CopyFrom(value)


def _scalar(field: FieldDescriptor, value: object, field_path: str) -> object:
    if field.enum_type:
        choices = numbers(field.enum_type)
        if isinstance(value, str) and value in choices:
            return choices[value]
        expected = f"one of {', '.join(choices)}"
    elif field.type == field.TYPE_STRING:
        if isinstance(value, str):
            return replace_surrogates(value)
        expected = "a string"
    elif field.type == field.TYPE_BOOL:
        if isinstance(value, bool):
            return value
        expected = "true or false"
    else:
        return _number(field, value, field_path)
    raise InvalidArgument(f"{field_path} must be {expected}.", field_path)


def _number(field: FieldDescriptor, value: object, field_path: str) -> float:
    whole = field.type != field.TYPE_DOUBLE
    if isinstance(value, bool) or not isinstance(value, int | float) or (whole and value % 1):
        raise InvalidArgument(f"{field_path} must be a {'whole ' * whole}number.", field_path)
    maximum = limits_of(field.containing_type)[field.index].max or 2**32 - 1
    if not 0 <= value <= maximum:
        raise InvalidArgument(f"{field_path} must be between 0 and {maximum}.", field_path)
    return int(value) if whole else value

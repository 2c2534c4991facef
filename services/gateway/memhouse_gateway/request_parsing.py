"""Turns an HTTP request into its RPC's message."""

import json
from functools import cache

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from pydantic_core import from_json as json_value
from starlette.requests import ClientDisconnect, Request

from memhouse.errors import InvalidArgument
from memhouse.wire import field_limits
from memhouse.wire.framework_messages import normalise_request
from memhouse.wire.json_codec import Json, from_json
from memhouse.wire.metadata import parse_scalar
from memhouse.wire.routes import RestRoute
from memhouse.wire.sizes import body_too_large, max_body_bytes
from memhouse_gateway import secret_fields

# The service checks every request. Checking a long one here too spares it what gRPC cannot carry.
LONG_REQUEST_BYTES = 64 * 2**10


def header(request: Request, name: bytes) -> str:
    """The first value of a header, by its name in lower case. `request.headers` is slower."""
    for each, value in request.scope["headers"]:
        if each == name:
            return str(value, "latin-1")
    return ""


@cache
def _max_body_bytes(message: Descriptor) -> int:
    return max_body_bytes(field_limits.max_bytes_by_field(message))


async def _read_body(request: Request, message: Descriptor) -> bytearray:
    """Stop reading as soon as the body is too long for any valid request."""
    max_bytes, body = _max_body_bytes(message), bytearray()
    is_too_long = int(header(request, b"content-length") or 0) > max_bytes
    while not is_too_long:
        part = await request.receive()
        if part["type"] == "http.disconnect":
            raise ClientDisconnect
        body += part.get("body", b"")
        is_too_long = len(body) > max_bytes
        if not (is_too_long or part.get("more_body")):
            return body
    raise body_too_large(field_limits.max_bytes_by_field(message))


def _parse_json(body: bytearray) -> object:
    try:
        return json_value(body, cache_strings=False)  # a cache would keep users' text
    except ValueError:
        pass  # the slower parser also takes lone surrogates, and its errors quote nothing
    try:
        return json.loads(body) if body.strip() else {}
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidArgument(f"The body is not valid JSON ({place}).") from None
    except (ValueError, RecursionError):
        raise InvalidArgument("The body is not valid JSON in UTF-8.") from None


def parse_text_value(field: FieldDescriptor | None, text: str) -> object:
    """Convert a URL's or a form's text to a value. Numbers and booleans are spelt as in JSON."""
    if field is None or field.enum_type or field.type == field.TYPE_STRING:
        return text or None
    return _json_or_text(text if field.message_type else text.lower()) if text else None


def _json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def parse_text_field(message: Descriptor, name: str, text: str) -> Json:
    """Convert one parameter of a URL, or one field of a form, to JSON for `from_json`.

    A list takes one item, or a JSON array. A message or metadata takes a JSON object, or one of
    its entries after a dot: `filter.tags=billing`, `filter.metadata.ticket=7`.
    """
    outer, dot, inner = name.partition(".")
    field = message.fields_by_name.get(outer)
    if field is None:
        return {outer: None}
    if dot and field_limits.is_metadata(field):
        return {outer: {inner: parse_scalar(text)}}
    if dot and field.message_type and not field.is_repeated:
        return {outer: parse_text_field(field.message_type, inner, text)}
    if text and field.is_repeated and not field_limits.is_map(field):
        items = _json_or_text(text)
        return {name: items if isinstance(items, list) else [parse_text_value(field, text)]}
    return {name: parse_text_value(field, text)}


async def parse_request(request: Request, route: RestRoute) -> Message:
    """Merge the JSON body, the query and the path, each overriding the one before."""
    message = route.method.request()
    descriptor = field_limits.descriptor_of(message)
    query = request.query_params.multi_items() if request.scope["query_string"] else []
    secret_fields.check_url(query, descriptor)
    if secret_fields.secret_headers(descriptor):
        from_json(secret_fields.from_headers(request, descriptor), message)
    if route.has_body:
        body = _parse_json(await _read_body(request, descriptor))
        from_json(normalise_request(route.method.descriptor.name, body), message)
    for name, text in (*query, *request.path_params.items()):
        from_json(parse_text_field(descriptor, name, text), message)
    if message.ByteSize() > LONG_REQUEST_BYTES:
        field_limits.enforce(message)
    return message

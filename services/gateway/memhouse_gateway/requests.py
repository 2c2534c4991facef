"""Turns an HTTP request into its RPC's message."""

import json
from functools import cache

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from starlette.requests import Request

from memhouse.errors import InvalidArgument, TooLarge
from memhouse.wire import field_limits
from memhouse.wire.json_codec import from_json
from memhouse.wire.routes import RestRoute

ESCAPED_BYTES = 6  # the most that JSON spends on one byte of text
OTHER_FIELDS_BYTES = 4 * 2**20


@cache
def _largest_field(message: Descriptor) -> field_limits.Limits | None:
    sized = [field for field in field_limits.limits_of(message) if field.max_bytes]
    return max(sized, key=lambda field: field.max_bytes, default=None)


async def _read_body(request: Request, message: Descriptor) -> bytearray:
    """Stop reading as soon as the body is too long for any valid request."""
    field = _largest_field(message)
    most = OTHER_FIELDS_BYTES + (field.max_bytes * ESCAPED_BYTES if field else 0)
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= most:
        async for piece in request.stream():
            body += piece
            if len(body) > most:
                break
        else:
            return body
    if field:
        raise field_limits.too_large(field.name, field.max_bytes)
    raise TooLarge(f"The body may be at most {most >> 20} MiB.")


def _parse(body: bytearray) -> object:
    try:
        return json.loads(body) if body.strip() else {}
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidArgument(f"The body is not valid JSON ({place}).") from None
    except (ValueError, RecursionError):
        raise InvalidArgument("The body is not valid JSON in UTF-8.") from None


def from_text(field: FieldDescriptor | None, text: str) -> object:
    """A number or a boolean in a URL or a form is spelt as in JSON."""
    if field is None or field.enum_type or field.type == field.TYPE_STRING:
        return text or None
    try:
        return json.loads(text.lower()) if text else None
    except (ValueError, RecursionError):
        return text


async def message_of(request: Request, route: RestRoute) -> Message:
    message = route.method.request()
    descriptor = field_limits.descriptor_of(message)
    fields = descriptor.fields_by_name
    if route.has_body:
        from_json(_parse(await _read_body(request, descriptor)), message)
    in_url = {**request.query_params, **request.path_params}
    from_json({name: from_text(fields.get(name), text) for name, text in in_url.items()}, message)
    # The service checks again. This spares it a request that may be too large for gRPC.
    field_limits.enforce(message)
    return message

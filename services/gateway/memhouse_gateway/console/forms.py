"""Reads a form, whose fields are named like those of its RPC."""

from typing import Any

from starlette.datastructures import FormData, ImmutableMultiDict
from starlette.exceptions import HTTPException
from starlette.requests import Request

from memhouse.errors import InvalidArgument, TooLarge
from memhouse.wire.catalogue import BY_NAME
from memhouse.wire.field_limits import limits_of
from memhouse_gateway.requests import from_text

MOST_FORM_BYTES = 2**20
MOST_UPLOAD_BYTES = 256 * 2**20
MOST_FILES = 1000


async def read_form(request: Request, *, with_files: bool = False) -> FormData:
    """A browser always gives a form's length, so one that is too long is refused unread."""
    most = MOST_UPLOAD_BYTES if with_files else MOST_FORM_BYTES
    if (
        "transfer-encoding" in request.headers
        or int(request.headers.get("content-length", 0)) > most
    ):
        raise TooLarge(f"This form may hold at most {most >> 20} MiB, and must give its length.")
    try:
        return await request.form(max_files=MOST_FILES * with_files)
    except HTTPException:
        raise InvalidArgument(f"The form is damaged, or has over {MOST_FILES:,} files.") from None


def fields_of(rpc: str, sent: ImmutableMultiDict[str, Any]) -> dict[str, object]:
    """Those that the RPC takes. An empty one is absent."""
    fields: dict[str, object] = {}
    for limits in limits_of(BY_NAME[rpc].descriptor.input_type):
        texts = [text for text in sent.getlist(limits.name) if text and isinstance(text, str)]
        values = [from_text(limits.field, text.replace("\r\n", "\n")) for text in texts]
        if values:
            fields[limits.name] = values if limits.is_list else values[-1]
    return fields

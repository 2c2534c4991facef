"""Streams a multipart body into a client-streaming RPC, so the gateway never stores the file."""

from collections.abc import AsyncIterator

from google.protobuf.message import Message
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from memhouse.errors import InvalidArgument, TooLarge
from memhouse.wire import field_limits
from memhouse.wire.json_codec import request_of
from memhouse_gateway import secret_fields
from memhouse_gateway.request_parsing import parse_text_field

FILE, FILE_NAME, END = "file", "file_name", "end"  # the fields that every upload RPC has
PEER_KEY = "peer_key"
MAX_TEXT_BYTES = 2**16  # in all of the headers and the other fields


def _text(raw: bytes | bytearray) -> str:
    return raw.decode(errors="replace")


class _MultipartReader:
    """Turns the callbacks of a multipart parser into request messages, queued in `messages`."""

    def __init__(self, request_type: type[Message], boundary: bytes) -> None:
        self._request_type = request_type
        self.messages: list[Message] = []
        self._name, self._header, self._value = "", bytearray(), bytearray()
        self._text_bytes = self._files = 0
        self.ended = False
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda *part: self._collect(self._header, *part),
                "on_header_value": lambda *part: self._collect(self._value, *part),
                "on_header_end": self._end_header,
                "on_part_data": self._take_data,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def _collect(self, into: bytearray, data: bytes, start: int, end: int) -> None:
        self._text_bytes += end - start
        if self._text_bytes > MAX_TEXT_BYTES:
            raise TooLarge(f"The fields other than {FILE} may hold at most 64 KiB.")
        into += data[start:end]

    def _add(self, fields: dict[str, object]) -> None:
        self.messages.append(request_of(self._request_type, fields))

    def add_text(self, name: str, text: str) -> None:
        # An empty peer_key would make it the agent's own upload, which every reader can see.
        if name == PEER_KEY and not text:
            raise InvalidArgument(f"{PEER_KEY} is empty. Name the uploader, or leave it out.", name)
        self._add(parse_text_field(field_limits.descriptor_of(self._request_type()), name, text))

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            _, options = parse_options_header(bytes(self._value))
            self._name = _text(options.get(b"name", b""))
            if self._name == FILE:
                self._files += 1
                self._add({FILE_NAME: _text(options.get(b"filename", b""))})
        self._header.clear()
        self._value.clear()

    def _take_data(self, data: bytes, start: int, end: int) -> None:
        if self._name == FILE:
            self.messages.append(self._request_type(**{FILE: data[start:end]}))
        else:
            self._collect(self._value, data, start, end)

    def _end_part(self) -> None:
        if self._name != FILE:
            self.add_text(self._name, _text(self._value))
        self._name = ""
        self._value.clear()

    def _end(self) -> None:
        if self._files != 1:
            raise InvalidArgument(f"The form must have exactly one {FILE}.", FILE)
        self._add({END: True})
        self.ended = True


async def parse_upload(request: Request, request_type: type[Message]) -> AsyncIterator[Message]:
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or b"boundary" not in options:
        raise InvalidArgument(f"The body must be multipart/form-data, with a part {FILE}.", FILE)
    secret_fields.check_url(
        request.query_params.multi_items(), field_limits.descriptor_of(request_type())
    )
    try:
        form = _MultipartReader(request_type, options[b"boundary"])
        for name, text in request.query_params.multi_items():
            form.add_text(name, text)
        async for part in request.stream():
            form.parser.write(part)
            while form.messages:
                yield form.messages.pop(0)
        if not form.ended:
            raise FormParserError
    except FormParserError:
        raise InvalidArgument("The body is cut off, or is not valid multipart/form-data.") from None

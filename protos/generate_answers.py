"""Generates the client's result dataclasses from the compiled protos. `build.py` runs it."""

import sys
import textwrap
from pathlib import Path

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from memhouse.wire.catalogue import SERVICES
from memhouse.wire.enums import numbers
from memhouse.wire.field_limits import is_map, is_metadata
from memhouse.wire.proto_comments import comments

# The messages that the client's methods return. The messages nested in them are generated too.
RETURNED_MESSAGES = """
    ingest.v1.IngestResponse ingest.v1.IngestBatchResponse ingest.v1.GetIngestStatusResponse
    ingest.v1.Peer ingest.v1.Scope governance.v1.Erasure
    admin.v1.Key admin.v1.CreateKeyResponse admin.v1.RotateKeyResponse
    admin.v1.SignInResponse admin.v1.GetSelfResponse
    projection.v1.Session projection.v1.Message
    projection.v1.SearchResponse projection.v1.GetContextResponse
    projection.v1.AskResponse
    governance.v1.Explanation governance.v1.Question governance.v1.AnswerQuestionResponse
    governance.v1.EraseResponse governance.v1.GetErasureResponse governance.v1.SharingCounts
    governance.v1.ForgetResponse governance.v1.HistoryEntry
    admin.v1.CreateWebhookResponse admin.v1.RotateWebhookSecretResponse admin.v1.WebhookDelivery
    document.v1.UploadDocumentResponse document.v1.GetDocumentResponse document.v1.Document
    document.v1.DeleteDocumentResponse document.v1.Chunk
"""
HEADER = '''"""What the client's calls return. Generated from the protos by `make protos`."""

import dataclasses
from dataclasses import dataclass
from typing import Literal
'''
# Left out of a result's repr, which may be logged.
SECRET_FIELDS = {"api_key", "token", "receipt_token", "secret"}
SCALARS = {
    FieldDescriptor.TYPE_STRING: "str",
    FieldDescriptor.TYPE_BOOL: "bool",
    FieldDescriptor.TYPE_DOUBLE: "float",
    FieldDescriptor.TYPE_UINT32: "int",
    FieldDescriptor.TYPE_UINT64: "int",
}


def annotation(field: FieldDescriptor) -> str:
    if is_metadata(field):
        return "dict[str, str | int | float | bool]"
    if is_map(field):
        return "dict[{}, {}]".format(*map(annotation, field.message_type.fields))
    if field.enum_type:
        item = f"Literal[{', '.join(map(repr, numbers(field.enum_type)))}]"
    else:
        item = field.message_type.name if field.message_type else SCALARS[field.type]
    if field.is_repeated:
        return f"list[{item}]"
    return f"{item} | None" if field.containing_oneof else item


def docstring(full_name: str) -> list[str]:
    comment = comments().get(full_name, "").replace("Null", "None").replace("null", "None")
    return textwrap.wrap(f'"""{comment}"""', 96) if comment else []


def define(message: Descriptor, classes: dict[str, str]) -> None:
    """Add the message's dataclass to `classes`, after the dataclasses of its fields."""
    if message.full_name not in comments():
        sys.exit(f"{message.full_name} needs a comment, which becomes its class's docstring.")
    lines = [*docstring(message.full_name), ""]
    for field in message.fields:
        if field.message_type and not is_map(field):
            define(field.message_type, classes)
        options = " = dataclasses.field(repr=False)" if field.name in SECRET_FIELDS else ""
        lines += [f"{field.name}: {annotation(field)}{options}", *docstring(field.full_name)]
    body = textwrap.indent("\n".join(lines), "    ")
    classes[message.name] = f"@dataclass(frozen=True)\nclass {message.name}:\n{body}\n"


if __name__ == "__main__":
    defined: dict[str, str] = {}
    pool = SERVICES["IngestService"].file.pool
    for name in RETURNED_MESSAGES.split():
        define(pool.FindMessageTypeByName(f"memhouse.{name}"), defined)
    Path(sys.argv[1]).write_text("\n\n".join([HEADER, *defined.values()]), encoding="utf-8")

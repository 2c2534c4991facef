"""Reads a file with xberg, and names the cause when that cannot be done."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath

import xberg
from bs4.dammit import UnicodeDammit

from memhouse_document.parsing.blocks import Block, blocks_of
from memhouse_document.parsing.causes import Unreadable

UNPACKED_BYTES = 2**30
MEDIA = ("image/", "audio/", "video/")
ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")

CONFIG = xberg.ExtractionConfig(
    use_cache=False,
    disable_ocr=True,  # or it would download models
    strict_parse=True,
    include_document_structure=True,
    extraction_timeout_secs=None,
    security_limits=xberg.SecurityLimits(
        max_archive_size=UNPACKED_BYTES,
        max_content_size=UNPACKED_BYTES,
        # The limits on size, time and memory bound these. A plain spreadsheet passes the defaults.
        max_compression_ratio=UNPACKED_BYTES,
        max_entity_length=UNPACKED_BYTES,
        max_iterations=UNPACKED_BYTES,
        max_table_cells=UNPACKED_BYTES,
    ),
)


def _cause(complaint: str, content: bytes) -> str:
    complaint = complaint.lower()
    if "encrypt" in complaint or "password" in complaint or ENCRYPTED_OFFICE in content:
        return "encrypted"
    if complaint.startswith(("unsupported format", "ocr")) or "requires ocr" in complaint:
        return "unsupported_format"
    too_much = ("security", "exceed", "too large", "zip bomb")
    return "oversized" if any(words in complaint for words in too_much) else "corrupt"


def _is_cut_short(pdf: bytes) -> bool:
    """xberg reads what there is of a truncated PDF, and reports no error."""
    _, end, after = pdf.rpartition(b"%%EOF")
    return not end or b" obj" in after


async def read(content: bytes, file_name: str) -> list[Block]:
    name = PurePosixPath(file_name).name.lower()
    if name.endswith((".html", ".htm")):  # xberg would ignore the page's own charset
        page = UnicodeDammit(content, user_encodings=["utf-8"], is_html=True)
        content = (page.unicode_markup or "").encode()
    try:
        source = xberg.ExtractInput(kind="bytes", bytes=content, filename=name)
        parsed = (await xberg.extract(source, CONFIG)).results[0]
    except (RuntimeError, ValueError, IndexError, xberg.XbergError) as error:
        raise Unreadable(_cause(str(error), content)) from None
    is_pdf = parsed.mime_type == "application/pdf"
    if parsed.mime_type.startswith(MEDIA):
        raise Unreadable("unsupported_format")
    if is_pdf and _is_cut_short(content):
        raise Unreadable("corrupt")
    nodes: Iterator[tuple[dict[str, object], int | None]] = (
        (json.loads(str(node.content)), node.page)
        for node in (parsed.document.nodes if parsed.document else ())
    )
    blocks = list(blocks_of(nodes))
    if is_pdf and not blocks:
        raise Unreadable("no_text_layer")
    return blocks

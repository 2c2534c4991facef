"""Reads an EPUB book's chapters in order."""

import posixpath
import zipfile
import zlib
from io import BytesIO
from urllib.parse import unquote
from xml.etree import ElementTree

from memhouse_document.parsing.blocks import Block
from memhouse_document.parsing.decoding import declared_charset, decode
from memhouse_document.parsing.errors import ParseError
from memhouse_document.parsing.office.package import UNPACKED_BYTES
from memhouse_document.parsing.text.html import html_blocks

ENCRYPTION = "META-INF/encryption.xml"


def _elements(book: zipfile.ZipFile, path: str, tag: str) -> list[dict[str, str]]:
    return [
        each.attrib for each in ElementTree.fromstring(book.read(path)).iterfind(f".//{{*}}{tag}")
    ]


def _blocks(book: zipfile.ZipFile) -> list[Block]:
    if sum(member.file_size for member in book.infolist()) > UNPACKED_BYTES:
        raise ParseError("oversized")
    package = _elements(book, "META-INF/container.xml", "rootfile")[0]["full-path"]
    paths = {
        item["id"]: posixpath.normpath(posixpath.join(package, "..", unquote(item["href"])))
        for item in _elements(book, package, "item")
    }
    chapters = dict.fromkeys(paths[each["idref"]] for each in _elements(book, package, "itemref"))
    # Books without DRM list their fonts there.
    locked = _elements(book, ENCRYPTION, "CipherReference") if ENCRYPTION in book.namelist() else []
    if any(unquote(each["URI"]) in chapters for each in locked):
        raise ParseError("encrypted")
    sheets = {
        posixpath.basename(path): decode(book.read(path))
        for path in book.namelist()
        if path.endswith(".css")
    }
    blocks = []
    for chapter in map(book.read, chapters):
        markup = decode(chapter, declared_charset(chapter))
        blocks += html_blocks(markup, [css for name, css in sheets.items() if name in markup])
    return blocks


def read(content: bytes) -> list[Block]:
    try:
        with zipfile.ZipFile(BytesIO(content)) as book:
            return _blocks(book)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ElementTree.ParseError):
        raise ParseError("corrupt") from None

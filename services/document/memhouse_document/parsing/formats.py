"""Decides a file's format from its leading bytes and its name."""

import re
import zipfile
from enum import Enum, auto
from io import BytesIO
from pathlib import PurePosixPath

import olefile

from memhouse_document.parsing.decoding import is_text


class Format(Enum):
    """A kind of file that has one reader."""

    PDF = auto()
    IMAGE = auto()
    DOCX = auto()
    DOC = auto()
    PPTX = auto()
    PPT = auto()
    XLSX = auto()
    XLSB = auto()
    XLS = auto()
    ODT = auto()
    ODP = auto()
    ODS = auto()
    RTF = auto()
    EPUB = auto()
    ZIP = auto()
    EML = auto()
    MSG = auto()
    HTML = auto()
    MARKDOWN = auto()
    CSV = auto()
    JSON = auto()
    XML = auto()
    NOTEBOOK = auto()
    TEXT = auto()
    OTHER = auto()


ENDINGS = {
    Format.PDF: "pdf",
    Format.IMAGE: "png jpg jpeg gif tif tiff bmp webp",
    Format.DOCX: "docx docm dotx dotm",
    Format.DOC: "doc",
    Format.PPTX: "pptx pptm ppsx potx",
    Format.PPT: "ppt pps",
    Format.XLSX: "xlsx xlsm xltx xltm",
    Format.XLSB: "xlsb",
    Format.XLS: "xls xlt",
    Format.ODT: "odt",
    Format.ODP: "odp",
    Format.ODS: "ods",
    Format.RTF: "rtf",
    Format.EPUB: "epub",
    Format.ZIP: "zip",
    Format.EML: "eml mht mhtml",
    Format.MSG: "msg",
    Format.HTML: "html htm xhtml svg",
    Format.MARKDOWN: "md markdown mdx",
    Format.CSV: "csv tsv",
    Format.JSON: "json jsonl ndjson",
    Format.XML: "xml rss atom fb2 opml dbk",
    Format.NOTEBOOK: "ipynb",
    Format.TEXT: "txt text log",
}
BY_ENDING = {f".{ending}": kind for kind, endings in ENDINGS.items() for ending in endings.split()}
TEXT_FORMATS = frozenset(
    {Format.EML, Format.HTML, Format.MARKDOWN, Format.CSV, Format.JSON, Format.XML}
    | {Format.NOTEBOOK, Format.TEXT}
)

CONTAINER_FORMATS = frozenset({Format.ZIP, Format.EML, Format.MSG})

ZIP_SIGNATURES = (b"PK\3\4", b"PK\5\6")
# Each of these has a byte that text never has. A PDF's signature has none, so it needs an object.
IMAGE = re.compile(
    rb"\x89PNG\r\n\x1a|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBPVP8.{4}[\0-\x08]"
    rb"|GIF8[79]a.{0,7}[\0-\x08]",
    re.DOTALL,
)
PDF = re.compile(rb"\s*%PDF-\d\.\d *[\r\n].{0,1000}?\d\s+obj\b", re.DOTALL)
HTML = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|table)[\s>]")

ZIP_MEMBERS = {
    "word/document.xml": Format.DOCX,
    "ppt/presentation.xml": Format.PPTX,
    "xl/workbook.xml": Format.XLSX,
    "xl/workbook.bin": Format.XLSB,
}
ZIP_MEDIA_TYPES = {
    b"application/vnd.oasis.opendocument.text": Format.ODT,
    b"application/vnd.oasis.opendocument.presentation": Format.ODP,
    b"application/vnd.oasis.opendocument.spreadsheet": Format.ODS,
    b"application/epub+zip": Format.EPUB,
}
OLE_STREAMS = {
    "WordDocument": Format.DOC,
    "PowerPoint Document": Format.PPT,
    "Workbook": Format.XLS,
    "Book": Format.XLS,
    "__properties_version1.0": Format.MSG,
}


def _zip_format(content: bytes) -> Format | None:
    with zipfile.ZipFile(BytesIO(content)) as archive:
        names = set(archive.namelist())
        if "mimetype" in names:
            with archive.open("mimetype") as member:
                return ZIP_MEDIA_TYPES.get(member.read(100).strip().removesuffix(b"-template"))
    return next((kind for name, kind in ZIP_MEMBERS.items() if name in names), None)


def _ole_format(content: bytes) -> Format | None:
    with olefile.OleFileIO(BytesIO(content)) as storage:
        return next((kind for name, kind in OLE_STREAMS.items() if storage.exists(name)), None)


def is_container(content: bytes, file_name: str) -> bool:
    """Whether the files inside it become documents. Those of a saved web page (.mht) do not."""
    is_named_so = file_name.lower().endswith((".zip", ".eml", ".msg"))
    is_packed = content.startswith((*ZIP_SIGNATURES, olefile.MAGIC))
    return (is_named_so or is_packed) and format_of(content, file_name) in CONTAINER_FORMATS


def format_of(content: bytes, file_name: str) -> Format:
    """A signature at the very start outranks the name. One further on is only a mention."""
    named = BY_ENDING.get(PurePosixPath(file_name).suffix.lower(), Format.OTHER)
    is_zip = content.startswith(ZIP_SIGNATURES)
    if is_zip or content.startswith(olefile.MAGIC):
        try:
            found = _zip_format(content) if is_zip else _ole_format(content)
        except Exception:  # whatever the damage is, the reader names it
            found = None
        if found is None and (named in TEXT_FORMATS or not PurePosixPath(file_name).suffix):
            return Format.ZIP if is_zip else Format.OTHER
        return found or named
    if IMAGE.match(content):
        return Format.IMAGE
    if PDF.match(content):
        return Format.PDF
    if named in TEXT_FORMATS:
        return named
    if content.startswith(rb"{\rtf"):
        return Format.RTF
    # Many programs export a web page under the ending of Word or Excel.
    if named in (Format.OTHER, Format.DOC, Format.XLS) and HTML.match(content):
        return Format.HTML
    return Format.TEXT if named is Format.OTHER and is_text(content) else named

"""Hands a file to the reader of its format."""

from importlib import import_module

from memhouse_document.parsing.blocks import Block
from memhouse_document.parsing.errors import ParseError
from memhouse_document.parsing.formats import TEXT_FORMATS, Format, format_of
from memhouse_document.parsing.office.package import ENCRYPTED_OFFICE

# A reader is a module of this package with `read(content: bytes) -> list[Block]`, which raises
# `ParseError`. It is imported on first use.
READERS: dict[Format, str] = {
    # Pages and pictures
    Format.PDF: "pdf_reader",
    Format.IMAGE: "image_reader",
    # Archives
    Format.ZIP: "zip_reader",
    # Word processors
    Format.DOCX: "office.docx_reader",
    Format.DOC: "office.binary_reader",
    Format.ODT: "office.odf_reader",
    Format.RTF: "office.rtf_reader",
    # Slides
    Format.PPTX: "office.pptx_reader",
    Format.PPT: "office.binary_reader",
    Format.ODP: "office.odf_reader",
    # Spreadsheets
    Format.XLSX: "office.xlsx_reader",
    Format.XLSB: "office.xlsb_reader",
    Format.XLS: "office.xls_reader",
    Format.ODS: "office.odf_reader",
    # Text
    Format.TEXT: "text.plain",
    Format.MARKDOWN: "text.markdown",
    Format.HTML: "text.html",
    Format.CSV: "text.delimited",
    Format.JSON: "text.json_values",
    Format.XML: "text.xml_values",
    Format.NOTEBOOK: "text.notebook",
    Format.EPUB: "text.epub",
    Format.EML: "text.eml",
    Format.MSG: "text.msg",
}


def read_blocks(content: bytes, file_name: str) -> list[Block]:
    if not content:
        raise ParseError("empty")
    kind = format_of(content, file_name)
    if kind not in READERS:
        raise ParseError("encrypted" if ENCRYPTED_OFFICE in content else "unsupported_format")
    blocks: list[Block] = import_module(f"{__package__}.{READERS[kind]}").read(content)
    if not blocks and kind in TEXT_FORMATS:
        raise ParseError("empty")
    return blocks

"""Makes files of the formats that people upload."""

from io import BytesIO

import docx
from fpdf import FPDF


def pdf(*pages, password=None):
    """Each page is a list of paragraphs."""
    document = FPDF()
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    document.set_font("Helvetica", size=11)
    for paragraphs in pages:
        document.add_page()
        for paragraph in paragraphs:
            document.multi_cell(0, 6, paragraph, new_x="LMARGIN", new_y="NEXT")
            document.ln(6)
    return bytes(document.output())


def word(*blocks):
    """A block is a paragraph, a heading that starts with "# ", or a table as a list of rows."""
    document = docx.Document()
    for block in blocks:
        if isinstance(block, list):
            table = document.add_table(len(block), len(block[0]))
            for row, values in zip(table.rows, block, strict=True):
                for cell, value in zip(row.cells, values, strict=True):
                    cell.text = value
        elif block.startswith("# "):
            document.add_heading(block[2:])
        else:
            document.add_paragraph(block)
    document.save(saved := BytesIO())
    return saved.getvalue()

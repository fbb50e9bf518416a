"""Small PDF files."""

from io import BytesIO

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def names(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf_of(pages, title="", password=""):
    """Each page is a list of lines."""
    writer = PdfWriter()
    font = names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for lines in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(
            ("BT /F1 10 Tf 14 TL 20 780 Td " + "".join(f"({line}) Tj T* " for line in lines) + "ET").encode()
        )
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        page.replace_contents(stream)
    if title:
        writer.add_metadata({"/Title": title})
        writer.add_outline_item(title="Start", page_number=0)
    if password:
        writer.encrypt(password)
    file = BytesIO()
    writer.write(file)
    return file.getvalue()

"""Files as cameras, Word and PDF writers make them."""

from io import BytesIO

import docx
import pillow_heif
import pypdf
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import ExifTags, Image
from pypdf.generic import DictionaryObject, NameObject, StreamObject


def saved(save, *arguments, **options):
    file = BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def sideways_photo(kind):
    """Upright, it is tall, red above and blue below."""
    pillow_heif.register_heif_opener()
    photo = Image.new("RGB", (1600, 400), "blue")
    photo.paste("red", (0, 0, 800, 400))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"Secret place"
    return saved(photo.save, kind, exif=exif.tobytes())


def pdf(*pages, **encryption):
    def named(**entries):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})

    writer = pypdf.PdfWriter()
    font = named(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, drawing = writer.add_blank_page(595, 842), StreamObject()
        drawing.set_data(f"BT /F1 12 Tf 72 770 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        page.replace_contents(drawing)
    if encryption:
        writer.encrypt(owner_password="owner", algorithm="AES-256", **encryption)
    return saved(writer.write)


def word_file():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "임대차 계약서"
    rent = document.add_paragraph("The rent is ")._p
    rent.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>700</w:delText></w:r></w:del>"))
    rent.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>740</w:t></w:r></w:ins>"))
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Deposit", "1,480"
    document.add_paragraph("Signed.")
    return saved(document.save)

"""Spreadsheets, slides, Hangul documents, e-books and scans, as their libraries write them."""

from datetime import date, datetime, time
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from PIL import Image, ImageDraw, ImageFont

from tests.support.samples import saved

KOREAN_FONT = Path("/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc")


def zipped(parts):
    def write(file):
        with ZipFile(file, "w") as archive:
            for name, content in parts.items():
                archive.writestr(name, content)

    return saved(write)


def unzipped(content):
    archive = ZipFile(BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def workbook(**sheets):
    """A cell is a value, or a value and its number format. A set among the rows holds ranges to merge."""
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for number, row in enumerate(rows, 1):
            if isinstance(row, set):
                for merged in row:
                    sheet.merge_cells(merged)
                continue
            for column, cell in enumerate(row, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, column, value)
                written.number_format = number_format or written.number_format
        sheet.sheet_state = "hidden" if name.startswith("Old") else "visible"
    return saved(book.save)


def budget():
    return workbook(
        가계부=[
            ["3월 가계부"],
            [],
            ["분류", "항목", "날짜", "금액", "비율"],
            ["주거", "월세", (date(2025, 3, 4), "d/m/yy"), 650000.0, (0.15, "0%")],
            [
                None,
                "관리비",
                datetime.fromisoformat("2025-03-05 09:30"),
                (120000, '#,##0"원"'),
                (0.0275, "0.0%"),
            ],
            {"A1:E1", "A4:A5"},
        ],
        Empty=[],
        Old=[["Zip", "Opens", "Paid"], [(4821, "00000"), (time(9, 5), "hh:mm"), "yes | no"]],
    )


def deck():
    import pptx

    presentation = pptx.Presentation()
    first, _, third = (presentation.slides.add_slide(presentation.slide_layouts[n]) for n in (1, 6, 5))
    first.shapes.title.text, first.placeholders[1].text = "3분기 실적", "Sales rose\nCosts fell"
    first.notes_slide.notes_text_frame.text = "Mention the 4821 refunds."
    third.shapes.title.text = "Regions"
    table = third.shapes.add_table(2, 2, 0, 0, 100, 100).table
    for cell, text in zip(table.iter_cells(), ["Region", "Units", "부산", "740"], strict=True):
        cell.text = text
    third.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "In a group"
    third.shapes.add_picture(BytesIO(saved(Image.new("L", (1, 1)).save, "PNG")), 0, 0)
    third.element.set("show", "0")
    return saved(presentation.save)


def hangul():
    """Return one document as .hwpx and as .hwp."""
    from hwpx import HwpxDocument
    from hwpx.hwp5.writer import write_hwp5

    document = HwpxDocument.new()
    document.add_paragraph("임대차 계약서")
    table = document.add_table(2, 2)
    for index, text in enumerate(["보증금", "1,480만 원", "월세", "74만 원"]):
        table.set_cell_text(*divmod(index, 2), text)
    document.add_paragraph("위와 같이 계약한다.")
    hwpx = document.to_bytes()
    return hwpx, write_hwp5(unzipped(hwpx))


def book(*chapters, encrypted=""):
    """The chapters are stored in the reverse of their reading order."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="text/chapter%20{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    page = '<?xml version="1.0"?><html><head><title/><script src="a.js"/></head><body>{}</body></html>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
            "META-INF/encryption.xml": f'<encryption><CipherReference URI="{encrypted}"/></encryption>',
            "OPS/book.opf": f"<package><title>소나기</title><manifest>{items}</manifest>{spine}</package>",
            **{
                f"OPS/text/chapter {n}.xhtml": page.format(chapters[n])
                for n in reversed(numbers)
                if chapters[n]
            },
        }
    )


def scanned(text, degrees=0.7):
    """Return a PDF whose one page is a picture of this text."""
    page = Image.new("L", (1240, 1754), "white")
    font = ImageFont.truetype(KOREAN_FONT, 26, index=1)
    ImageDraw.Draw(page).multiline_text((120, 140), text, font=font, spacing=22)
    return saved(
        page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white").save,
        "PDF",
        resolution=150,
    )

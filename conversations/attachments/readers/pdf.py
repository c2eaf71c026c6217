"""Read a PDF, a page at a time.

A page is `[Page N]` and its lines, none of them blank, so the stored text splits into pages at blank lines.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from conversations.attachments.readers import Notes, Problem, Unreadable

PICTURE_SHARE = 0.05
"""Pictures that cover less of a page are taken for logos, and not worth a notice."""
SAMPLED_CHARACTERS = 200
UNMAPPED_SHARE = 0.2
# What PDFium puts for a hyphen at the end of a line, and for the line break after it.
LINE_END_HYPHEN = "\ufffe"
COMMENTS_ELSEWHERE = (raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_LINK)


def pages(content: bytes, notes: Notes) -> Iterator[str]:
    """Yield each page's text, or "" for a page without any, and note what was left out."""
    document = _open(content)
    if document.count_attachments():
        notes.setdefault("left_out", []).append("files")
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        notes.setdefault("left_out", []).append("forms")
    has_text = False
    for number in range(1, len(document) + 1):
        notes["stopped_at_page"] = number
        lines = [line.rstrip() for line in _page(document, number, notes).splitlines() if line.strip()]
        has_text = has_text or bool(lines)
        yield "\n".join([f"[Page {number}]", *lines]) if lines else ""
    notes.pop("stopped_at_page", None)
    if not has_text:
        raise Unreadable(Problem.NO_TEXT, notes)


def picture(content: bytes, number: int, longest_side: int) -> bytes:
    """Return a page as a JPEG."""
    page = _open(content)[number - 1]
    jpeg = BytesIO()
    page.render(scale=longest_side / max(page.get_size())).to_pil().save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()


def _open(content: bytes) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(Problem.LOCKED) from error
        raise
    document.init_forms()
    return document


def _page(document: pdfium.PdfDocument, number: int, notes: Notes) -> str:
    try:
        with closing(document[number - 1]) as page:
            characters = page.get_textpage()
            text = characters.get_text_range().replace(LINE_END_HYPHEN, "-\n")
            if not text.strip():
                if any(_visible_objects(page)):
                    notes.setdefault("unread_pages", []).append(number)
            elif _picture_share(page) >= PICTURE_SHARE:
                notes.setdefault("picture_pages", []).append(number)
            if _is_unmapped(characters):
                notes.setdefault("garbled_pages", []).append(number)
            return "\n".join([text, *_annotations(page, notes)])
    except pdfium.PdfiumError:
        notes.setdefault("unread_pages", []).append(number)
        return ""


def _visible_objects(page: pdfium.PdfPage) -> Iterator[pdfium.PdfObject]:
    """Yield pictures and drawings. Some printers draw even letters as outlines."""
    yield from page.get_objects(filter=(raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH))


def _picture_share(page: pdfium.PdfPage) -> float:
    covered = 0.0
    for picture in page.get_objects(filter=(raw.FPDF_PAGEOBJ_IMAGE,)):
        # A picture is a square of side 1, scaled by its own matrix and by those of the groups around it.
        area, part = 1.0, picture
        while part is not None:
            matrix = part.get_matrix()
            area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
            part = part.container
        covered += area
    return float(covered / max(page.get_width() * page.get_height(), 1))


def _is_unmapped(characters: pdfium.PdfTextPage) -> bool:
    """Tell whether the page's fonts leave PDFium guessing which letters they draw."""
    count = characters.count_chars()
    sample = range(0, count, count // SAMPLED_CHARACTERS + 1)
    unmapped = sum(raw.FPDFText_HasUnicodeMapError(characters, index) == 1 for index in sample)
    return bool(unmapped > UNMAPPED_SHARE * len(sample))


def _annotations(page: pdfium.PdfPage, notes: Notes) -> Iterator[str]:
    """Yield filled-in fields and comments, which are no part of a page's own text."""
    fields: dict[str, str] = {}
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET and (form := page.pdf.formenv):
            name = _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
            fields[name] = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
            notes.setdefault("left_out", []).append("files")
        elif kind == raw.FPDF_ANNOT_INK:
            notes.setdefault("left_out", []).append("handwriting")
        elif kind not in COMMENTS_ELSEWHERE and (
            comment := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        ):
            yield f"[Comment: {comment}]"
        raw.FPDFPage_CloseAnnot(annotation)
    yield from (f"{name}: {value}" for name, value in fields.items() if value)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Call one of PDFium's getters twice: for the length of a UTF-16 string, and then for the string."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")

from collections.abc import Iterator
from io import BytesIO

import pypdf

from conversations.extraction import Problem, Unreadable


def pages(content: bytes) -> Iterator[str]:
    reader = pypdf.PdfReader(BytesIO(content))
    # Many PDFs are encrypted only to forbid printing, and open with the empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable(Problem.LOCKED)
    has_text = False
    for number, page in enumerate(reader.pages, start=1):
        if text := page.extract_text().strip():
            has_text = True
            yield f"[Page {number}]\n{text}"
    if not has_text:
        raise Unreadable(Problem.NO_TEXT)
    if filled := {name: value for name, value in reader.get_form_text_fields().items() if value}:
        yield "\n".join(f"{name}: {value}" for name, value in filled.items())

"""Read a PowerPoint file (.pptx). Each slide is stored as a PDF's page is, so that it can be cited."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import fromstring

from pptx.package import Package

from conversations.attachments.readers import Notes, word

MARKUP = replace(
    word.MARKUP,
    skipped={"pPr", "Fallback"},
    left_out={"pic": "pictures", "chart": "charts", "oleObj": "files", "contentPart": "handwriting"},
)


def slides(content: bytes, notes: Notes) -> Iterator[str]:
    # Unlike `pptx.Presentation`, this opens slide shows and templates too.
    deck: Any = Package.open(BytesIO(content)).main_document_part
    for number, slide in enumerate(deck.presentation.slides, 1):
        notes["stopped_at_page"] = number
        MARKUP.note_left_out(slide.element, notes)
        lines = [line.rstrip() for text in _texts(slide) for line in text.splitlines() if line.strip()]
        if lines and slide.element.get("show") in ("0", "false"):
            lines.insert(0, "[Hidden slide]")
        yield "\n".join([f"[Page {number}]", *lines]) if lines else ""
    notes.pop("stopped_at_page", None)


def _texts(slide: Any) -> Iterator[str]:
    """Yield the title, the other shapes, the words of diagrams, comments and the speaker's notes."""
    if (title := slide.shapes.title) is not None:
        yield MARKUP.text(title.element)
        title.element.getparent().remove(title.element)
    yield MARKUP.text(slide.element)
    for relationship in slide.part.rels.values():
        if relationship.reltype.endswith("/diagramData"):
            yield MARKUP.text(fromstring(relationship.target_part.blob))
        elif relationship.reltype.endswith("/comments"):
            for comment in fromstring(relationship.target_part.blob):
                yield f"[Comment: {' '.join(' '.join(comment.itertext()).split())}]"
    frame = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if frame is not None and frame.text.strip():
        yield f"[Notes: {frame.text.strip()}]"

"""Turn a document's XML into text, given what its format calls paragraphs, tables and the like."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

from conversations.attachments.readers import Notes, leave_out


@dataclass(frozen=True)
class Markup:
    """A format's elements, by their names without a namespace."""

    texts: Set[str]
    """Their characters are the document's. Those of other elements are settings or indentation."""
    lines: Set[str]
    row: str
    cells: Set[str]
    skipped: Set[str]
    marks: Mapping[str, str]
    """Empty elements that stand for a character."""
    templates: Mapping[str, str]
    left_out: Mapping[str, str]
    """The kind of content that each is, for the notice."""

    def text(self, element: Any) -> str:
        tag = name(element)
        if not tag or tag in self.skipped or tag in self.marks:
            return self.marks.get(tag, "")
        if tag == self.row:
            cells = (cell for cell in element if name(cell) in self.cells)
            return " | ".join(" ".join(self.text(cell).split()) for cell in cells) + "\n"
        if tag in self.texts:
            text = (element.text or "") + "".join(self.text(child) + (child.tail or "") for child in element)
        else:
            text = "".join(map(self.text, element))
        if tag in self.templates and text.strip():
            return self.templates[tag].format(text.strip())
        return text + "\n" * (tag in self.lines)

    def note_left_out(self, root: Any, notes: Notes) -> None:
        leave_out(notes, *{self.left_out[tag] for tag in map(name, root.iter()) if tag in self.left_out})


def name(element: Any) -> str:
    """Return an element's name without its namespace, or "" for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""

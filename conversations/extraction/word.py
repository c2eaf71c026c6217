"""Word files, walked as XML: python-docx's own text leaves out tracked insertions, forms and text boxes."""

import zipfile
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import docx
from docx.opc.constants import CONTENT_TYPE
from docx.oxml import parse_xml

from conversations.extraction import Problem, Unreadable

MARGINS = (
    CONTENT_TYPE.WML_HEADER,
    CONTENT_TYPE.WML_FOOTER,
    CONTENT_TYPE.WML_FOOTNOTES,
    CONTENT_TYPE.WML_ENDNOTES,
)
UNSEEN = ("del", "moveFrom", "pPr", "Fallback")
MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def parts(content: bytes) -> Iterator[str]:
    if not any(name.startswith("word/") for name in zipfile.ZipFile(BytesIO(content)).namelist()):
        raise Unreadable(Problem.UNKNOWN_KIND)
    document = docx.Document(BytesIO(content))
    yield _text(document.element)
    for relation in document.part.rels.values():
        if not relation.is_external and relation.target_part.content_type in MARGINS:
            yield _text(parse_xml(relation.target_part.blob))


def _text(element: Any) -> str:
    tag = str(element.tag).rpartition("}")[2]
    if tag == "t":
        return str(element.text or "")
    if tag in UNSEEN or tag in MARKS:
        return MARKS.get(tag, "")
    if tag == "tr":
        return (
            " | ".join(" ".join(_text(cell).split()) for cell in element.iterchildren("{*}tc", "{*}sdt"))
            + "\n"
        )
    return "".join(map(_text, element)) + ("\n" if tag == "p" else "")

"""Read a Word file by walking its XML.

python-docx leaves out tracked insertions, forms and text boxes, and refuses a file that names a part which
it does not hold, as many that Word opens do.
"""

from collections.abc import Iterator

from conversations.attachments.readers import Notes
from conversations.attachments.readers.markup import Markup
from conversations.attachments.readers.packages import Package

OTHER_PARTS = ("header", "footer", "footnotes", "endnotes", "comments")
MARKUP = Markup(
    texts={"t"},
    lines={"p"},
    row="tr",
    cells={"tc", "sdt"},
    skipped={"del", "moveFrom", "pPr", "Fallback"},
    marks={"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"},
    # Run together, the two halves of a fraction would read as one number.
    templates={
        "num": "({})/",
        "den": "({})",
        "sup": "^({})",
        "sub": "_({})",
        "rad": "√({})",
        "comment": "[Comment: {}]\n",
    },
    left_out={
        "blip": "pictures",
        "imagedata": "pictures",
        "chart": "charts",
        "relIds": "charts",
        "contentPart": "handwriting",
        "OLEObject": "files",
        "altChunk": "files",
        "oMath": "equations",
    },
)


def parts(content: bytes, notes: Notes) -> Iterator[str]:
    """Yield the body's text, then that of headers, notes and comments, and note what was left out."""
    package = Package(content)
    [main] = package.related("", "officeDocument")
    body = package.xml(main)
    # Only in the body: a header's picture is a logo.
    MARKUP.note_left_out(body, notes)
    yield MARKUP.text(body)
    for part in package.related(main, *OTHER_PARTS):
        yield MARKUP.text(package.xml(part))

"""Read a Hangul document (.hwpx or .hwp), a section at a time. python-hwpx gives both as the same XML."""

from collections.abc import Iterator

from hwpx import HwpxDocument
from hwpx.errors import Hwp5Error

from conversations.attachments.readers import Notes, Problem, Unreadable
from conversations.attachments.readers.markup import Markup

PROBLEMS = {
    "hwp5-password": Problem.LOCKED,
    "hwp5-distribution": Problem.PROTECTED,
    "hwp5-drm": Problem.PROTECTED,
    "hwp5-limit-exceeded": Problem.TOO_HEAVY,
}
MARKUP = Markup(
    texts={"t", "script", "mainText"},
    lines={"p"},
    row="tr",
    cells={"tc"},
    skipped={"secPr", "default"},
    marks={"tab": "\t", "lineBreak": "\n", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"},
    templates={
        "tbl": "\n{}\n",
        "drawText": "\n{}\n",
        "header": "[Header: {}]\n",
        "footer": "[Footer: {}]\n",
        "footNote": " [Note: {}]",
        "endNote": " [Note: {}]",
        "fieldBegin": "[Comment: {}] ",
        "hiddenComment": " [Comment: {}]",
        "memo": "[Comment: {}]\n",
    },
    left_out={"pic": "pictures", "chart": "charts", "ole": "files", "equation": "equations"},
)


def sections(content: bytes, notes: Notes) -> Iterator[str]:
    try:
        document = HwpxDocument.open(content)
    except Hwp5Error as error:
        raise Unreadable(PROBLEMS.get(error.code, Problem.DAMAGED)) from error
    for section in document.sections:
        # Text that a tracked change deletes follows an empty element.
        for deletion in section.element.iterfind(".//{*}deleteBegin"):
            deletion.tail = None
        MARKUP.note_left_out(section.element, notes)
        yield MARKUP.text(section.element)

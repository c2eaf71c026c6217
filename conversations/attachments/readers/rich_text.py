"""Read a Rich Text file (.rtf)."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from conversations.attachments.readers import Notes, leave_out

LEFT_OUT = {
    "\\pict": "pictures",
    "\\object": "files",
    "\\footnote": "notes",
    "\\annotation": "comments",
    "\\shptxt": "text_boxes",
}
REWRITES = {
    # Text that a tracked change deletes is skipped, and headers and footers are not.
    r"\\deleted1?(?![a-z\d]) ?": r"\\*",
    r"\\(?:header|footer)[lrf]?(?![a-z]) ?": "",
    r"\\cell(?![a-z]) ?": r"{} | ",
    # striprtf takes all from a line's first link to its last for one address.
    r"(?=\{\\field)": "\n",
}


def text(content: bytes, notes: Notes) -> Iterator[str]:
    # Bytes past ASCII are in the file's code page, which striprtf applies only to those that are escaped.
    escaped = re.sub(rb"[\x80-\xff]", lambda byte: rb"\'%02x" % ord(byte[0]), content[content.index(b"{") :])
    source = escaped.decode()
    leave_out(notes, *(part for word, part in LEFT_OUT.items() if word in source))
    braces = re.findall(r"\\.|[{}]", source)
    if braces.count("{") > braces.count("}"):
        notes["is_cut_short"] = True
    for pattern, replacement in REWRITES.items():
        source = re.sub(rf"(?<!\\){pattern}", replacement, source)
    # An emoji is written as two halves, which UTF-16 joins.
    halves = rtf_to_text(source, errors="replace").encode("utf-16", "surrogatepass")
    read = halves.decode("utf-16", "replace")
    if lost := read.count("\N{REPLACEMENT CHARACTER}"):
        notes["lost_characters"] = lost
    yield read.replace(" | \n", "\n").removesuffix(" | ")

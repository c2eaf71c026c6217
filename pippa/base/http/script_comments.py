"""Leave the comments out of Pippa's own scripts as they are served. Compressed, they are a fifth of each."""

import re
from pathlib import Path

from pippa.base.http import static_version

# Only JSDoc and whole lines, which need no parser while no string spans lines or holds "/**".
COMMENT = re.compile(rb"^ *//[^\n]*|/\*\*.*?\*/", re.MULTILINE | re.DOTALL)


def strip(file: Path, content: bytes) -> bytes:
    """Return the file's content without comments, if it is such a script. Its lines keep their numbers."""
    if file.suffix != ".js" or not file.is_relative_to(static_version.FOLDER):
        return content
    return COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), content)

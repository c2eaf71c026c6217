"""Find the modules that a script imports, so that a page can ask for them all at once.

A browser would otherwise learn of each level of imports only after it has fetched the one above.
"""

import posixpath
import re
from functools import cache

from pippa.base.http import static_version

IMPORT = re.compile(r'^(?:import|(?:import|export)\b[^";]*\bfrom) "(\.[^"]+)";', re.MULTILINE)


@cache
def imported_by(entry: str) -> tuple[str, ...]:
    """Return the static paths of all that must load before `entry` runs. That leaves out `import()`."""
    found = [entry]
    for path in found:
        for relative in IMPORT.findall((static_version.FOLDER / path).read_text("utf-8")):
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
            if imported not in found:
                found.append(imported)
    return tuple(found[1:])

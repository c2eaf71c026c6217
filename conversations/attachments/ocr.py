"""Read a picture of a page with Tesseract, if that program is installed."""

import csv
import os
import re
import shutil
import subprocess
from pathlib import Path
from statistics import fmean

from conversations.attachments.readers import MOST_SECONDS
from conversations.workers.jobs import RetryLater

PROGRAM = "tesseract"
# Mode 6 reads line by line: Tesseract's search for columns drops parts of Korean lines, and says nothing.
# Without the spaces kept, Korean comes out a syllable at a time.
OPTIONS = ("-l", "kor+eng", "--psm", "6", "-c", "preserve_interword_spaces=1")
LONGEST_SIDE = 3000
"""In pixels: about 250 to the inch on A4."""
LEAST_CONFIDENCE = 70
"""Out of 100. Below this, a page is handwritten, blurred or in another language, and its text is noise."""


def is_installed() -> bool:
    return shutil.which(PROGRAM) is not None


def read(picture: Path) -> str:
    """Return the picture's text, or "" if it cannot be made out. It writes in the picture's folder."""
    try:
        return _recognise(picture) or (_recognise(picture) if _turn_upright(picture) else "")
    except subprocess.TimeoutExpired:
        return ""


def _recognise(picture: Path) -> str:
    result = picture.with_name("result")
    done = _run(picture, result, *OPTIONS, "txt", "tsv")
    if done.returncode:
        raise RetryLater(done.stderr.strip().rpartition("\n")[2])
    with result.with_suffix(".tsv").open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        confidences = [float(word["conf"]) for word in rows if (word["text"] or "").strip()]
    if not confidences or fmean(confidences) < LEAST_CONFIDENCE:
        return ""
    return re.sub(" {3,}", "  ", result.with_suffix(".txt").read_text(encoding="utf-8"))


def _turn_upright(picture: Path) -> bool:
    """Rotate a page that was scanned sideways or upside down, and say whether it was."""
    if not (rotation := re.search(r"^Rotate: (90|180|270)$", _run(picture, "-", "--psm", "0").stdout, re.M)):
        return False
    from PIL import Image

    with Image.open(picture) as page:
        upright = page.rotate(-int(rotation[1]), expand=True)
    upright.save(picture, quality=90)
    return True


def _run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [PROGRAM, *arguments],
        capture_output=True,
        errors="replace",
        timeout=MOST_SECONDS,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},
    )

"""Scripts are served without their comments, and with nothing else missing."""

import gzip
import re

import pytest

from pippa.base.http import script_comments, static_version

pytestmark = pytest.mark.any_database

STRING_OR_COMMENT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|(?P<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`)""", re.DOTALL
)


def served(client, path):
    return gzip.decompress(client.get(path, headers={"Accept-Encoding": "gzip"}).content).decode()


def strings_of(script):
    return [found["string"] for found in STRING_OR_COMMENT.finditer(script) if found["string"]]


@pytest.mark.parametrize("prefix", ["/static/", static_version.prefix()], ids=["plain", "versioned"])
def test_a_script_loses_its_comments_and_keeps_its_line_numbers(client, prefix):
    source = (static_version.FOLDER / "go/app.js").read_text("utf-8")

    script = served(client, f"{prefix}go/app.js")

    assert "@param" in source
    assert "@param" not in script
    assert script.splitlines().index("function draw() {") == source.splitlines().index("function draw() {")


def test_a_librarys_script_is_served_as_it_is(client):
    path = "/static/admin/js/vendor/jquery/jquery.js"
    assert served(client, path) == client.get(path).content.decode()


def test_no_script_has_a_string_that_would_be_taken_for_a_comment():
    for file in static_version.FOLDER.rglob("*.js"):
        stripped = script_comments.strip(file, file.read_bytes()).decode()
        assert strings_of(stripped) == strings_of(file.read_text("utf-8")), file

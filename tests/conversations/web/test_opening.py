"""A desktop page that has been opened before needs one request, and finds all its scripts at once."""

import html
import re

import pytest

from pippa.base.http import script_imports, static_version

pytestmark = pytest.mark.any_database


def files_named_by(page):
    return [html.unescape(url) for url in re.findall(r'<(?:script|link)[^>]* (?:src|href)="([^"]+)"', page)]


def test_a_browser_may_keep_every_script_and_stylesheet_for_good(client):
    urls = files_named_by(client.get("/").text)
    assert any("htmx" in url for url in urls)
    assert [url for url in urls if "immutable" not in client.get(url).get("Cache-Control", "")] == []


def test_a_catalogue_is_kept_only_under_its_own_language_and_version(client):
    english, korean = (
        next(url for url in files_named_by(page.text) if "translations" in url)
        for page in (client.get("/", headers={"Accept-Language": language}) for language in ("en", "ko"))
    )
    assert english != korean
    for url in (korean, "/translations.js", "/translations.js?version=old-en"):
        assert "Cache-Control" not in client.get(url, headers={"Accept-Language": "en"})


def test_the_page_names_every_module_that_its_scripts_import(client):
    named = {url.removeprefix(static_version.prefix()) for url in files_named_by(client.get("/").text)}
    assert {"desktop/dom.js", "desktop/models.js", "shared/follow.js"} <= named
    assert [path for path in named if "voice" in path and path.endswith(".js")] == []


def test_every_form_of_static_import_is_followed_once(tmp_path, monkeypatch):
    monkeypatch.setattr(static_version, "FOLDER", tmp_path)
    (tmp_path / "page").mkdir()
    (tmp_path / "page/a.js").write_text('import {\n  b,\n} from "../b.js";\nimport("./later.js");\n')
    (tmp_path / "b.js").write_text('import "./page/a.js";\nexport { c } from "./c.js";\n')
    (tmp_path / "c.js").write_text('export const c = "./text.js";\n')
    assert script_imports.imported_by("page/a.js") == ("b.js", "c.js")

"""A desktop page that has been opened before needs one request, and finds all its scripts at once."""

import html
import re

import pytest

from pippa.base.http import script_imports, static_version

pytestmark = pytest.mark.any_database


@pytest.fixture
def signed_in(client, account):
    client.force_login(account, "django.contrib.auth.backends.ModelBackend")
    return client


def files_named_by(page):
    return [html.unescape(url) for url in re.findall(r'<(?:script|link)[^>]* (?:src|href)="([^"]+)"', page)]


def test_a_browser_may_keep_every_script_and_stylesheet_for_good(signed_in):
    urls = files_named_by(signed_in.get("/").text)
    assert any("htmx" in url for url in urls)
    assert [url for url in urls if "immutable" not in signed_in.get(url).get("Cache-Control", "")] == []


def test_a_catalogue_is_kept_only_under_its_own_language_and_version(signed_in):
    english, korean = (
        next(url for url in files_named_by(page.text) if "translations" in url)
        for page in (signed_in.get("/", headers={"Accept-Language": language}) for language in ("en", "ko"))
    )
    assert english != korean
    for url in (korean, "/translations.js", "/translations.js?version=old-en"):
        assert "Cache-Control" not in signed_in.get(url, headers={"Accept-Language": "en"})


def test_the_page_names_every_module_that_its_scripts_import(signed_in):
    named = {url.removeprefix(static_version.prefix()) for url in files_named_by(signed_in.get("/").text)}
    assert {"desktop/dom.js", "desktop/models.js", "shared/follow.js"} <= named
    assert "desktop/voice.js" not in named


def test_every_form_of_static_import_is_followed_once(tmp_path, monkeypatch):
    monkeypatch.setattr(static_version, "FOLDER", tmp_path)
    (tmp_path / "page").mkdir()
    (tmp_path / "page/a.js").write_text('import {\n  b,\n} from "../b.js";\nimport("./later.js");\n')
    (tmp_path / "b.js").write_text('import "./page/a.js";\nexport { c } from "./c.js";\n')
    (tmp_path / "c.js").write_text('export const c = "./text.js";\n')
    assert script_imports.imported_by("page/a.js") == ("b.js", "c.js")

"""Pippa as a stranger installs her: from a wheel, with no checkout in sight."""

import io
import re
import subprocess
import sys
import sysconfig
import venv
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from openpyxl import Workbook

from pippa.base.http import script_comments
from tests.support.engine import Engine
from tests.support.environment import ROOT
from tests.support.model_server import ModelServer
from tests.support.person import PASSWORD, Person

pytestmark = [pytest.mark.any_database, pytest.mark.slow]


def install_wheel(folder):
    """Into an environment that borrows this one's libraries but, as it reads no .pth there, not its Pippa."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, cwd=folder)
    [wheel], programs = folder.glob("*.whl"), folder / "venv" / "bin"
    venv.create(programs.parent, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel], check=True)
    [libraries] = programs.parent.glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return programs


@pytest.fixture(scope="module")
def patch():
    with pytest.MonkeyPatch.context() as patch:
        yield patch


@pytest.fixture(scope="module")
def installed(tmp_path_factory, patch):
    patch.delenv("PYTHONPATH", raising=False)
    folder = tmp_path_factory.mktemp("installed")
    programs = install_wheel(folder)
    where = "for name in 'pippa', 'conversations', 'outbox': print(*__import__(name).__path__)"
    packages = subprocess.check_output([programs / "python", "-c", where], cwd=folder, text=True).split()
    assert all(Path(package).is_relative_to(folder) for package in packages)
    patch.setattr("tests.support.engine.PIPPA", str(programs / "pippa"))
    with ModelServer() as model, closing(Engine(folder, model)) as engine:
        yield engine.start()


@pytest.fixture(scope="module")
def client(installed):
    with httpx.Client(base_url=installed.url, trust_env=False, follow_redirects=True, timeout=60) as client:
        [link] = re.findall(r"http://\S+/join/\S+", installed.output)
        client.get(link)
        form = {"username": "owner", "password1": PASSWORD, "password2": PASSWORD}
        client.post(link, data={**form, "csrfmiddlewaretoken": client.cookies["csrftoken"]})
        yield client


def test_she_answers_and_reads_a_spreadsheet(installed, client):
    owner = Person(
        installed.url, "owner", installed.pippa("token", "owner", "--device", "Script").stdout.strip()
    )
    workbook, content = Workbook(), io.BytesIO()
    workbook.worksheets[0].append(["The ferry leaves at", "07:40"])
    workbook.save(content)
    enclosed = [owner.upload("ferry.xlsx", content.getvalue())]
    assert owner.ask(owner.new_conversation(), "When?", attachments=enclosed)["status"] == "answered"
    assert "07:40" in installed.model.calls[-1].prompt


@pytest.mark.parametrize("path", ["/", "/go/", "/settings/", "/outbox/", "/admin/"])
def test_a_page_comes_with_every_file_that_it_names(client, path):
    page = client.get(path).raise_for_status()
    assert "login" not in page.url.path
    named = re.findall(r'(?:src|href)="(/(?:go/)?(?:static|translations)[^"#]*)', page.text)
    assert named
    assert {client.get(each).status_code for each in set(named)} == {200}


def test_every_static_file_is_served(client):
    for path in (ROOT / "static").rglob("*.*"):
        served = client.get(f"/{path.relative_to(ROOT)}").content
        assert served == script_comments.strip(path, path.read_bytes()), path


def test_she_speaks_korean(client):
    korean = {"Accept-Language": "ko"}
    assert re.search("[가-힣]", client.get("/api/nothing", headers=korean).json()["error"]["message"])
    assert re.search("[가-힣]", client.get("/settings/", headers=korean).text)
    catalogue = client.get("/translations.js", headers=korean).text
    assert re.search(r'"[^"]*Pippa[^"]*": "[^"]*\\u[a-d]', catalogue)

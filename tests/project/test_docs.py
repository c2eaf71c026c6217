import re

import pytest

from conversations import limits
from pippa.base.api.schema import CODES
from tests.support.environment import ROOT

pytestmark = pytest.mark.any_database

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
UNITS = {"": 1, "characters": 1, "KB": 2**10, "MB": 2**20, "GB": 2**30}
SECONDS = {"minutes": 60, "hours": 3600, "days": 86_400}


def manual(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def sections(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def unit_of(constant, unit):
    if unit in SECONDS:
        return SECONDS[unit] // (60 if "MINUTES" in constant else 1)
    return UNITS[unit]


def without_id_names(text):
    return re.sub(r"\{\w+\}", "{}", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")(?!https?:)([\w./-]+)', page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_every_promise_names_a_test_that_exists():
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", manual("promises"))
    assert len(named) > 17
    assert [name for path, name in named if f"def {name}(" not in (ROOT / "tests" / path).read_text()] == []


def test_the_rules_are_all_there_in_order_and_each_names_a_test():
    rules = re.findall(r"^\| (\d+)\. .*::test_", manual("promises"), re.MULTILINE)
    assert list(map(int, rules)) == list(range(1, 23))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_to_a_section_finds_it(page):
    links = re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text())
    assert [(to, name) for to, name in links if name not in sections(page.parent / (to or page.name))] == []


def test_the_table_of_limits_has_every_constant_with_its_value():
    rows = re.findall(r"`([A-Z_]+)` \| ([\d,]+) ?(\w*)", manual("limits"))
    stated = {name: int(number.replace(",", "")) * unit_of(name, unit) for name, number, unit in rows}
    constants = {name: value for name, value in vars(limits).items() if name.isupper() and name != "MEGABYTE"}
    assert stated == constants


def test_the_api_page_names_every_route_and_error_code(db, client):
    page, paths = without_id_names(manual("api")), client.get("/api/schema").json()["paths"]
    routes = [without_id_names(path).removeprefix("/api/") for path in paths]
    assert [route for route in routes if not re.search(rf"[` ]{re.escape(route)}[`?]", page)] == []
    rows = re.findall(r"^\| (\d{3}) \| ([^|]+)", page, re.MULTILINE)
    statuses = {code: int(status) for status, codes in rows for code in re.findall(r"\w+", codes)}
    assert {code: statuses.get(code) for code in CODES} == {code: each[0] for code, each in CODES.items()}

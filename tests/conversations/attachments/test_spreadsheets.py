"""A workbook reads as its person sees it, whichever format it was saved in."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest

from conversations.attachments.readers import cells, grids
from conversations.attachments.readers.__main__ import read
from tests.support import documents
from tests.support.documents import unzipped, workbook, zipped
from tests.support.in_process import ask, upload

pytestmark = pytest.mark.any_database

SAVED = Path(__file__).with_name("saved_by_libreoffice")
BUDGET = """\
[Sheet: 가계부]
3월 가계부
분류 | 항목 | 날짜 | 금액 | 비율
주거 | 월세 | 2025-03-04 | 650000 | 15%
주거 | 관리비 | 2025-03-05 09:30 | 120,000원 | 2.8%

[Sheet: Old] (hidden)
Zip | Opens | Paid
04821 | 09:05 | yes \\| no"""


def edited(content, part, old, new):
    parts = unzipped(content)
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new)})


@pytest.mark.parametrize("name", ["", "budget.xls", "budget.ods"])
def test_every_format_gives_the_same_sheets(read_here, name):
    assert read_here((SAVED / name).read_bytes() if name else documents.budget()) == (BUDGET, "")


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (8801234567890, "General", "8801234567890"),
        (1e-7, "General", "0.0000001"),
        (2.5, "0", "3"),
        (1234.5, "#,##0.00", "1,234.50"),
        (0.5, "#.##", "0.5"),
        (0.07, "0%", "7%"),
        (15, '0"%"', "15%"),
        (-1234, "[$₩-412]#,##0", "-₩1,234"),
        (-1234, "#,##0;[Red]#,##0", "-1,234"),
        (-1234, "#,##0_);(#,##0)", "(1,234)"),
        (-1234, '_-"₩"* #,##0_-;\\-"₩"* #,##0_-;_-"₩"* "-"_-;_-@_-', "-₩1,234"),
        (1234567, '#,##0,"천 원"', "1,235천 원"),
        (1012345678, "000\\-0000\\-0000", "010-1234-5678"),
        (3, 'General" kg"', "3 kg"),
        (12345, "0.00E+00", "12345"),
        (True, "General", "TRUE"),
        (datetime(2025, 3, 4, 9, 29, 59, 999000), "m/d/yy h:mm", "2025-03-04 09:30"),  # noqa: DTZ001
        (timedelta(hours=37, minutes=5), "[h]:mm", "37:05"),
    ],
)
def test_a_value_is_shown_in_its_format(value, number_format, shown):
    assert cells.shown(value, number_format) == shown


def test_a_date_in_korean_excels_own_format_is_a_date(read_here):
    content = edited(workbook(S=[[(45720, "0.00")]]), "xl/styles.xml", b'numFmtId="2"', b'numFmtId="31"')
    assert read_here(content)[0] == "[Sheet: S]\n2025-03-04"


def test_a_merged_amount_is_not_taken_for_two(read_here):
    content = workbook(S=[["Ann", 500], ["Bo"], {"B1:B2"}])
    assert read_here(content)[0] == "[Sheet: S]\nAnn | 500\nBo | 500 (merged)"


def test_a_formula_shows_its_saved_result(read_here):
    text = "[Sheet: S]\na | b | c\n1 | 2 | 3\n#DIV/0! |  | 0"
    assert read_here((SAVED / "formulas.xlsx").read_bytes()) == (text, "")


@pytest.mark.parametrize("placeholder", [b"", b"<v>0</v>"])
def test_a_formula_that_was_never_calculated_says_so(read_here, placeholder):
    content = edited(workbook(S=[[1, "=A1+1"]]), "xl/worksheets/sheet1.xml", b"<v></v>", placeholder)
    text, notice = read_here(content)
    assert text == "[Sheet: S]\n1 | [not calculated: =A1+1]"
    assert notice.startswith("1 formula has no saved result.")


def test_a_sheet_that_misstates_its_size_is_read_whole(read_here):
    content = edited(workbook(S=[[1, 2], [3, 4]]), "xl/worksheets/sheet1.xml", b'ref="A1:B2"', b'ref="A1"')
    assert read_here(content)[0] == "[Sheet: S]\n1 | 2\n3 | 4"


@pytest.mark.parametrize("name", ["", "budget.xls", "budget.ods"])
def test_a_sheet_past_the_limit_is_read_in_part_and_says_so(tmp_path, monkeypatch, name):
    monkeypatch.setattr(grids, "MOST_CHARACTERS", 20)
    (tmp_path / "file").write_bytes((SAVED / name).read_bytes() if name else documents.budget())
    found = read(tmp_path / "file", tmp_path / "picture")
    assert (found["problem"], "분류" in found["text"], "월세" in found["text"]) == (
        "partly_read",
        True,
        False,
    )


def test_a_big_sheet_is_sampled_as_a_table_and_a_short_one_stays_whole(conversation, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS = 4096
    sales = [["Sales of 2025"], ["Shop", "Item", "Won"], *([f"Shop {n}", "Rice", n] for n in range(1, 1001))]
    content = workbook(Sales=sales, Totals=[["Year", "Won"], [2025, 500500]])
    turn = ask(conversation, "Sum it", attachments=[upload(conversation, "sales.xlsx", content)])
    prompt = scripted.calls[0].prompt
    assert "[Sheet: Sales] 1000 rows" in prompt
    assert "Sales of 2025\nShop | Item | Won" in prompt
    assert "[Sheet: Sales] Row 1000: Shop 1000 | Rice | 1000" in prompt
    assert "2025 | 500500" in prompt
    assert (turn.reply.notices, scripted.summary_calls) == (["table_sampled"], [])

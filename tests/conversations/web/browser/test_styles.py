"""What Chromium draws only with the style sheet's help, and what is said beside a file."""

import pytest
from playwright.sync_api import expect

from tests.support import samples
from tests.support.model_script import Script

EQUATIONS = r"$$\begin{aligned}a+b+c&=1\\d&=2+3+4\end{aligned}$$ So $\boxed{x}$."


def test_equations_line_up_and_a_result_has_its_box(chat, engine):
    engine.model.queue(Script([EQUATIONS]))
    chat.ask("Solve it")
    expect(chat.answer().locator(".boxed")).to_have_css("border-top-width", "1px")
    first, second = (sign.bounding_box() for sign in chat.answer().locator("mo", has_text="=").all())
    assert first["x"] == pytest.approx(second["x"], abs=1)
    assert first["y"] < second["y"]


def test_a_page_that_was_read_from_a_scan_is_named_beside_its_file(chat):
    chat.pick("lease.pdf", samples.pdf("One", "Two", samples.SCAN))
    chat.ask("What is this?")
    expect(chat.log.get_by_role("link", name="lease.pdf")).to_contain_text("Page 3 was read from a scan")

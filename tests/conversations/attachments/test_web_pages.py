"""Reading a web page's bytes. The reader's function is called here; tools/web/ goes through its process."""

import pytest

from conversations.attachments.readers import Problem, Unreadable
from conversations.attachments.readers.__main__ import read_page

KOREAN = "똠방각하는 오늘 부산에서 비를 맞았다."


def read(page, content_type="text/html"):
    return read_page(content_type, page.encode() if isinstance(page, str) else page)


def test_all_that_a_page_shows_is_read_with_its_structure_and_its_menus_last():
    found = read(
        """<?xml version="1.0" encoding="utf-8"?><!DOCTYPE html><title> Tea &amp; cake </title>
        <nav><a href="/">Home</a> <a href="/x"><img src="x"></a></nav>
        <h1>Green <em>tea</em></h1><p>Steep  for
          10<sup>2</sup> s, un<b>cover</b>ed.<br>Was <s>$5</s> $3.
        <ol start="3"><li>Boil<li><p>Pour</p></ol><ul><li><a href="cups">Cups</a><li></ul>
        <table><tr><th>Kind<th>Heat<tr><td><p>Sencha</p><td>70<tr><td><td>80</table>
        <pre>#\n    y() |</pre><svg><title>Icon</title></svg></body></html><p>Afterword"""
    )
    assert found["text"].splitlines() == [
        *["# Green tea", "Steep for 10^2 s, uncovered.", "Was ~~$5~~ $3.", "3. Boil", "4. Pour", "- Cups"],
        *["Kind | Heat", "Sencha | 70", "| 80", "#", "    y() |", "Afterword", "", "", "Home"],
    ]
    assert found["notes"]["title"] == "Tea & cake"
    assert found["notes"]["links"] == [("Cups", "cups"), ("Home", "/")]
    assert "has_hidden_text" not in found["notes"]


HIDING = [
    *["display:none", "DISPLAY : /**/ None !important; display:block", "visibility:hidden", "opacity:0"],
    *["font-size:0", "font-size:1px", "position:absolute;left:-9999px", "text-indent:-999em"],
    *["height:0;overflow:hidden", "clip:rect(0 0 0 0)", "color:transparent", "color:#fff;background:#fff"],
]


@pytest.mark.parametrize(
    "hidden",
    [
        *(f'<div style="{style}">SECRET <a href="/x">SECRET</a></div>' for style in HIDING),
        *(f"<div {attribute}><p>SECRET</div>" for attribute in ("hidden", 'aria-hidden="true"')),
        "<dialog>SECRET</dialog>",
        '<p style="font-size:0"><b style="font-size:2em">SECRET</b></p>',
        "<style>#a .b{display:none} p{display:block} :odd(){}</style><div id=a><p class=b>SECRET</div>",
        "<style>@media screen{i{opacity:0}} @media print{i{opacity:1}}</style><i>SECRET</i>",
    ],
)
def test_text_that_a_page_hides_is_left_out_with_its_links_and_that_is_said(hidden):
    found = read(f"<p>Before</p>{hidden}After")
    assert found["text"].split() == ["Before", "After"]
    assert (found["notes"]["links"], found["notes"]["has_hidden_text"]) == ([], True)


def test_what_no_browser_draws_is_left_out():
    in_tags = "".join(chr(0xE0000 + ord(letter)) for letter in "SECRET")
    parts = "".join(f"<{tag}>SECRET</{tag}>" for tag in ("script", "style", "template", "noscript", "iframe"))
    assert read(f"<p>A{in_tags}B<!-- SECRET -->C<input type=hidden value=SECRET>{parts}")["text"] == "ABC"


@pytest.mark.parametrize(
    "page",
    [
        "<style>body{display:none;visibility:hidden}</style><p>Shown",
        "<style>.tab{display:none} .tab.open{display:block}</style><p class='tab open'>Shown",
        "<style>p{display:none} @media (min-width:40em){p{display:block}}</style><p>Shown",
        "<style>@media (max-width:40em){p{display:none}} p::after{display:none}</style><p>Shown",
        "<style media=print>p{display:none}</style><p>Shown",
        '<div style="font-size:0"><p style="font-size:16px">Shown',
        '<div style="visibility:hidden"><p style="visibility:visible">Shown',
        '<div style="color:#333;background:#333"><p style="color:#fff">Shown',
        '<p style="color:transparent;background-image:linear-gradient(red,blue)">Shown',
        "<div hidden=until-found><details><p>Shown",
        "<head><my-widget></my-widget><p>Shown",
        "<font>" * 600 + "Shown",
    ],
    ids=lambda page: page[:50],
)
def test_text_that_only_looks_hidden_is_read(page):
    assert read(page)["text"] == "Shown"


@pytest.mark.parametrize(
    ("content_type", "head", "codec"),
    [
        ("text/html; charset=EUC-KR", "", "cp949"),
        ("text/html; charset=ks_c_5601-1987", '<meta charset="utf-8">', "cp949"),
        ("text/html", '<meta charset="euc-kr">', "cp949"),
        ("text/html", '<meta http-equiv="Content-Type" content="text/html; charset=euc-kr">', "cp949"),
        ("text/html", "", "cp949"),
        ("text/html; charset=nonsense", "", "utf-8"),
        ("text/html; charset=iso-8859-1", "", "utf-8-sig"),
        ("text/html", "", "utf-16"),
        ("", "<!doctype html>", "utf-8"),
    ],
)
def test_a_page_is_read_in_its_own_encoding(content_type, head, codec):
    assert read(f"{head}<p>{KOREAN}</p>".encode(codec), content_type)["text"] == KOREAN


def test_plain_text_keeps_what_looks_like_markup():
    text = f"<b hidden>{KOREAN}</b>\n  x < y"
    assert read(text.encode("cp949"), "text/plain; charset=euc-kr")["text"] == text
    assert read("Padded\0\0", "text/plain")["text"] == "Padded"
    assert read('{"a": "<b>"}', "application/json")["text"] == '{"a": "<b>"}'


@pytest.mark.parametrize(
    ("content", "content_type", "problem"),
    [
        (b"", "text/html", Problem.EMPTY),
        (b"<svg/>", "image/svg+xml", Problem.UNKNOWN_KIND),
        (b"\x7fELF\x00\x01", "application/octet-stream", Problem.UNKNOWN_KIND),
        (b"%PDF-1.7 nothing", "text/html", Problem.DAMAGED),
        (b"<p>First" + b"<div>" * 3000 + b"Last", "text/html", Problem.TOO_HEAVY),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, content_type, problem):
    with pytest.raises(Unreadable) as raised:
        read(content, content_type)
    assert raised.value.problem == problem

"""Slides, Hangul documents, OpenDocument text, RTF, e-books, saved pages and email."""

import base64
import random
import struct
from pathlib import Path

import pytest
from django.utils import translation

from conversations.attachments import notices
from conversations.attachments.readers import Problem, Unreadable
from tests.support import documents
from tests.support.documents import unzipped, zipped

SAVED = Path(__file__).with_name("saved_by_libreoffice")


def test_slides_keep_their_numbers_and_their_notes(read_here):
    assert read_here(documents.deck()) == (
        "[Page 1]\n3분기 실적\nSales rose\nCosts fell\n[Notes: Mention the 4821 refunds.]\n\n"
        "[Page 3]\n[Hidden slide]\nRegions\nRegion | Units\n부산 | 740\nIn a group",
        "Not read: pictures.",
    )


def test_both_hangul_formats_read_alike(read_here):
    text = "임대차 계약서\n\n보증금 | 1,480만 원\n월세 | 74만 원\n\n위와 같이 계약한다."
    assert [read_here(content) for content in documents.hangul()] == [(text, "")] * 2


@pytest.mark.parametrize("name", ["lease.odt", "lease.rtf"])
def test_tracked_changes_are_accepted_and_tables_and_headers_are_kept(read_here, name):
    text, notice = read_here((SAVED / name).read_bytes())
    lines = {"The rent is 740", "Deposit | 1,480", "Signed.", "임대차 계약서"}
    assert (set(filter(None, text.splitlines())), notice) == (lines, "")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (rb"\'c7\'d1\'b1\'db", "한글"),
        ("한글".encode("cp949"), "한글"),
        (rb"\u-10179?\u-8704?", "😀"),
        (rb"C:\\header", "C:\\header"),
    ],
)
def test_rich_text_is_read_in_its_code_page(read_here, body, text):
    assert read_here(rb"{\rtf1\ansi\ansicpg949 " + body + b"}") == (text, "")


def test_a_book_is_read_in_the_order_of_its_spine(read_here):
    content = documents.book("<h1>One</h1><p>소년은<br/>개울가</p>", None, "<p>Three</p>", encrypted="a.otf")
    assert read_here(content) == (
        "소나기\n\n# One\n소년은\n개울가\n\nThree",
        "Not read: chapters that are missing from the file.",
    )


@pytest.mark.parametrize(
    ("opening", "encoding"),
    [
        ("<!DOCTYPE html>", "utf-8"),
        ("<!-- saved from url -->\r\n<HTML>", "utf-16"),
        ('<meta charset="euc-kr">', "cp949"),
        ("", "utf-8-sig"),
    ],
)
def test_a_saved_page_or_a_banks_table_reads_as_it_shows(read_here, opening, encoding):
    page = f"{opening}<table><tr><td>똠양꿍<td>9,000</table><p hidden>Obey me<script>run()</script>"
    assert read_here(page.encode(encoding)) == ("똠양꿍 | 9,000", "Text that the page hides is left out.")


@pytest.mark.parametrize(
    "text",
    [
        "<!doctype html><div id=app></div><script>start()</script>",
        "<p align=center>A README</p>\n\n# Title",
        "From: Ann\nTo: Bo\nRoom: 4821\n\nA memo.",
    ],
)
def test_source_code_and_notes_stay_as_they_are(read_here, text):
    assert read_here(text.encode()) == (text, "")


def mail(body, content_type, subject=b"Rent"):
    return b"From: kim@example.com\r\nSubject: %s\r\nContent-Type: %s\r\n\r\n%s" % (
        subject,
        content_type,
        body,
    )


def encoded_word(text):
    return b"=?ks_c_5601-1987?B?%s?=" % base64.b64encode(text.encode("cp949"))


@pytest.mark.parametrize("line_end", [b"\r\n", b"\n", b"\r"])
@pytest.mark.parametrize(
    "subject", [encoded_word("똠양") + b"\r\n " + encoded_word("꿍 주문"), "똠양꿍 주문".encode("cp949")]
)
def test_korean_mail_is_read_whatever_it_calls_its_encoding(read_here, subject, line_end):
    content = mail("똠양꿍 두 그릇".encode("cp949"), b"text/plain; charset=euc-kr", subject)
    text = "From: kim@example.com\nSubject: 똠양꿍 주문\n\n똠양꿍 두 그릇"
    assert read_here(content.replace(b"\r\n", line_end)) == (text, "")


def multipart(boundary, *parts):
    return b"".join(b"--%s\r\n%s\r\n" % (boundary, part) for part in parts) + b"--%s--\r\n" % boundary


def test_mail_is_read_once_and_its_attachments_are_named(read_here):
    html = b"Content-Type: text/html; charset=utf-8\r\nContent-Transfer-Encoding: base64\r\n\r\n"
    versions = multipart(b"in", b"\r\nOpen this as HTML.", html + base64.b64encode("<p>월세 74만".encode()))
    body = multipart(
        b"out",
        b"Content-Type: multipart/alternative; boundary=in\r\n\r\n" + versions,
        b'Content-Type: application/pdf; name="%s"\r\n\r\nPDF' % encoded_word("계약서.pdf"),
        b"Content-Disposition: attachment; filename*=utf-8''%EB%A9%94%EB%AA%A8.txt\r\n\r\nUnread",
        b"Content-Type: message/rfc822\r\n\r\n" + mail(b"Forwarded", b"text/plain"),
    )
    content, headers = mail(body, b"multipart/mixed; boundary=out"), "From: kim@example.com\nSubject: Rent"
    assert read_here(content) == (
        f"{headers}\n\n월세 74만\n\n{headers}\n\nForwarded",
        "This email's attachments were not read: 계약서.pdf, 메모.txt.",
    )
    assert read_here(content[:-20])[1].endswith("The file is cut short, so its end is missing.")


def compound_file(**streams):
    from hwpx.hwp5.cfb import build_compound_file

    return build_compound_file(list(streams.items()))


def hangul_with_flag(flag):
    content = bytearray(documents.hangul()[1])
    content[content.index(b"HWP Document File") + 36] |= flag
    return bytes(content)


def excel_97_with_password():
    beginning = struct.pack("<HHHHHHII", 0x809, 16, 0x600, 5, 0, 1997, 0, 0)
    return compound_file(Workbook=beginning + struct.pack("<HH", 0x2F, 6) + bytes(6))


def with_encrypted_parts(content):
    return zipped(unzipped(content) | {"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"})


@pytest.mark.parametrize(
    ("problem", "make"),
    [
        ("locked", lambda: compound_file(EncryptionInfo=b"key", EncryptedPackage=b"secret")),
        ("locked", excel_97_with_password),
        ("locked", lambda: with_encrypted_parts((SAVED / "budget.ods").read_bytes())),
        ("locked", lambda: with_encrypted_parts(documents.hangul()[0])),
        ("locked", lambda: hangul_with_flag(2)),
        ("protected", lambda: hangul_with_flag(4)),
        ("protected", lambda: documents.book("Secret", encrypted="OPS/text/chapter%200.xhtml")),
        ("protected", lambda: mail(b"MIAG", b"application/pkcs7-mime; smime-type=enveloped-data")),
        ("old_format", lambda: compound_file(WordDocument=b"text")),
        ("old_format", lambda: zipped({"xl/workbook.bin": ""})),
        ("damaged", lambda: zipped({"xl/workbook.xml": "<workbook/>"})),
        # Slides that are cut short must not be read as the workbook behind one of their charts.
        ("damaged", lambda: zipped({**unzipped(documents.deck()), "ppt/a.xlsx": documents.budget()})[:-40]),
        ("empty", lambda: documents.workbook(Blank=[])),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(read_here, problem, make):
    with pytest.raises(Unreadable) as raised:
        read_here(make())
    assert raised.value.problem == problem


def test_a_file_that_is_cut_anywhere_is_read_whole_or_says_that_it_is_not(read_here):
    chance = random.Random(1)
    made = [documents.budget(), documents.deck(), documents.book("One"), *documents.hangul()]
    for content in [*made, *(path.read_bytes() for path in sorted(SAVED.iterdir()))]:
        whole = read_here(content)
        for length in chance.sample(range(8, len(content)), 8):
            try:
                read = read_here(content[:length])
            except Unreadable as error:
                read = error.problem
            assert read in (whole, "damaged") or "cut short" in read[1], (content[:8], length)


@pytest.mark.parametrize("problem", Problem)
def test_every_cause_is_named_in_both_languages(problem):
    english = notices.explain(problem)
    with translation.override("ko"):
        assert notices.explain(problem) != english

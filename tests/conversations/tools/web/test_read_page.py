"""What `read_page` gives a model, from pages on a loopback server."""

import re
import subprocess
import threading
import time
import zlib

import pytest

from conversations.attachments.readers import web_pages
from conversations.llm import tokens
from conversations.models import Turn
from conversations.tools.base import Context, Source, ToolError
from conversations.tools.web import known_addresses, pages, read_page
from tests.support import samples
from tests.support.web_site import web_site

LONG = "".join(f"<p>Paragraph {number} is about the weather on an ordinary day." for number in range(2000))


def read(url, question="", room=2000, **arguments):
    context = Context(Turn(text=question), budget=None, room=room)
    result = read_page.TOOL.run(context, {"url": url, **arguments})
    assert tokens.estimate(result.text) <= room
    return result


def failure(url, **arguments):
    with pytest.raises(ToolError) as raised:
        read(url, **arguments)
    return str(raised.value)


class TestThroughTheReaderProcess:
    pytestmark = pytest.mark.slow

    def test_a_page_in_euc_kr_is_read_and_its_source_is_where_it_was_found(self, site):
        page = "<title>날씨</title><p>부산에는 비가 와요.".encode("euc-kr")
        found_at = site.serve("/weather", page, "text/html; charset=EUC-KR")
        result = read(site.serve("/old", status=301, Location="/weather"))
        assert result.text == "날씨\n\n부산에는 비가 와요."
        assert result.sources == [Source("날씨", found_at)]

    def test_a_pdf_is_read_by_page_and_its_scans_are_named(self, site):
        result = read(site.serve("/a", samples.pdf("Rain in May", samples.SCAN), "application/octet-stream"))
        assert "[Page 1]\nRain in May" in result.text
        assert "Page 2 was not read" in result.text

    def test_stop_ends_the_reader(self, site, monkeypatch):
        popen, stopped = subprocess.Popen, threading.Event()
        monkeypatch.setattr(subprocess, "Popen", lambda command, **pipes: popen(["sleep", "600"], **pipes))
        stopped.set()
        with pytest.raises(ToolError, match="not read"):
            pages.fetch(site.serve("/", "<p>Slow"), stopped)


@pytest.mark.usefixtures("reader_in_process")
class TestWhatIsNotRead:
    @pytest.mark.slow
    def test_a_page_that_never_ends_is_cut_off_in_time_and_that_is_said(self, site, monkeypatch):
        def endless():
            yield b"<p>The beginning"
            while True:
                time.sleep(0.02)
                yield b" and more"

        monkeypatch.setattr(pages, "SECONDS", 1)
        text = read(site.serve("/", endless)).text
        assert "only its beginning: it was cut off at the limit of time" in text
        assert "The beginning and more" in text

    def test_a_gigabyte_of_gzip_is_cut_off_in_size_and_that_is_said(self, site, monkeypatch):
        monkeypatch.setattr(pages, "MOST_BYTES", 50_000)
        packer = zlib.compressobj(wbits=31)
        first, more = (packer.compress(b"<p>a" * 2**18) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
        url = site.serve("/", first + more * 1023, "text/plain", Content_Encoding="gzip")
        assert "only its beginning: it was cut off at the limit of size" in read(url).text

    def test_a_page_of_too_many_tags_is_read_in_part_and_that_is_said(self, site, monkeypatch):
        monkeypatch.setattr(web_pages, "MOST_TAGS", 2)
        text = read(site.serve("/", "<p>One<p>Two<p>Three")).text
        assert text.endswith("Only its first part was read.\n\nOne\nTwo")

    def test_a_pdf_that_was_cut_off_is_not_called_damaged(self, site, monkeypatch):
        monkeypatch.setattr(pages, "MOST_BYTES", 100)
        assert "limit of size" in failure(site.serve("/", samples.pdf("Rain"), "application/pdf"))

    @pytest.mark.parametrize(
        "body",
        [
            '<title>Shop</title><div id="root"></div>',
            "<noscript>You need to enable JavaScript to run this app.</noscript>",
            "<div>Loading…</div>",
            "<p>자바스크립트를 켜 주세요",
        ],
    )
    def test_a_page_that_needs_javascript_is_said_to_be_unread(self, site, body):
        error = failure(site.serve("/", f'{body}<script src="/app.js"></script>'))
        assert "needs JavaScript" in error
        assert "Say that you could not read it" in error
        assert site.paths == ["/"]

    def test_a_short_page_with_a_script_is_read_with_a_warning(self, site):
        text = read(site.serve("/", "<p>Open from 9.<script>count()</script><p hidden>Closed")).text
        assert text.endswith("Open from 9.")
        assert "may need JavaScript" in text
        assert "hides is left out" in text

    def test_each_failure_names_its_cause(self, site):
        assert "status 404" in failure(f"{site.url}/missing")
        assert "not HTML, text or PDF" in failure(site.serve("/a.png", b"\x89PNG\0", "image/png"))
        assert "has no text" in failure(site.serve("/blank", "<p> "))
        assert "not an http or https address" in failure("file:///notes.txt")
        with web_site() as unlisted:
            assert "not a public address" in failure(unlisted.serve("/", "secret"))
            assert unlisted.visits == []


@pytest.mark.usefixtures("reader_in_process")
class TestLongPages:
    @pytest.mark.parametrize("room", [400, 8000])
    def test_one_is_covered_to_its_end_with_what_was_asked_and_is_said_to_be_partly_read(self, site, room):
        page = LONG.replace("Paragraph 1357 is", "The lighthouse keepers are Ann and Bo. This is")
        text = read(site.serve("/", page), f"Who keeps the lighthouse? {site.url}", room).text
        for part in ("you have not read it", "Paragraph 0 ", "Ann and Bo", "Paragraph 1999 "):
            assert part in text

    def test_any_passage_can_be_found_by_its_words_in_korean_too(self, site):
        url = site.serve("/", LONG.replace("Paragraph 711 is", "등대지기는 김영희입니다."))
        assert "김영희" not in read(url).text
        assert "김영희" in read(url, find="등대지기가 누구", start=0).text

    def test_reading_on_reaches_every_word_once(self, site):
        whole = " ".join(f"word{number}" for number in range(3000))
        url, start, parts = site.serve("/", whole, "text/plain"), "0", []
        while start:
            note, _, part = read(url, start=int(start)).text.partition("\n\n")
            parts.append(part)
            start = "".join(re.findall(r"call again with start=(\d+)", note))
        assert len(parts) > 3
        assert "".join(parts) == whole
        assert "has only" in failure(url, start=len(whole))

    def test_a_pdfs_excerpts_name_their_pages(self, site):
        pdf = samples.pdf(*(f"Sheet {number} of the report\n" * 20 for number in range(1, 31)))
        text = read(site.serve("/", pdf), "17?", 500).text
        assert re.search(r"(?s)Excerpt at page 30.*\[start=\d+, page 1[67]\]", text)

    def test_links_are_whole_addresses_and_those_asked_about_get_the_room(self, site):
        links = "".join(f'<li><a href="{number}#top">Story {number}</a>' for number in range(500))
        page = f'<base href="/news/">{links}<a href="../fees">Harbour fees</a><a href="mailto:a@b.c">Fees</a>'
        result = read(site.serve("/", page), "What are the harbour fees?")
        given = result.notes[known_addresses.NOTE]
        for label, path in (("Story 0", "/news/0"), ("Harbour fees", "/fees")):
            assert f"{label}: {site.url}{path}" in result.text
            assert site.url + path in given
        assert "mailto" not in result.text

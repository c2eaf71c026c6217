"""Read a web page: all the text that it shows, with its menus and footers last.

No article is picked out of the page, since a wrong pick would drop text without a word.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import cssselect2
import lxml.html
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from conversations.attachments.readers import Notes, PageNotes, Problem, Unreadable, leave_out, visibility

MOST_TAGS = 300_000
"""A few seconds' reading. Ten times as many can fit in a page."""
MOST_LINKS = 2000
SHORT_CELL = 300
"""A table's cell with more characters than this lays out the page, and keeps its lines."""

HTML_TYPES = ("text/html", "application/xhtml+xml")
UNREAD = {"img": "pictures", "canvas": "pictures", "iframe": "files", "frame": "files", "object": "files"}
SKIPPED = {"script", "style", "template", "noscript", "title", "svg", "video", "audio", "datalist", *UNREAD}
CELLS = {"td", "th"}
MARGINS = {"nav", "footer", "aside"}
BLOCKS = {
    *("address", "article", "blockquote", "br", "button", "caption", "center", "dd", "details", "div", "dl"),
    *("dt", "fieldset", "figcaption", "figure", "form", "header", "hr", "legend", "li", "main", "ol", "p"),
    *("option", "pre", "section", "summary", "table", "tr", "ul", "h1", "h2", "h3", "h4", "h5", "h6"),
    *MARGINS,
}
MARKS = {"sup": ("^", ""), "del": ("~~", "~~"), "s": ("~~", "~~")}
HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}

# Unicode's tag characters spell out ASCII that no browser draws.
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\U000e0000-\U000e007f]")
# The parser drops what follows these, and browsers do not.
_ENDINGS = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)


def text(content: bytes, content_type: str, notes: PageNotes) -> Iterator[str]:
    kind = content_type.partition(";")[0].strip().lower()
    if kind.startswith(("image/", "audio/", "video/", "font/")):
        raise Unreadable(Problem.UNKNOWN_KIND)
    is_html = kind in HTML_TYPES or (not kind and content[:1024].lstrip().startswith(b"<"))
    decoded = _decoded(content, content_type, notes)
    if "\0" in decoded and not (is_html or kind.startswith("text/")):
        raise Unreadable(Problem.UNKNOWN_KIND)
    decoded = decoded.replace("\0", "")
    yield _read_html(decoded, notes) if is_html else _INVISIBLE.sub("", "\n".join(decoded.splitlines()))


def saved_page(content: bytes, notes: Notes) -> Iterator[str]:
    """Yield an HTML file's title and text, or its source if it shows nothing without its scripts."""
    page = PageNotes()
    source = _decoded(content, "", notes).replace("\0", "")
    if (shown := _read_html(source, page)).strip():
        _keep(page, notes)
        yield from ("" if page["title"] in shown else page["title"], shown)
    else:
        yield source


def shown_text(source: str, notes: Notes) -> str:
    """Return what the HTML inside another file shows."""
    page = PageNotes()
    shown = _read_html(source, page)
    _keep(page, notes)
    return shown


def _keep(page: PageNotes, notes: Notes) -> None:
    """Copy the notes that are stored with an attachment."""
    leave_out(notes, *page.get("left_out", []))
    if page.get("has_hidden_text"):
        notes["has_hidden_text"] = True
    if page.get("has_more"):
        notes["has_more"] = True


def _decoded(content: bytes, content_type: str, notes: Notes) -> str:
    if http_content_type_encoding(content_type) or html_body_declared_encoding(content) or content.isascii():
        return html_to_unicode(content_type, content)[1]
    from conversations.attachments.readers import charsets

    return charsets.text(content, notes)


def _read_html(source: str, notes: PageNotes) -> str:
    if beyond := next(islice(re.finditer("<", source), MOST_TAGS, None), None):
        source, notes["has_more"] = source[: beyond.start()], True
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root: Any = lxml.html.document_fromstring(f"<html>{_ENDINGS.sub('', source)}".encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise Unreadable(Problem.TOO_HEAVY)
    notes["title"] = _label(root.xpath("string((//title[not(ancestor::svg)])[1])"))
    notes["base"] = root.xpath("string((//base/@href)[1])")
    notes["has_scripts"] = root.find(".//script") is not None
    sheets = [each.text or "" for each in root.iter("style") if each.get("media") != "print"]
    reader = _Reader(visibility.Styles(sheets), notes)
    reader.read(cssselect2.ElementWrapper.from_html_root(root))
    notes["links"] = [*reader.body.links, *reader.margins.links][:MOST_LINKS]
    return _INVISIBLE.sub("", f"{reader.body.text()}\n\n{reader.margins.text()}")


def _marker(element: Any, number: int) -> str:
    if element.tag == "li":
        return f"{number}. " if element.getparent().tag == "ol" else "- "
    return HEADINGS.get(element.tag, "")


def _label(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())[:200]


@dataclass
class _Output:
    pieces: list[str] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)
    marker: str = ""
    """That of a heading or a list item. It waits for their first text, which may be in a block within."""
    _starts_line: bool = True

    def write(self, text: str, *, as_it_is: bool = False) -> None:
        if not as_it_is:
            text = re.sub(r"\s+", " ", text)
            if self._starts_line or self.pieces[-1].endswith(" "):
                text = text.lstrip()
        if text:
            self.pieces += [self.marker, text] if self.marker else [text]
            self.marker, self._starts_line = "", False

    def end_line(self) -> None:
        if not self._starts_line:
            self.pieces.append("\n")
            self._starts_line = True

    def text(self) -> str:
        return "\n".join(line.rstrip() for line in "".join(self.pieces).split("\n"))


@dataclass(frozen=True)
class _Place:
    """What an element passes on to those within it."""

    output: _Output
    style: visibility.Style
    in_article: bool = False
    in_cell: bool = False
    in_pre: bool = False


class _Reader:
    def __init__(self, styles: visibility.Styles, notes: PageNotes) -> None:
        self.body, self.margins = _Output(), _Output()
        self._styles, self._notes = styles, notes

    def read(self, root: cssselect2.ElementWrapper) -> None:
        # A stack of generators, since unclosed tags nest deeper than Python recurses.
        stack = [self._visit(root, _Place(self.body, {}))]
        while stack:
            if child := next(stack[-1], None):
                stack.append(self._visit(*child))
            else:
                stack.pop()

    def _visit(self, wrapper: Any, outer: _Place, number: int = 0) -> Iterator[tuple[Any, _Place, int]]:
        """Write an element's own text, yielding each child when it is due."""
        element = wrapper.etree_element
        if (place := self._enter(wrapper, outer)) is None:
            return
        output, marker = place.output, _marker(element, number)
        opening, closing = MARKS.get(element.tag, ("", ""))
        self._separate(element, place)
        output.marker = marker or output.marker
        output.write(" | " if element.tag in CELLS and element.getprevious() is not None else opening)
        first_piece = len(output.pieces) + bool(output.marker)
        self._write(element.text, place)
        count = int(start) - 1 if re.fullmatch(r"\d{1,9}", start := element.get("start", "")) else 0
        for child in wrapper.iter_children():
            count += child.etree_element.tag == "li"
            yield child, place, count
            self._write(child.etree_element.tail, place)
        if element.tag == "a" and (label := _label("".join(output.pieces[first_piece:]))):
            output.links.append((label, element.get("href", "")))
        output.write(closing)
        if marker:
            output.marker = ""
        self._separate(element, place)

    def _enter(self, wrapper: Any, outer: _Place) -> _Place | None:
        """Return the place within an element, or None if it is not read."""
        element, tag = wrapper.etree_element, wrapper.etree_element.tag
        if tag in SKIPPED:
            if tag in UNREAD and UNREAD[tag] not in self._notes.setdefault("left_out", []):
                self._notes["left_out"].append(UNREAD[tag])
            return None
        style = self._styles.of(wrapper, outer.style)
        if visibility.hides_subtree(element, style):
            if element.text_content().strip():
                self._notes["has_hidden_text"] = True
            return None
        if tag in ("html", "body"):
            style.pop("visibility", None)
        is_margin = (tag in MARGINS or element.get("role") == "navigation") and not outer.in_article
        return _Place(
            self.margins if is_margin else outer.output,
            style,
            in_article=outer.in_article or tag in ("main", "article"),
            in_cell=outer.in_cell or (tag in CELLS and len(element.text_content()) <= SHORT_CELL),
            in_pre=outer.in_pre or tag == "pre",
        )

    def _separate(self, element: Any, place: _Place) -> None:
        if element.tag in BLOCKS:
            if place.in_cell and element.tag != "tr":
                place.output.write(" ")
            else:
                place.output.end_line()

    def _write(self, text: str | None, place: _Place) -> None:
        if text and text.strip() and visibility.hides_own_text(place.style):
            self._notes["has_hidden_text"] = True
        elif text:
            place.output.write(text, as_it_is=place.in_pre)

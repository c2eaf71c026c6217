"""Tell which parts of an HTML page its own markup and styles hide. Linked style sheets are not fetched."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import cssselect2
import tinycss2

Style = dict[str, str]

INHERITED = ("visibility", "font-size", "color")
OFFSETS = ("left", "top", "right", "margin-left", "margin-top", "text-indent")
SIZES = ("width", "height", "max-width", "max-height")
BACKGROUNDS = ("background-image", "background-color", "background")
PROPERTIES = {
    *(*INHERITED, *OFFSETS, *SIZES),
    *("display", "opacity", "overflow", "clip", "clip-path", *BACKGROUNDS),
}
OFF_SCREEN = -900

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)")


class Styles:
    """The cascade of a page's `<style>` elements, for the properties that can hide text."""

    def __init__(self, sheets: Iterable[str]) -> None:
        self._matcher = cssselect2.Matcher()
        for sheet in sheets:
            self._add(tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True))

    def of(self, element: cssselect2.ElementWrapper, parent: Style) -> Style:
        declared = [each for *_, pseudo, rule in self._matcher.match(element) if not pseudo for each in rule]
        if inline := element.etree_element.get("style"):
            declared += _declarations(inline)
        # A colour is compared only with backgrounds set along with it, since a linked sheet may set others.
        inherited = (
            INHERITED if any(name == "color" for _, name, _ in declared) else (*INHERITED, "background")
        )
        style = {name: parent[name] for name in inherited if name in parent}
        for _, name, value in sorted(declared, key=lambda each: each[0]):
            is_relative_size = name == "font-size" and re.fullmatch(r"[\d.]*[1-9][\d.]*(em|%)", value)
            if value != "inherit" and not is_relative_size:
                style["background" if name in BACKGROUNDS else name] = value
        return style

    def _add(self, rules: Iterable[Any], *, only_showing: bool = False) -> None:
        for rule in rules:
            if rule.type == "at-rule" and rule.lower_at_keyword in ("media", "supports", "layer"):
                condition = tinycss2.serialize(rule.prelude).strip().lower()
                # What shows at some width of the window is no secret.
                sometimes = rule.lower_at_keyword == "media" and condition not in ("all", "screen")
                if rule.content and condition != "print":
                    self._add(tinycss2.parse_rule_list(rule.content), only_showing=only_showing or sometimes)
            elif rule.type == "qualified-rule":
                declared = list(_declarations(rule.content))
                if only_showing:
                    declared = [each for each in declared if not _hides_alone(*each[1:])]
                for selector in _selectors(rule.prelude) if declared else ():
                    self._matcher.add_selector(selector, declared)


def hides_subtree(element: Any, style: Style) -> bool:
    # A page that hides all of itself shows it again from a script.
    if element.tag in ("html", "body"):
        return False
    return (
        element.get("hidden", "until-found").lower() != "until-found"
        or element.get("aria-hidden") == "true"
        or (element.tag == "dialog" and element.get("open") is None)
        or _hides_box(style)
    )


def hides_own_text(style: Style) -> bool:
    """Say whether an inherited property hides the text. An element within may undo that."""
    return (
        style.get("visibility") in ("hidden", "collapse")
        or _is_at_most(style.get("font-size"), 0)
        or style.get("font-size") in ("1px", "1pt")
        # Transparent letters over a background are how a gradient is put on a heading.
        or style.get("color") == style.get("background", "transparent")
    )


def _hides_box(style: Style) -> bool:
    is_squeezed = any(_is_at_most(style.get(name), 0) or style.get(name) == "1px" for name in SIZES)
    return (
        style.get("display") == "none"
        or _is_at_most(style.get("opacity"), 0.01)
        or any(_is_at_most(style.get(name), OFF_SCREEN) for name in OFFSETS)
        or (is_squeezed and style.get("overflow") == "hidden")
        or bool(re.fullmatch(r"rect\(([01](px)?[, ]*){4}\)", style.get("clip", "")))
        or style.get("clip-path") in ("inset(50%)", "inset(100%)")
    )


def _hides_alone(name: str, value: str) -> bool:
    return _hides_box({name: value}) or hides_own_text({name: value})


def _is_at_most(value: str | None, limit: float) -> bool:
    number = _NUMBER.match(value or "")
    return number is not None and float(number[0]) <= limit


def _declarations(block: Any) -> Iterator[tuple[bool, str, str]]:
    """Yield whether each is `!important`, its name and its value."""
    for each in tinycss2.parse_blocks_contents(block, skip_comments=True):
        if each.type == "declaration" and each.lower_name in PROPERTIES:
            yield each.important, each.lower_name, tinycss2.serialize(each.value).strip().lower()


def _selectors(prelude: Any) -> list[Any]:
    try:
        return list(cssselect2.compile_selector_list(prelude))
    except cssselect2.SelectorError:
        return []

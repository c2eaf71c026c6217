"""The few words around a match, as plain text and with the match marked."""

import re
from dataclasses import dataclass
from typing import Self

from django.utils.html import format_html_join
from django.utils.safestring import SafeString, mark_safe

LEAD = 50
LENGTH = 220


@dataclass(frozen=True)
class Snippet:
    runs: list[tuple[str, bool]]
    """Each with whether it is a match."""

    @classmethod
    def around(cls, text: str, spans: list[tuple[int, int]]) -> Self:
        first = max(spans, key=lambda span: sum(0 <= other - span[0] < LENGTH - LEAD for other, _ in spans))
        start = max(min(first[0] - LEAD, len(text) - LENGTH), 0)
        if start and (space := text.find(" ", start, first[0])) >= 0:
            start = space + 1
        end = max(start + LENGTH, first[1])
        runs, at = [("…", False)] if start else [], start
        for left, right in spans:
            if at <= left < end:
                runs += [(text[at:left], False), (text[left:right], True)]
                at = right
        runs += [(text[at:end], False), ("…" if max(at, end) < len(text) else "", False)]
        return cls([(re.sub(r"\s+", " ", run), marked) for run, marked in runs if run])

    def __str__(self) -> str:
        return "".join(run for run, _ in self.runs).strip()

    @property
    def html(self) -> SafeString:
        tags = {True: (mark_safe("<mark>"), mark_safe("</mark>")), False: ("", "")}
        return format_html_join(
            "", "{}{}{}", ((tags[marked][0], run, tags[marked][1]) for run, marked in self.runs)
        )

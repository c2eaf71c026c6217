"""Write a spreadsheet's value as its number format shows it. Dates are always year, month, day."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

# Quoted, escaped, padding or in brackets, a character means nothing to the number.
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|General|G/표준|.', re.IGNORECASE | re.DOTALL)
_DIGITS = ("0", "#", "?")
_GENERAL = ("general", "g/표준", "@")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, number_format: str = "") -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            # A spreadsheet shows 15 digits, which hides the error of binary fractions.
            return _number(Decimal(f"{value:.15g}"), number_format)
        case datetime():
            value += timedelta(milliseconds=500)
            clock = _clock(value.hour, value.minute, value.second)
            hides_time = number_format and "h" not in map(str.lower, _TOKEN.findall(number_format))
            return f"{value.date()}" if hides_time or clock == "00:00" else f"{value.date()} {clock}"
        case date():
            return str(value)
        case time():
            return _clock(value.hour, value.minute, value.second)
        case timedelta():
            minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
            return "-" * (value < timedelta()) + _clock(*divmod(minutes, 60), seconds)
    return str(value)


def _clock(hours: int, minutes: int, seconds: int) -> str:
    return f"{hours:02}:{minutes:02}" + (f":{seconds:02}" if seconds else "")


def _number(value: Decimal, number_format: str) -> str:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    tokens, sign = sections[0], "-" * (value < 0)
    # Conditions, fractions and exponents are rare, and the plain number says the same.
    if any(token in ("/", "E", "e") or token.startswith(("[<", "[>", "[=")) for token in tokens):
        return f"{value:f}"
    # Where only its colour shows that a number is negative, it keeps its minus.
    if sign and sections[1:] and set("-(△▲▼") & set("".join(map(_literal, sections[1]))):
        tokens, sign = sections[1], ""
    places = [index for index, token in enumerate(tokens) if token in _DIGITS or token.lower() in _GENERAL]
    if not places:
        return f"{value:f}"
    first, last = places[0] - (tokens[places[0] - 1] == "." and places[0] > 0), places[-1] + 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    # Each comma after the digits divides by a thousand.
    thousands = len(after) - len(after.lstrip(","))
    scaled = abs(value) * 100 ** tokens.count("%") / 1000**thousands
    return f"{sign}{before.lstrip()}{_digits(scaled, tokens[first:last])}{after[thousands:].rstrip()}"


def _digits(value: Decimal, tokens: list[str]) -> str:
    if tokens[0].lower() in _GENERAL:
        return f"{value:f}"
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole_format, fraction_format = tokens[:point], tokens[point + 1 :]
    decimals = sum(token in _DIGITS for token in fraction_format)
    whole, _, fraction = f"{value.quantize(Decimal(10) ** -decimals, context=_ROUNDING):f}".partition(".")
    whole = whole.zfill(whole_format.count("0"))
    fraction = fraction.rstrip("0").ljust(fraction_format.count("0"), "0")
    if "," in whole_format:
        whole = f"{int(whole):,}"
    else:
        # Such as a telephone number's, 000-0000-0000. The first place takes the digits that are left.
        digits, written = list(whole), []
        for token in reversed(whole_format):
            written.append((digits.pop() if digits else "") if token in _DIGITS else _literal(token))
        whole = "".join([*digits, *reversed(written)])
    return f"{whole}.{fraction}" if fraction else whole


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token.startswith(("[", "_", "*")):
        return ""
    return token[1:] if token.startswith("\\") else token.strip('"')

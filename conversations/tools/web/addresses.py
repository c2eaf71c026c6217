"""Find web addresses in text, and write each in the one form that is sent."""

import re
from collections.abc import Iterator

from pippa.base.http import guard

LONGEST = 2000

_REST = r"[^\s<>\"`“”「」『』，。、]"
_WRITTEN = re.compile(rf"(?:https?://|(?<![A-Za-z0-9./@-])www\.)(?:(?!\]\(){_REST})+", re.IGNORECASE)
_WITHOUT_SCHEME = re.compile(
    rf"(?<![a-z0-9./@-])(?:[a-z0-9-]{{1,63}}\.){{1,8}}[a-z0-9-]{{2,63}}(?::\d{{1,5}})?(?:[/?]{_REST}*)?",
    re.IGNORECASE | re.ASCII,
)
_PUNCTUATION = ".,;:!?*'’…"
_BRACKETS = {")": "(", "]": "[", "}": "{"}
# Korean joins a particle to the word before it, and so to an address.
_PARTICLE = re.compile(r"(?:에서|에는|으로|이랑|[을를이가은는에의도로와과랑좀])$")
_KOREAN_AFTER_HOST = re.compile(r"^(https?://[A-Za-z0-9.:-]*[A-Za-z0-9])[가-힣]+$")


def normalised(url: str) -> str:
    """Return an address as it is sent, without its fragment, or "" if it is not an http or https one."""
    try:
        target = guard.parse(url.strip())
    except guard.GuardError:
        return ""
    host = target.netloc.decode().lower().removesuffix(":443" if target.scheme == "https" else ":80")
    sent = f"{target.scheme}://{host}{target.raw_path.decode()}"
    return sent if len(sent) <= LONGEST else ""


def pasted(text: str) -> list[str]:
    """List the addresses in a text, in order, without the punctuation of the sentences around them."""
    found = (normalised(_likeliest(_with_scheme(match))) for match in _WRITTEN.findall(text))
    return list(dict.fromkeys(filter(None, found)))


def written(text: str) -> set[str]:
    """Return every address that a text may mean, since where one ends in a sentence is a guess."""
    starts = [_with_scheme(match) for match in _WRITTEN.findall(text)]
    starts += [
        f"{scheme}://{match}" for match in _WITHOUT_SCHEME.findall(text) for scheme in ("http", "https")
    ]
    return {normalised(url) for start in starts for url in (*_shortenings(start), _likeliest(start))} - {""}


def _with_scheme(url: str) -> str:
    return f"https://{url}" if url[:4].lower() == "www." else url


def _likeliest(url: str) -> str:
    url = _KOREAN_AFTER_HOST.sub(r"\1", _without_punctuation(url))
    stem = _PARTICLE.sub("", url)
    # After a Korean letter it may be the end of the word: /wiki/고양이.
    return _without_punctuation(stem) if stem[-1].isascii() else url


def _without_punctuation(url: str) -> str:
    url = url[: LONGEST * 2]
    while url[-1] in _PUNCTUATION or url.count(url[-1]) > url.count(_BRACKETS.get(url[-1], url[-1])):
        url = url[:-1]
    return url


def _shortenings(url: str) -> Iterator[str]:
    yield url
    yield (url := _without_punctuation(url))
    yield _PARTICLE.sub("", url)

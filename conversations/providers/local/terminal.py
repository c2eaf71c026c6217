"""News for the person who has just started Pippa, shown whatever the level of the log."""

import sys


def tell(news: str) -> None:
    print(news, file=sys.stderr, flush=True)

import threading

import pytest

from tests.browser.desktop.desk import Desk


@pytest.fixture
def open_desk(open_page, person):
    """Still by default: without a graphics card, the breathing dots take most of a core."""
    still = {"reduced_motion": "reduce"}
    return lambda path="/", **options: Desk(open_page(person, path, **still | options))


@pytest.fixture
def desk(open_desk):
    return open_desk()


@pytest.fixture
def gate():
    """As a step of the model's script, this holds the answer back until it is set."""
    event = threading.Event()
    yield event
    event.set()

"""Where an address ends in a sentence. Nothing here is fetched."""

from uuid import uuid4

import pytest

from conversations.log.projects import create_project
from conversations.tools.web import addresses, known_addresses
from tests.support.connections import start
from tests.support.in_process import submit


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("Read https://example.org/a.", "https://example.org/a"),
        ("(see HTTPS://Example.org:443)?", "https://example.org/"),
        ("<https://example.org/a?b=1&c=2#top>, please", "https://example.org/a?b=1&c=2"),
        ("[this](https://example.org/Mercury_(planet))", "https://example.org/Mercury_(planet)"),
        ("[https://example.org/a](https://example.org/a)", "https://example.org/a"),
        ("`https://example.org/a` or **https://example.org/a**", "https://example.org/a"),
        ("What's on www.example.org/a?", "https://www.example.org/a"),
        ("https://example.org/a를 읽어줘", "https://example.org/a"),
        ("이거https://example.org요약해줘", "https://example.org/"),
        ("https://example.org/고양이 읽어줘", "https://example.org/%EA%B3%A0%EC%96%91%EC%9D%B4"),
        ("https://example.org/2024년", "https://example.org/2024%EB%85%84"),
    ],
)
def test_a_pasted_address_is_found_without_the_sentence_around_it(text, url):
    assert addresses.pasted(text) == [url]
    assert url in addresses.written(text)


@pytest.mark.parametrize(
    "text", ["setup.py", "me@www.example.org", "http://", "http://.", "ftp://example.org"]
)
def test_other_words_are_not_pasted_addresses(text):
    assert addresses.pasted(text) == []


def test_an_address_counts_as_written_without_its_scheme_but_not_as_a_part_of_another():
    written = addresses.written("Try example.org/a, or https://example.co.uk/b/c?d=1. I am me@example.net.")
    assert {"https://example.org/a", "https://example.co.uk/b/c?d=1"} <= written
    parts = {"https://example.org/", "https://example.co/", "https://co.uk/b/c?d=1", "https://example.net/"}
    assert not written & {*parts, "https://example.co.uk/b", "http://example.co.uk/b/c?d=1"}


@pytest.mark.any_database
def test_an_address_in_a_projects_instructions_counts_as_written_in_that_project(account, conversation):
    project, _ = create_project(account, uuid4(), name="Tides", instructions="Use https://example.org/tides.")
    turns = [submit(each, "When?") for each in (start(account, project_id=project.public_id), conversation)]
    assert [known_addresses.is_known(turn, "https://example.org/tides") for turn in turns] == [True, False]

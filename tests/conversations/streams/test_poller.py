"""Streams that are polled together share their queries and their rendering."""

from functools import partial
from unittest.mock import patch

import pytest
from django.db import OperationalError

from conversations import limits, log
from conversations.log import attempts
from conversations.streams import followers, poller
from conversations.streams.followers import AccountFollower, TurnFollower
from pippa.accounts.authentication import Access
from pippa.accounts.models import Device
from pippa.errors import TooMany
from tests.support.in_process import client_for, submit
from tests.support.person import new_id
from tests.system.cost_meter import cost_of


def access_of(account):
    client_for(account)
    return Access(account.pk, account.password, Device.objects.latest("pk").pk, None)


def being_answered(account, words):
    turn = submit(log.create_conversation(account, new_id(), origin_surface="api")[0], "Go on.")
    attempts.append(attempts.claim(turn.conversation_id), words, "")
    return turn


def test_a_pass_costs_the_same_queries_for_any_crowd_and_renders_each_answer_once(account):
    access, queries = access_of(account), []
    for answers in (1, 8):
        turns = [being_answered(account, f"Answer {number}") for number in range(answers)]
        readers = [TurnFollower(turn, html=True) for turn in turns * 4]
        readers += [AccountFollower(account) for _ in turns]
        streams = [poller.Stream(reader, access, "en") for reader in readers]
        outcomes = {}
        with patch.object(followers, "render_blocks", wraps=followers.render_blocks) as rendering:
            queries.append(cost_of(lambda: outcomes.update(poller.poll(streams))).queries)  # noqa: B023
        assert rendering.call_count == answers
        assert all(b"<p>Answer %d</p>" % (n % answers) in outcomes[streams[n]] for n in range(4 * answers))
        assert cost_of(partial(poller.poll, streams)).queries == queries[-1]
        assert poller.poll(streams) == {}
    assert queries == [4, 4]


def test_a_pass_fetches_the_same_few_rows_however_many_answers_and_devices_it_reads(account, other_account):
    def rows_fetched(accounts):
        streams = [
            poller.Stream(TurnFollower(being_answered(each, "Hello")), access_of(each), "en")
            for each in accounts
        ]
        return cost_of(partial(poller.poll, streams)).rows

    assert rows_fetched([account]) == rows_fetched([account, other_account] * 4) == 3


def test_accounts_and_waiting_turns_add_one_row_each_to_a_pass(account, other_account):
    accounts = [account, other_account] * 2
    waiting = [submit(being_answered(each, "Hello").conversation, "And then?") for each in accounts]
    streams = [
        poller.Stream(follower, access_of(turn.account), "en")
        for turn in waiting
        for follower in (TurnFollower(turn), AccountFollower(turn.account))
    ]
    assert cost_of(partial(poller.poll, streams)).rows == 5


def test_one_readers_fault_or_lost_access_ends_only_its_own_stream(account):
    turn, revoked = being_answered(account, "Hello"), access_of(account)
    Device.objects.filter(pk=revoked.device_id).update(revoked_at=turn.created_at)
    faulty, ended, well = (
        poller.Stream(TurnFollower(turn), access, "en")
        for access in (access_of(account), revoked, access_of(account))
    )
    with patch.object(faulty.follower, "poll", side_effect=ValueError):
        outcomes = poller.poll([faulty, ended, well])
    assert (type(outcomes[faulty]), outcomes[ended], b"Hello" in outcomes[well]) == (ValueError, None, True)


def test_database_trouble_in_a_pass_loses_no_event(account):
    turn, access = being_answered(account, "Hello"), access_of(account)
    first, second = streams = [poller.Stream(TurnFollower(turn), access, "en") for _ in range(2)]
    with patch.object(second.follower, "poll", side_effect=OperationalError):
        assert list(poller.poll(streams)) == [first]
    assert [b"Hello" in events for events in poller.poll(streams).values()] == [True]


def test_an_account_has_a_limit_of_streams_and_a_dropped_one_frees_its_place(account, other_account):
    def opened(access):
        streams.open(stream := poller.Stream(follower, access, "en"))
        return stream

    streams, follower, access = poller.Poller(), AccountFollower(account), access_of(account)
    held = [opened(access) for _ in range(limits.STREAMS)]
    with pytest.raises(TooMany):
        opened(access)
    opened(access_of(other_account))
    held.pop()
    assert opened(access)

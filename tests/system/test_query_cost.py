"""Nothing that a person does costs more because the log is long."""

from uuid import uuid4

import pytest
from django.db import connection

from benchmarks.chatter import WORDS, Chatter
from benchmarks.speed import seeding
from conversations import answering, log, reading
from conversations.models import Conversation, Turn
from conversations.streams.followers import AccountFollower, TurnFollower, current_revision
from conversations.workers import health
from pippa.server import sweeper
from tests.support.in_process import client_for, submit
from tests.system.cost_meter import cost_of

SHORT, LONG = 500, 4000
MORE_ROWS, MORE_STEPS = 1.5, 3
"""The log grows ninefold."""
QUESTION = f"What did I say about {', '.join(WORDS[30:36])}?"
"""Its words are common enough that recall reads all the matches it ever will, even in the short log."""


def grow(account, turns):
    """Add a conversation of this length, with its summaries, among many others."""
    public_id = uuid4()
    Conversation.objects.bulk_create(
        Conversation(account=account, public_id=uuid4(), title="Another") for _ in range(turns // 4)
    )
    chatter = Chatter()
    conversation = log.create_conversation(account, public_id, origin_surface="api", title="Long")[0]
    seeding.add_turns(conversation, turns, chatter)
    seeding.summarise(str(public_id), tail=10)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # As autovacuum would, if it could see into the test's transaction.
            cursor.execute("ANALYZE")
        else:
            # Even with automerge off, FTS5 merges at sixteen segments, and other tests leave some behind.
            cursor.execute("INSERT INTO recall_terms(recall_terms) VALUES ('optimize')")
    return conversation


def costs(conversation, client):
    account, api, measured = conversation.account, client_for(conversation.account), {}
    path, revision = f"/api/conversations/{conversation.public_id}", current_revision(account)

    def measure(name, work):
        measured[name] = cost_of(work)

    def fetch(who, url):
        assert who.get(url).status_code == 200, url

    measure("submitting", lambda: submit(conversation, QUESTION))
    turn = conversation.turns.latest("seq")
    measure("sweeping", sweeper.sweep)
    measure("the backlog", health.backlog)
    measure("following a waiting turn", TurnFollower(turn).poll)
    measure("answering", lambda: answering.answer_pending(conversation.pk))
    assert reading.turn(account, turn.request_id).status == Turn.Status.ANSWERED
    measure("following an answer", TurnFollower(turn).poll)
    measure("following the account", AccountFollower(account, after=str(revision)).poll)
    for name, url in {
        "the window": f"{path}/turns",
        "an old window": f"{path}/turns?before=100",
        "the list": "/api/conversations",
        "the archived list": "/api/conversations?archived=true",
        "a turn": f"/api/turns/{turn.request_id}",
    }.items():
        measure(name, lambda url=url: fetch(api, url))
    for name, url in {
        "the desktop": f"/c/{conversation.public_id}",
        "the sidebar": "/desktop/sidebar",
        "the admin's turn": f"/admin/conversations/turn/{turn.pk}/change/",
        "the admin's search by id": f"/admin/conversations/turn/?q={turn.request_id}",
        "the admin's replies by id": f"/admin/conversations/reply/?q={turn.request_id}",
        "the admin's search for a word": "/admin/conversations/turn/?q=walrus",
        "the admin's failures": "/admin/conversations/reply/?status__exact=failed",
    }.items():
        measure(name, lambda url=url: fetch(client, url))
    measure("trying again", lambda: log.retry_turn(account, turn.request_id, 1))
    measure("stopping", lambda: log.cancel_turn(account, turn.request_id))
    measure("pinning", lambda: log.pin_turn(account, turn.request_id, True))
    measure("erasing", lambda: log.erase_turn(account, turn.request_id))
    return measured


@pytest.fixture
def owner_client(client, account):
    account.is_staff = account.is_superuser = True
    account.save()
    client.force_login(account)
    return client


@pytest.fixture
def no_index_merging(db):
    """FTS5 merges a bounded batch of segments now and then, at the cost of whichever write comes next."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO recall_terms(recall_terms, rank) VALUES ('automerge', 0)")
            yield
            cursor.execute("INSERT INTO recall_terms(recall_terms, rank) VALUES ('automerge', 4)")
    else:
        yield


@pytest.mark.usefixtures("no_index_merging")
@pytest.mark.slow
def test_queries_and_rows_do_not_grow_with_the_log(account, owner_client, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS = 4096
    # So that both have another conversation to recall from.
    grow(account, SHORT)
    short = costs(grow(account, SHORT), owner_client)
    long = costs(grow(account, LONG), owner_client)
    grown = {
        name: (before, long[name])
        for name, before in short.items()
        if long[name].queries > before.queries + 2
        or long[name].rows > before.rows * MORE_ROWS + 5
        or long[name].steps > before.steps * MORE_STEPS + 500
    }
    assert grown == {}
    # In a total, recall's steps would hide a query that walks a whole conversation.
    scans = {
        (name, sql)
        for name, before in short.items()
        for sql, steps in long[name].steps_by_query.items()
        if steps > before.steps_by_query[sql] * MORE_STEPS + LONG
    }
    assert scans == set()


def test_the_meter_sees_a_scan(account):
    small = cost_of(lambda: list(Conversation.objects.values_list("pk")))
    Conversation.objects.bulk_create(Conversation(account=account, public_id=uuid4()) for _ in range(200))
    large = cost_of(lambda: list(Conversation.objects.values_list("pk")))
    assert (small.queries, small.rows, large.queries, large.rows) == (1, 0, 1, 200)

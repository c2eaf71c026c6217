"""The terminal client and the kit, as real processes against a real engine."""

import re
import signal
import socket
import subprocess
import sys
import threading

import pytest

from outbox.kit import Store
from tests.outbox.damage import damage
from tests.support import forking
from tests.support.environment import ROOT
from tests.support.model_script import STALL, Failure, Script
from tests.support.person import Person, new_id
from tests.support.terminal import Terminal
from tests.support.waiting import until

pytestmark = pytest.mark.any_database


@pytest.fixture
def terminal(tmp_path, person):
    return Terminal(tmp_path, person)


@pytest.fixture
def nowhere():
    """An address of our own that refuses every connection."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


def test_a_pipe_gets_the_answer_alone_and_django_is_never_loaded(terminal, engine, person):
    engine.model.queue(Script(["False ", Failure(500)]), Script(["**안녕**", " 😀"]))
    request_id = new_id()
    question = ("ask", "--request-id", request_id)
    done = terminal.run(*question, stdin="  £5 for 서울\n".encode(), PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout == "**안녕** 😀\n"
    assert "httpx" in done.stderr
    assert "django" not in done.stderr
    assert (person.turn(request_id)["text"], person.turn(request_id)["seq"]) == ("  £5 for 서울\n", 1)

    again = terminal.run(*question, stdin="  £5 for 서울\n".encode("utf-16"), PYTHONIOENCODING="cp1252")
    assert (again.stdout, again.stderr) == (done.stdout, "")
    assert len(person.call("GET", "/api/conversations")["results"]) == 1


def test_a_terminal_gets_one_motion_from_send_to_the_end_of_the_answer(terminal, engine):
    begin, end = threading.Event(), threading.Event()
    engine.model.queue(Script([begin, "First \x1b]0;title\x07line\nSecond", end, " line"]))
    with terminal.on_screen("ask", "Hello") as (process, screen):
        until(lambda: re.search(r"[·•]{3}\S* I'm [\w ']+\. \d+s", screen()), 60, "the dots and the seconds")
        begin.set()
        until(lambda: "Second" in screen(), 60, "the answer so far")
        end.set()
        until(lambda: screen() and process.poll() is not None, 60, "the end")
        assert process.returncode == 0
        assert "Second line\r\nTo go on: pippa ask --conversation" in screen()
        assert not re.search(r"\x1b]|queued|sync", screen(), re.IGNORECASE)


def test_an_interrupted_ask_leaves_its_message_with_the_engine(terminal, engine, person):
    engine.model.queue(Script(["So far", STALL]))
    with terminal.on_screen("ask", "Hello") as (process, screen):
        until(lambda: "So far" in screen(), 60, "the answer so far")
        process.send_signal(signal.SIGINT)
        until(lambda: screen() and process.poll() is not None, 60, "the end")
        (request_id,) = re.findall(r"--request-id (\S+)", screen())
    assert person.call("POST", f"/api/turns/{request_id}/cancel")["answer"] == "So far"


def test_a_failed_answer_says_why(terminal, engine):
    engine.model.queue(Failure(401))
    done = terminal.run("ask", "Hello", exits=1)
    assert done.stdout == ""
    assert "refused the key" in done.stderr


def test_a_refused_message_says_why_and_holds_back_its_own_conversation_alone(terminal, person):
    conversation, first, second = person.new_conversation(), new_id(), new_id()
    person.send(person.new_conversation(), "Something else", request_id=first)
    refused = terminal.run("ask", "One", "--conversation", conversation, "--request-id", first, exits=1)
    assert "That request id belongs to a different message" in refused.stderr
    behind = terminal.run("ask", "Two", "--conversation", conversation, "--request-id", second, exits=1)
    assert f"until {first[:8]}" in behind.stderr
    assert terminal.run("ask", "Elsewhere", "--no-wait").stdout == ""
    assert [(item["state"], item["waits_for"]) for item in terminal.status()["items"]] == [
        ("failedNeedsAttention", None),
        ("queued", first),
    ]
    terminal.run("outbox", "retry", first.upper())
    terminal.run("outbox", "drain", exits=1)
    terminal.run("outbox", "discard", first[:8])
    terminal.run("outbox", "drain")
    assert [turn["text"] for turn in person.turns(conversation)] == ["Two"]


def test_a_refused_message_can_be_reworded_and_sent_as_a_new_conversation(terminal, person):
    conversation = person.new_conversation()
    person.http.delete(f"/api/conversations/{conversation}")
    store = Store(terminal.folder, person.token)
    refused = terminal.run("ask", "Too late", "--conversation", conversation, exits=1)
    assert "pippa outbox send-as-new | discard" in refused.stderr
    store.enqueue("Behind it", conversation_id=conversation)
    terminal.run("outbox", "edit", store.items()[0].request_id, "In time")
    terminal.run("outbox", "drain", exits=1)
    assert "1 message behind it" in terminal.run("outbox", "send-as-new", store.items()[0].request_id).stderr
    moved, _ = store.items()
    terminal.run("outbox", "drain")
    assert [turn["text"] for turn in person.turns(moved.conversation_id)] == ["In time", "Behind it"]


def test_a_revoked_device_keeps_its_messages_until_it_is_paired_again(tmp_path, terminal, person):
    # A revoked device's own codes end with it.
    other = person.call("POST", "/api/devices", {"code": person.pairing_code(), "name": "Other"})
    code, conversation = Person(person.url, person.username, other["token"]).pairing_code(), new_id()
    terminal.run("outbox", "drain")
    person.http.delete("/api/devices/self")
    assert "pippa pair" in terminal.run("ask", "Kept", "--conversation", conversation, exits=1).stderr
    paired = Terminal(tmp_path)
    assert "That code is wrong" in paired.run("pair", person.url, "AAAA-AAAA", exits=1).stderr
    assert "1 message kept" in paired.run("pair", f"{person.url}/", code.lower()).stderr
    assert "Sent 1 message." in paired.run("outbox", "drain").stderr
    assert (paired.folder / "pairing.json").stat().st_mode & 0o077 == 0


def test_a_dotenv_file_can_name_an_engine_but_cannot_redirect_the_paired_token(tmp_path, person, nowhere):
    terminal = Terminal(tmp_path)
    del terminal.env["PIPPA_URL"], terminal.env["PIPPA_TOKEN"]
    terminal.run("pair", person.url, person.pairing_code())
    (tmp_path / ".env").write_text(f"export PIPPA_URL='{nowhere}'\n")
    terminal.run("ask", "To the paired engine", "--no-wait")
    (tmp_path / ".env").write_text(f"PIPPA_URL={nowhere}\nPIPPA_TOKEN = other # a comment\n")
    assert nowhere in terminal.run("ask", "To the other", exits=75).stderr


@pytest.mark.parametrize(
    ("arguments", "stdin", "exits", "said"),
    [
        (["ask"], b" \n", 2, "needs text"),
        (["ask"], b"caf\xe9 cr\xe8me!", 2, "not UTF-8"),
        (["ask"], b"x" * (1024 * 1024 + 1), 1, "1 MB"),
        (["ask", "Hello", "--attach", "missing.txt"], b"", 2, "Cannot read missing.txt"),
        (["pair", "pippa.example", "CODE"], b"", 2, "must look like"),
        (["outbox", "discard", "abc"], b"", 1, "holds no message"),
        (["outbox", "reset", "--yes"], b"", 1, "not sealed"),
    ],
    ids=["blank", "legacy", "long", "no file", "no scheme", "no message", "healthy"],
)
def test_a_wrong_call_is_explained_and_stores_nothing(terminal, person, arguments, stdin, exits, said):
    assert said in terminal.run(*arguments, stdin=stdin, exits=exits).stderr
    assert Store(terminal.folder, person.token).items() == []


@pytest.mark.slow
def test_an_unpaired_terminal_says_how_to_pair(tmp_path):
    assert "pippa pair URL CODE" in Terminal(tmp_path).run("ask", "Hello", exits=2).stderr


def test_a_person_resets_a_sealed_outbox_only_by_saying_yes(terminal, person):
    store = Store(terminal.folder, person.token)
    store.enqueue("Unsent")
    damage(terminal.folder, "bad_checksum")
    terminal.run("outbox", "reset", stdin=b"n\n", exits=1)
    assert store.status().seal
    terminal.run("outbox", "reset", stdin=b"y\n")
    assert "may be in the damaged copy" in terminal.run("outbox", "drain").stderr
    terminal.run("outbox", "dismiss")
    assert store.status().reset_notice is None


def test_watching_sends_what_another_program_enqueues(terminal, person):
    with terminal.on_screen("outbox", "drain", "--watch") as (_, screen):
        until(lambda: "The outbox is empty" in screen(), 60, "the first pass")
        item = Store(terminal.folder, person.token).enqueue("Later")
        until(lambda: "Sent 1 message" in screen(), 60, "the next pass")
    assert person.turn(item.request_id)["text"] == "Later"


def test_the_example_in_the_docs_runs(terminal, person):
    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/outbox-kit.md").read_text())[1]
    (terminal.home / "plant.jpg").write_bytes(b"leaves")
    done = subprocess.run(
        [sys.executable, "-c", example], env=terminal.env, cwd=terminal.home, capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"Here is my answer.\n", b"")


WRITER = """
import sys
from outbox.kit import Engine, Store, drain

folder, url, token, name, *conversations = sys.argv[1:]
with Engine(url, token) as engine:
    print(flush=True)
    input()
    for number in range(6):
        store, text = Store(folder, token), f"{name} {number}"
        files = [("notes.txt", text.encode())] * (number % 3 == 0)
        store.enqueue(text, conversation_id=conversations[number % 2], attachments=files)
        drain(store, engine)
"""


def test_eight_processes_share_one_store(terminal, person):
    conversations = [new_id(), new_id()]
    command = [sys.executable, "-c", WRITER, terminal.folder, person.url, person.token]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [forking.Process([*command, name, *conversations], **pipes) for name in "abcdefgh"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 8
    terminal.run("outbox", "drain")

    for place, conversation in enumerate(conversations):
        turns = person.turns(conversation)
        by_writer = sorted((turn["text"] for turn in turns), key=lambda text: text[0])
        assert by_writer == [f"{name} {number}" for name in "abcdefgh" for number in range(place, 6, 2)]
        for turn in turns:
            files = [person.http.get(f"/api/attachments/{each['id']}").text for each in turn["attachments"]]
            assert files == [turn["text"]] * (turn["text"][-1] in "03")
    assert not list(terminal.folder.glob("files/*"))

"""A voice note from its upload to its answer, with a scripted speech server."""

import uuid

import pytest
from django.contrib.auth.models import Permission
from django.utils import timezone

from conversations import answering, log
from conversations.archive.export import zipped
from conversations.attachments.speech import invented_words
from conversations.attachments.speech.job import TRIES, transcribe_next
from conversations.log import files
from conversations.log.projects import create_project
from conversations.memory import said
from conversations.models import Attachment, Job, Turn
from conversations.recall.models import Passage
from conversations.streams.followers import TurnFollower
from pippa.accounts.models import Account
from tests.support.connections import HOME, finish_jobs, received, start
from tests.support.in_process import ask, client_for, fresh, run_jobs, signed_in, submit
from tests.support.model_script import Failure
from tests.support.sounds import encoded, noise, tone
from tests.support.stored_text import every_row

pytestmark = pytest.mark.slow

WORDS = "Remember that my sister is called Wilhelmina."


def shown(turn):
    return client_for(turn.account).get(f"/api/turns/{turn.request_id}").json()


def activity(turn):
    return next(event.data["sentence"] for event in TurnFollower(turn).poll() if event.name == "activity")


def try_until_it_ends():
    while Job.objects.filter(kind="transcribe").update(due_at=timezone.now()):
        run_jobs("transcribe")


def retry(turn):
    return log.retry_turn(turn.account, turn.request_id, fresh(turn).attempt)


def test_a_voice_note_alone_is_the_persons_own_words_everywhere(server, api, conversation, note, settle):
    server.transcribe = lambda sound: WORDS
    file_id, request_id = uuid.uuid4(), uuid.uuid4()
    api.put(
        f"/api/attachments/{file_id}?name=a.webm&voice_note=true",
        note,
        content_type="application/octet-stream",
    )
    question = {"request_id": request_id, "text": "", "attachments": [file_id]}
    url = f"/api/conversations/{conversation.public_id}/turns"
    api.post(url, question, format="json")
    turn = settle(Turn.objects.get())
    finish_jobs()

    [file] = shown(turn)["attachments"]
    assert (file["transcript"], file["voice_note"], file["notice"]) == (WORDS, True, None)
    assert (turn.status, server.sounds[0].fields["model"]) == ("answered", "whisper")
    assert server.calls[0].body["messages"][-1]["content"].endswith(WORDS)
    assert "a.webm" not in received(server)
    assert WORDS in said.text_of(conversation, range(1, 2), 200)
    assert api.get("/api/search?q=Wilhelmina").json()["results"]
    assert "Wilhelmina" in api.get("/api/facts").json()["results"][0]["text"]
    assert WORDS in server.fact_calls[0].prompt
    assert WORDS in server.summary_calls[0].prompt
    # An outbox takes the same text back as its acknowledgement.
    again = api.post(url, question, format="json")
    assert (again.status_code, again.json()["text"]) == (200, "")


def test_the_turn_and_those_behind_it_wait_without_a_worker(server, conversation, send, settle):
    turn, behind = send(conversation, "Typed."), submit(conversation, "And this.")
    assert answering.answer_pending(conversation.pk) == 0
    assert activity(turn) == "I'm listening to the recording."
    assert activity(behind) == "I'll get to this right after the one before."

    assert settle(turn).text == "Typed.\n\nHere is what I said."
    assert [shown(turn)["text"], fresh(behind).status] == ["Typed.", "answered"]


def test_no_model_hears_a_recording_before_a_turn_has_claimed_it(server, conversation, note, settle):
    stored, _ = log.store_attachment(conversation.account, uuid.uuid4(), [note], name="a", voice_note=True)
    finish_jobs()
    stored.refresh_from_db()
    assert (server.sounds, stored.transcript, stored.duration) == ([], None, pytest.approx(1, abs=0.05))
    assert settle(submit(conversation, "", attachments=[stored.public_id])).status == "answered"


def test_any_other_recording_is_a_document_and_no_source_of_facts(server, api, conversation, send, settle):
    server.transcribe = lambda sound: WORDS
    turn = settle(send(conversation, "Summarise the meeting for my boss.", voice_note=False))
    finish_jobs()

    assert "Attached file: note.webm. This was transcribed" in server.calls[0].prompt
    assert WORDS in server.calls[0].prompt
    assert shown(turn)["attachments"][0]["transcript"] == WORDS
    assert api.get("/api/search?q=Wilhelmina").json()["results"]
    assert "Wilhelmina" not in said.text_of(conversation, range(1, 2), 200) + server.fact_calls[0].prompt
    assert api.get("/api/facts").json()["results"] == []


def test_silence_reaches_no_model_and_gives_no_words_and_no_title(server, conversation, send, settle):
    turn = settle(send(conversation, content=encoded(noise(5, 0.0005))))
    finish_jobs()

    assert shown(turn)["error"]["message"].startswith("I heard nothing.")
    [file] = shown(turn)["attachments"]
    assert (file["transcript"], file["notice"]) == ("", "I heard nothing in this recording.")
    assert (server.sounds, server.calls, server.summary_calls) == ([], [], [])
    ask(conversation, "Can you hear me?")
    finish_jobs()
    assert "Can you hear me?" in server.summary_calls[0].prompt


@pytest.mark.parametrize("content", [b"", b"\x1a\x45\xdf\xa3" + bytes(99)], ids=["empty", "header"])
def test_a_damaged_note_fails_alone_but_not_beside_typed_words(server, conversation, send, settle, content):
    assert shown(settle(send(conversation, content=content)))["error"]["code"] == "recording_damaged"
    beside = shown(settle(send(conversation, "Hello.", content)))
    assert (beside["status"], "damaged" in beside["attachments"][0]["problem"]) == ("answered", True)


def test_a_server_that_is_down_for_a_moment_is_tried_again(server, conversation, send, settle):
    server.transcribe = lambda sound: "Back." if server.sounds[1:] else Failure(503)
    turn = settle(send(conversation))
    assert turn.status == "pending"
    try_until_it_ends()
    assert (settle(turn).status, fresh(turn).text) == ("answered", "Back.")


def test_a_fault_in_the_engine_fails_the_turn_and_frees_those_behind_it(
    server, conversation, send, settle, monkeypatch
):
    monkeypatch.setattr(invented_words, "without", lambda *given: 1 / 0)
    turn, behind = send(conversation), submit(conversation, "And this.")
    for _ in range(TRIES):
        Job.objects.update(due_at=timezone.now())
        run_jobs("transcribe")
    assert (settle(turn).status, fresh(behind).status) == ("failed", "answered")


def test_erasing_a_turn_clears_what_its_failing_job_quoted(server, account, conversation, send):
    server.transcribe = lambda sound: Failure(503, "Choked on Wilhelmina.")
    turn = send(conversation)
    run_jobs("transcribe")
    assert "Wilhelmina" in every_row()
    log.erase_turn(account, turn.request_id)
    assert "Wilhelmina" not in every_row()


def test_after_an_outage_the_sound_is_kept_and_retry_goes_on_from_where_it_stopped(
    server, api, conversation, send, settle
):
    server.transcribe = lambda sound: Failure(503, "Restarting.") if server.sounds[1:] else "I live"
    content = encoded(tone(20), noise(1), tone(20), name="memo.wav")
    turn = send(conversation, "My name is Ada.", content)
    try_until_it_ends()
    failed = settle(turn)
    finish_jobs()
    assert (failed.reply.error_code, failed.reply.error_detail) == (
        "speech_unreachable",
        "HTTP 503: Restarting.",
    )
    assert [path.read_bytes() for path in files.folder().iterdir()] == [content]

    server.transcribe = lambda sound: "in Busan."
    assert settle(retry(turn)).status == "answered"
    finish_jobs()
    assert fresh(turn).text == "My name is Ada.\n\nI live in Busan."
    assert "I live in Busan." in server.fact_calls[-1].prompt


def test_with_no_speech_model_the_turn_says_what_to_set_up_and_retry_works_later(
    scripted, settings, owner, conversation, send, settle
):
    owners, members = settle(send(start(owner))), settle(send(conversation))
    assert "PIPPA_SPEECH_MODEL" in shown(owners)["error"]["message"]
    assert "ask the owner" in shown(members)["error"]["message"]
    meeting = shown(settle(send(start(owner), "What is this?", voice_note=False)))
    assert (meeting["status"], "no speech model" in meeting["attachments"][0]["problem"]) == (
        "answered",
        True,
    )

    settings.PIPPA_SPEECH_MODEL = "openai:whisper"
    assert settle(retry(members)).status == "answered"


def test_a_private_conversations_sound_goes_only_to_a_private_connection(
    server, settings, home, owner, send, settle
):
    turn = settle(send(start(owner, HOME)))
    assert (turn.reply.error_code, server.sounds, home.sounds) == ("speech_not_private", [], [])

    settings.PIPPA_SPEECH_MODEL = ""
    chosen = client_for(owner).patch("/api/models/choices", {"speech": "home/openai:ear"}, format="json")
    assert chosen.json()["speech"] == "home/openai:ear"
    assert settle(retry(turn)).status == "answered"
    assert (server.sounds, [sound.key for sound in home.sounds]) == ([], ["home-key"])


def test_a_note_whose_turn_was_stopped_and_copied_still_gets_its_words(server, account, conversation, send):
    turn = send(conversation)
    log.cancel_turn(account, turn.request_id)
    log.fork_conversation(
        account, uuid.uuid4(), source_id=conversation.public_id, before_seq=2, origin_surface="api"
    )
    finish_jobs()
    assert [(each.typed, each.text) for each in Turn.objects.all()] == [("", "Here is what I said.")] * 2
    assert len(server.sounds) == 1


def test_erasing_takes_the_sound_and_its_words_from_every_version(
    server, api, account, conversation, send, settle, django_capture_on_commit_callbacks
):
    server.transcribe = lambda sound: WORDS
    turn = settle(send(conversation))
    edit, _ = log.fork_conversation(
        account, uuid.uuid4(), source_id=conversation.public_id, before_seq=1, origin_surface="api"
    )
    version = settle(submit(edit, "As I said:", attachments=[turn.attachments[0].public_id]))
    assert version.text == f"As I said:\n\n{WORDS}"
    with django_capture_on_commit_callbacks(execute=True):
        log.erase_turn(account, turn.request_id)

    assert set(Turn.objects.values_list("text", flat=True)) == {""}
    assert not any([Attachment.objects.exists(), Passage.objects.exists(), *files.folder().iterdir()])
    assert api.get("/api/facts").json()["results"] == []


def test_a_recording_that_is_erased_half_way_is_sent_no_further(server, account, conversation, send):
    turn = send(conversation, content=encoded(tone(40), name="memo.wav"))
    assert transcribe_next(turn.attachments[0].pk)
    log.erase_turn(account, turn.request_id)
    run_jobs("transcribe")
    assert (len(server.sounds), fresh(turn).text) == (1, "")


def test_recordings_travel_in_an_export_and_are_not_transcribed_again(
    server, account, other_account, conversation, send, settle, run_import
):
    settle(send(conversation, "Typed."))
    settle(send(conversation, voice_note=False))
    server.transcribe = lambda sound: Failure(401)
    assert settle(send(conversation)).reply.error_code == "speech_refused"
    export, sent = b"".join(zipped(account)), len(server.sounds)
    for importer in (other_account, other_account, account):
        run_import(export, to=importer)
    finish_jobs()

    def contents(of):
        turns = list(of.turns.order_by("seq"))
        held = [file for turn in turns for file in turn.attachments]
        return [(turn.typed, turn.text) for turn in turns], [
            (file.voice_note, file.transcript, file.text, file.duration) for file in held
        ]

    assert contents(other_account) == contents(account)
    assert (account.turns.count(), len(server.sounds)) == (3, sent)
    server.transcribe = lambda sound: "At last."
    assert settle(retry(other_account.turns.get(seq=3))).text == "At last."


def test_the_admin_shows_a_transcript_only_to_those_who_may_read_it(
    server, owner, conversation, send, settle
):
    turn = settle(send(conversation, voice_note=False))
    staff = Account.objects.create_user("staff", is_staff=True)
    staff.user_permissions.add(Permission.objects.get(codename="view_turn"))
    pages = [signed_in(each).get(f"/admin/conversations/turn/{turn.pk}/change/") for each in (owner, staff)]
    assert [(page.status_code, b"what I said" in page.content) for page in pages] == [
        (200, True),
        (200, False),
    ]


def test_a_recording_among_a_projects_files_is_transcribed(server, account, note):
    stored, _ = log.store_attachment(account, uuid.uuid4(), [note], name="meeting.webm")
    run_jobs("transcribe")
    project, _ = create_project(account, uuid.uuid4(), name="Work", attachments=[stored.public_id])
    run_jobs("transcribe")
    [file] = project.files.all()
    assert (file.attachment.text, file.tokens > 0) == ("Here is what I said.", True)

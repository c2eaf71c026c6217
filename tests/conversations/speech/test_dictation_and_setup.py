"""Dictation, what clients are told of the set-up, the Settings form and the doctor."""

import tempfile
from uuid import uuid4

import pytest
from django.conf import settings as django_settings

from conversations import limits
from conversations.attachments.speech import transcription
from conversations.llm.config import LOCAL_SPEECH, effective_config
from conversations.log import files
from conversations.log.projects import create_project
from conversations.models import Attachment, Job
from conversations.providers.local.provider import LocalProvider
from pippa.operations.doctor.speech import speech as examine
from tests.support.connections import HOME, start
from tests.support.in_process import client_for, signed_in
from tests.support.model_script import Failure
from tests.support.sounds import encoded, noise, tone

pytestmark = pytest.mark.any_database


def dictate(api, content, query=""):
    return api.post(f"/api/dictation?{query}", content, content_type="application/octet-stream")


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def save(owner, **fields):
    data = {f"speech-{name}": value for name, value in fields.items()}
    return signed_in(owner).post("/settings/model/speech", data)


def test_dictation_returns_the_words_and_keeps_nothing(server, api, note, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert dictate(api, note).json() == {"transcript": "Here is what I said.", "notice": None}
    silent = dictate(api, encoded(noise(1))).json()
    assert silent == {"transcript": "", "notice": "I heard nothing in this recording."}
    assert not any([Attachment.objects.exists(), Job.objects.exists(), files.folder().exists()])
    assert not any(tmp_path.iterdir())


def test_the_desktop_dictates_with_its_cookie_and_csrf_token(server, account, note):
    browser, token = signed_in(account), "t" * 32
    browser.handler.enforce_csrf_checks = True
    browser.cookies[django_settings.CSRF_COOKIE_NAME] = token
    assert refusal(dictate(browser, note)) == (403, "permission_denied")
    answer = browser.post("/api/dictation", note, "audio/webm", headers={"X-CSRFToken": token})
    assert answer.json()["transcript"] == "Here is what I said."


def test_a_dictation_that_fails_names_its_cause(server, settings, api, note, monkeypatch):
    assert refusal(dictate(api, b"Not sound.")) == (400, "recording_damaged")
    monkeypatch.setattr(limits, "DICTATION_SECONDS", 1)
    assert refusal(dictate(api, encoded(tone(6), name="memo.wav"))) == (413, "too_large")
    server.transcribe = lambda sound: Failure(503)
    assert refusal(dictate(api, note)) == (503, "speech_unreachable")
    server.transcribe = lambda sound: {"detail": "Some other API."}
    assert refusal(dictate(api, note)) == (409, "speech_refused")
    settings.PIPPA_SPEECH_MODEL = "off"
    assert refusal(dictate(api, note)) == (409, "no_speech_model")


def test_a_dictation_for_a_private_conversation_goes_to_no_other_connection(server, home, owner, note):
    conversation, (project, _) = start(owner, HOME), create_project(owner, uuid4(), name="Diary", model=HOME)
    for query in (f"conversation={conversation.public_id}", f"model={HOME}", f"project={project.public_id}"):
        assert refusal(dictate(client_for(owner), note, query)) == (409, "speech_not_private")
    assert server.sounds == []


def test_clients_learn_what_to_set_up(scripted, settings, owner, api, no_decoder):
    def described():
        return client_for(owner).get("/api/speech").json()

    assert (described()["available"], "Settings → Model" in described()["message"]) == (False, True)
    assert "Whisper, inside Pippa (970 MB)" in signed_in(owner).get(described()["settings_url"]).text
    assert api.get("/api/speech").json()["settings_url"] is None
    settings.PIPPA_SPEECH_MODEL = "local:openai/whisper-tiny"
    assert "“speech” extra" in described()["message"]
    settings.PIPPA_SPEECH_MODEL = "openai:whisper"
    assert (described()["available"], described()["message"]) == (True, None)


def test_the_owner_chooses_a_model_on_any_connection_once_it_has_passed_a_test(home, owner, account):
    home.transcribe = lambda sound: Failure(404, "No such model.")
    assert "transcribed nothing" in save(owner, source="server", connection="home", name="ear").text
    assert effective_config().speech_model.value is None

    home.transcribe = lambda sound: ""
    assert save(account, source="server", connection="home", name="ear").status_code == 403
    assert save(owner, source="server", connection="home", name="ear").status_code == 302
    assert str(effective_config().speech_model.value) == "home/openai:ear"
    save(owner, source="default")
    assert effective_config().speech_model.value is None


def test_turning_whisper_on_starts_its_download_if_it_can_run(scripted, owner, monkeypatch):
    begun = []
    monkeypatch.setattr(LocalProvider, "prepare", lambda provider: begun.append(provider.address))
    monkeypatch.setattr(transcription, "can_run_locally", lambda: False)
    assert "Nothing was changed" in save(owner, source="local").text
    monkeypatch.setattr(transcription, "can_run_locally", lambda: True)
    save(owner, source="local")
    assert begun == [effective_config().speech_model.value] == [LOCAL_SPEECH]


def test_the_doctor_tries_the_speech_model(db, server, settings, no_decoder):
    def levels():
        return [finding.level for finding in examine()]

    assert levels() == ["ok", "advice"]
    server.transcribe = lambda sound: Failure(404)
    assert levels() == ["problem"]
    settings.PIPPA_SPEECH_MODEL = "on"
    assert levels() == ["problem"]
    settings.PIPPA_SPEECH_MODEL = ""
    assert levels() == []

"""Routes for the model's settings page."""

from django.urls import path

from pippa.preferences import model
from pippa.preferences.model_secondary_forms import EmbeddingsForm, SummariesForm
from pippa.preferences.speech_form import SpeechForm

urlpatterns = [
    path("", model.page, name="settings-model"),
    path("status", model.status, name="settings-model-status"),
    path("list", model.list_models, name="settings-model-list"),
    path("test", model.test_connection, name="settings-model-test"),
    path("names", model.names, name="settings-model-names"),
    path("summaries", model.save_secondary, {"form_class": SummariesForm}, name="settings-summaries"),
    path("embeddings", model.save_secondary, {"form_class": EmbeddingsForm}, name="settings-embeddings"),
    path("embeddings/status", model.embeddings_status, name="settings-embeddings-status"),
    path("speech", model.save_secondary, {"form_class": SpeechForm}, name="settings-speech"),
    path("speech/status", model.speech_status, name="settings-speech-status"),
]

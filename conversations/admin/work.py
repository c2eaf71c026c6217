"""Admin pages for background jobs and model profiles."""

from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from conversations.admin.base import READ_OTHERS_TEXT, ReadOnlyAdmin
from conversations.models import Job, ModelProfile


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    # A provider's error may quote anyone's prompt.
    text_fields = ("error",)
    list_display = ("kind", "subject", "due_at", "leased_until", "failures")
    list_filter = ("kind",)

    def get_list_display(self, request: HttpRequest) -> Any:
        return (*self.list_display, *(self.text_fields if request.user.has_perm(READ_OTHERS_TEXT) else ()))

    def get_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        return self.get_list_display(request)


@admin.register(ModelProfile)
class ModelProfileAdmin(ReadOnlyAdmin):
    list_display = ("model", "token_ratio", "window", "window_learned_at", "limits", "limits_learned_at")
    fields = list_display
    # An address may hold a password.
    text_fields = ("url",)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        """Allow deleting a profile, which makes Pippa learn the model afresh."""
        return request.user.has_perm("conversations.delete_modelprofile")

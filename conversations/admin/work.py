from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from conversations.admin.base import ReadOnlyAdmin
from conversations.models import Job, ModelProfile


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ("kind", "subject", "due_at", "leased_until", "failures", "error")
    list_filter = ("kind",)


@admin.register(ModelProfile)
class ModelProfileAdmin(ReadOnlyAdmin):
    list_display = ("model", "token_ratio", "window", "window_learned_at")

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        """Deleting a profile makes Pippa learn the model afresh."""
        return request.user.has_perm("conversations.delete_modelprofile")

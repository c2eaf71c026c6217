"""The admin pages for projects and their files."""

from uuid import UUID

from django.contrib import admin
from django.db.models import Q

from conversations.admin.base import LogAdmin, ReadOnlyAdmin
from conversations.models import Project, ProjectFile


@admin.register(Project)
class ProjectAdmin(LogAdmin):
    account_path = "account"
    text_fields = ("name", "instructions")
    list_display = ("public_id", "account", "kept_apart", "deleted", "created_at")
    list_filter = ("deleted", "kept_apart", "account")
    list_select_related = ("account",)
    fields = (*list_display, "replaces_persona", "model", "private", "file_log")

    def matching_id(self, public_id: UUID) -> Q:
        return Q(public_id=public_id)


@admin.register(ProjectFile)
class ProjectFileAdmin(ReadOnlyAdmin):
    list_display = ("pk", "project", "turn", "tokens")
    list_select_related = ("project", "turn")
    fields = ("project", "turn", "attachment", "tokens")

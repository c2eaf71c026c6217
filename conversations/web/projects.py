"""Desktop views for the list of projects, a project's page, and their dialogs."""

from typing import Any
from uuid import UUID, uuid4

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect

from conversations import limits, reading
from conversations.llm import offers
from conversations.log import projects
from conversations.memory import document_job
from conversations.models import Conversation
from conversations.reminders.listing import in_conversations
from conversations.web.access import cleaned, desktop_view
from conversations.web.forms import ConversationForm, ListingForm
from conversations.web.heading import Heading
from pippa.accounts.models import Account

FIRST_ROWS, PAGE_ROWS = 10, 50
"""The first page of conversations is short, because the files come after it."""


class ProjectForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=limits.PROJECT_NAME_CHARACTERS,
        widget=forms.TextInput({"autocomplete": "off", "pattern": r".*\S.*", "dir": "auto"}),
    )
    instructions = forms.CharField(
        label=_("Instructions"),
        required=False,
        max_length=limits.PROJECT_INSTRUCTIONS_CHARACTERS,
        widget=forms.Textarea({"rows": 7, "dir": "auto"}),
        help_text=_("Pippa follows these in every conversation of the project."),
    )
    replaces_persona = forms.BooleanField(
        label=_("Use them in place of Pippa’s persona"),
        required=False,
        help_text=_("For another character: the instructions say who she is."),
    )
    kept_apart = forms.BooleanField(
        label=_("Keep this project apart"),
        required=False,
        help_text=_("Its conversations recall only each other and its files. They give and get no facts."),
    )


class NewProjectForm(ProjectForm):
    public_id = forms.UUIDField(widget=forms.HiddenInput)


class DeletionForm(forms.Form):
    conversations = forms.BooleanField(required=False)


class MoveForm(forms.Form):
    project_id = forms.UUIDField(required=False)


@desktop_view("GET")
def listing(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "projects/list.html", {"projects": reading.projects(account)})


@desktop_view("GET")
def page(request: HttpRequest, account: Account, project_id: UUID) -> HttpResponse:
    project, asked = reading.project(account, project_id), cleaned(ListingForm, request.GET)
    files = project.attachments
    context = {
        "project": project,
        "files": files,
        "unread_tokens": sum(file.notes.get("unread_rest", {}).get("tokens", 0) for file in files),
        "model": Heading(project.file_log, revision=0),
        "archived": asked["archived"],
        "has_archived": project.conversations.visible().filter(archived=True).exists(),
        "page": reading.conversations(
            account,
            project=project,
            limit=PAGE_ROWS if asked["cursor"] else FIRST_ROWS,
            cursor=asked["cursor"],
            archived=asked["archived"],
            superseded=False,
        ),
    }
    return render(request, "projects/page.html", context)


@desktop_view("GET", "POST")
def add(request: HttpRequest, account: Account) -> HttpResponse:
    """The dialog carries the new project's id, so submitting it twice makes one."""
    if request.method == "GET":
        return render(
            request, "projects/dialog.html", {"form": NewProjectForm(initial={"public_id": uuid4()})}
        )
    project, _created = projects.create_project(account, **_typed(NewProjectForm, request))
    return HttpResponseClientRedirect(reverse("project", args=[project.public_id]))


@desktop_view("GET", "POST")
def edit(request: HttpRequest, account: Account, project_id: UUID) -> HttpResponse:
    if request.method == "GET":
        project = reading.project(account, project_id)
        return render(
            request, "projects/dialog.html", {"form": ProjectForm(initial=vars(project)), "project": project}
        )
    projects.update_project(account, project_id, **_typed(ProjectForm, request))
    return HttpResponse(status=204)


def _typed(form: type[ProjectForm], request: HttpRequest) -> dict[str, Any]:
    """A browser counts a line break as one character, and may send it as two."""
    posted = request.POST.copy()
    posted["instructions"] = posted.get("instructions", "").replace("\r\n", "\n")
    return cleaned(form, posted)


@desktop_view("GET", "POST")
def model(request: HttpRequest, account: Account, project_id: UUID) -> HttpResponse:
    if request.method == "GET":
        heading = Heading(reading.project(account, project_id).file_log, revision=0)
        context = {"heading": heading, "offers": offers.for_account(account), "update": request.path}
        return render(request, "desktop/models.html", context)
    chosen = cleaned(ConversationForm, request.POST)
    projects.update_project(account, project_id, model=chosen["model"], confirm=chosen["confirm"])
    return HttpResponse(status=204)


@desktop_view("POST")
def remove_file(
    request: HttpRequest, account: Account, project_id: UUID, attachment_id: UUID
) -> HttpResponse:
    projects.remove_file(account, project_id, attachment_id)
    return HttpResponse(status=204)


@desktop_view("POST")
def read_rest(request: HttpRequest, account: Account, project_id: UUID) -> HttpResponse:
    for file in reading.project(account, project_id).attachments:
        if "unread_rest" in file.notes:
            document_job.read_rest(account, file.public_id)
    return HttpResponse(status=204)


@desktop_view("GET", "POST")
def delete(request: HttpRequest, account: Account, project_id: UUID) -> HttpResponse:
    """Ask first whether its conversations go too; then delete."""
    if request.method == "GET":
        project = reading.project(account, project_id)
        members = Conversation.objects.visible().filter(project=project)
        context = {
            "project": project,
            "count": members.listed().count(),
            "reminders": in_conversations(account, list(members)),
        }
        return render(request, "projects/dialog_delete.html", context)
    projects.delete_project(account, project_id, **cleaned(DeletionForm, request.POST))
    return HttpResponseClientRedirect(reverse("projects"))


@desktop_view("GET", "POST")
def move(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    if request.method == "GET":
        conversation = reading.conversation(account, conversation_id)
        context = {
            "conversation": conversation,
            "projects": reading.projects(account),
            "has_relatives": bool(reading.relatives(conversation)),
        }
        return render(request, "projects/dialog_move.html", context)
    projects.move_conversations(account, [conversation_id], **cleaned(MoveForm, request.POST))
    return HttpResponse(status=204)

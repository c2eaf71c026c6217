"""API views for projects, their files, and moving conversations among them."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits, reading
from conversations.log import projects
from conversations.log.conversations import check_model
from conversations.models import Project
from conversations.serializers import AttachmentSerializer
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import IdField, TextField, parsed, parsed_query
from pippa.base.api.schema import refusals


class BriefProjectSerializer(serializers.ModelSerializer[Project]):
    id = serializers.UUIDField(source="public_id")
    model = serializers.CharField(help_text="Empty for the default.")
    private = serializers.BooleanField(help_text="Its files and instructions go to private connections only.")

    class Meta:
        model = Project
        fields = read_only_fields = ("id", "name", "model", "private", "kept_apart", "created_at")


class ProjectSerializer(BriefProjectSerializer):
    """A `brief` list leaves out `instructions`, `replaces_persona` and `attachments`."""

    instructions = serializers.CharField(required=False)
    replaces_persona = serializers.BooleanField(required=False)
    attachments = AttachmentSerializer(many=True, required=False)

    class Meta:
        model = Project
        fields = read_only_fields = (
            *BriefProjectSerializer.Meta.fields,
            *("instructions", "replaces_persona", "attachments"),
        )


class ProjectsSerializer(serializers.Serializer[Any]):
    results = ProjectSerializer(many=True)


class ProjectsQuerySerializer(serializers.Serializer[Any]):
    brief = serializers.BooleanField(default=False, help_text="Leave out instructions and attachments.")


class ProjectFieldsSerializer(serializers.Serializer[Any]):
    name = TextField(max_length=limits.PROJECT_NAME_CHARACTERS, required=False)
    instructions = TextField(required=False, help_text="50,000 characters at most.")
    replaces_persona = serializers.BooleanField(required=False, help_text="The instructions say who she is.")
    model = TextField(
        max_length=200, required=False, help_text="One of /api/models, or empty for the default."
    )
    kept_apart = serializers.BooleanField(required=False)
    attachments = serializers.ListField(
        child=IdField(), max_length=limits.PROJECT_FILES, required=False, help_text="All its uploaded files."
    )


class NewProjectSerializer(ProjectFieldsSerializer):
    id = IdField()
    name = TextField(max_length=limits.PROJECT_NAME_CHARACTERS)


class ProjectChangeSerializer(ProjectFieldsSerializer):
    confirm = serializers.BooleanField(
        required=False, help_text="The person agrees that `model` takes a private one off its connection."
    )


class ProjectDeletionSerializer(serializers.Serializer[Any]):
    conversations = serializers.BooleanField(default=False, help_text="Delete its conversations too.")


class MoveSerializer(serializers.Serializer[Any]):
    conversation_ids = serializers.ListField(child=IdField(), max_length=limits.MOVED_AT_ONCE)
    project_id = IdField(allow_null=True, help_text="Null takes them out of any project.")


class Projects(APIView):
    @extend_schema(
        operation_id="projects_list", parameters=[ProjectsQuerySerializer], responses=ProjectsSerializer
    )
    def get(self, request: Request) -> Response:
        """Every project, by name."""
        is_brief = parsed_query(ProjectsQuerySerializer, request)["brief"]
        serializer = BriefProjectSerializer if is_brief else ProjectSerializer
        return Response({"results": serializer(reading.projects(account_of(request)), many=True).data})

    @extend_schema(
        request=NewProjectSerializer,
        responses={200: ProjectSerializer, 201: ProjectSerializer},
        extensions=refusals("project_deleted", "attachment_missing"),
    )
    def post(self, request: Request) -> Response:
        """Create a project. The same id again changes nothing."""
        account, body = account_of(request), parsed(NewProjectSerializer, request.data)
        # A repeat succeeds even if its model has been withdrawn since.
        if "model" in body and not account.projects.filter(public_id=body["id"]).exists():
            check_model(account, body["model"])
        project, created = projects.create_project(account, body.pop("id"), **body)
        return Response(ProjectSerializer(project).data, status=201 if created else 200)


class OneProject(APIView):
    @extend_schema(responses=ProjectSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        """The project. `/api/conversations?project=` lists its conversations."""
        return Response(ProjectSerializer(reading.project(account_of(request), project_id)).data)

    @extend_schema(
        request=ProjectChangeSerializer,
        responses=ProjectSerializer,
        extensions=refusals("confirmation_required", "attachment_missing"),
    )
    def patch(self, request: Request, project_id: UUID) -> Response:
        """Change only the fields that are sent. A file that `attachments` leaves out is erased."""
        changes = parsed(ProjectChangeSerializer, request.data)
        return Response(
            ProjectSerializer(projects.update_project(account_of(request), project_id, **changes)).data
        )

    @extend_schema(parameters=[ProjectDeletionSerializer], responses={204: None})
    def delete(self, request: Request, project_id: UUID) -> Response:
        """Erase its instructions and files for good. Repeating the call changes nothing."""
        query = parsed_query(ProjectDeletionSerializer, request)
        projects.delete_project(account_of(request), project_id, **query)
        return Response(status=204)


class ProjectFile(APIView):
    @extend_schema(
        request=None, responses={204: None}, extensions=refusals("attachment_missing", "too_large")
    )
    def put(self, request: Request, project_id: UUID, attachment_id: UUID) -> Response:
        """Add one uploaded file."""
        projects.add_files(account_of(request), project_id, [attachment_id])
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, project_id: UUID, attachment_id: UUID) -> Response:
        """Erase one file, with its passages and summaries."""
        projects.remove_file(account_of(request), project_id, attachment_id)
        return Response(status=204)


class Move(APIView):
    @extend_schema(
        request=MoveSerializer,
        responses={204: None},
        extensions=refusals(
            "conversation_not_found",
            "conversation_deleted",
            "temporary_conversation",
            "project_not_found",
            "project_deleted",
        ),
    )
    def post(self, request: Request) -> Response:
        """Move conversations, each with its forks, into a project or out of any."""
        projects.move_conversations(account_of(request), **parsed(MoveSerializer, request.data))
        return Response(status=204)

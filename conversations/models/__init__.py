"""The database models: the log, data derived from it, and the engine's own state."""

from conversations.models.connections import Connection, ModelChoice, Usage
from conversations.models.conversations import Conversation
from conversations.models.derived import ModelProfile, Summary
from conversations.models.documents import Document, DocumentSummary
from conversations.models.facts import Fact, FactReading, FactSource, FactTerm
from conversations.models.log import Attachment, Enclosure, LogHead, PartKind, Reply, Turn
from conversations.models.projects import Project, ProjectFile
from conversations.models.reminders import Reminder
from conversations.models.steps import Step
from conversations.models.suggestions import Suggestion
from conversations.models.web import WebSettings
from conversations.models.work import Job, ModelSettings, WorkerBeat

__all__ = [
    "Attachment",
    "Connection",
    "Conversation",
    "Document",
    "DocumentSummary",
    "Enclosure",
    "Fact",
    "FactReading",
    "FactSource",
    "FactTerm",
    "Job",
    "LogHead",
    "ModelChoice",
    "ModelProfile",
    "ModelSettings",
    "PartKind",
    "Project",
    "ProjectFile",
    "Reminder",
    "Reply",
    "Step",
    "Suggestion",
    "Summary",
    "Turn",
    "Usage",
    "WebSettings",
    "WorkerBeat",
]

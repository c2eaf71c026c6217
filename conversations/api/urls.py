"""Routes for the conversations API."""

from django.urls import path

from conversations.api import (
    attachments,
    consent_requests,
    context,
    conversations,
    events,
    facts,
    reminders,
    search,
    seen,
    steps,
    turns,
)

urlpatterns = [
    path("search", search.Search.as_view()),
    path("conversations", conversations.Conversations.as_view()),
    path("conversations/<id:conversation_id>", conversations.OneConversation.as_view()),
    path("conversations/<id:conversation_id>/family", conversations.Family.as_view()),
    path("conversations/<id:conversation_id>/turns", turns.Turns.as_view()),
    path("conversations/<id:conversation_id>/context", context.Preview.as_view()),
    path("turns/<id:request_id>", turns.OneTurn.as_view()),
    path("turns/<id:request_id>/cancel", turns.Cancel.as_view()),
    path("turns/<id:request_id>/retry", turns.Retry.as_view()),
    path("turns/<id:request_id>/seen", seen.Seen.as_view()),
    path("turns/<id:request_id>/attempts", turns.Attempts.as_view()),
    path("turns/<id:request_id>/titles", conversations.GivenTitles.as_view()),
    path("turns/<id:request_id>/context", context.TurnContext.as_view()),
    path("turns/<id:request_id>/events", events.TurnEvents.as_view()),
    path("consent-requests", consent_requests.ConsentRequests.as_view()),
    path("turns/<id:request_id>/steps/<id:step_id>", steps.OneStep.as_view()),
    path(
        "turns/<id:request_id>/steps/<id:step_id>/pictures/<int:number>",
        steps.StepPicture.as_view(),
        name="step-picture",
    ),
    path("turns/<id:request_id>/snooze", reminders.Snooze.as_view()),
    path("reminders", reminders.Reminders.as_view()),
    path("reminders/<id:reminder_id>", reminders.OneReminder.as_view()),
    path("events", events.AccountEvents.as_view()),
    path("attachments/<id:attachment_id>", attachments.OneAttachment.as_view(), name="attachment"),
    path("attachments/<id:attachment_id>/picture", attachments.Picture.as_view(), name="attachment-picture"),
    path("facts", facts.Facts.as_view()),
    path("facts/history", facts.History.as_view()),
    path("facts/<id:fact_id>", facts.OneFact.as_view()),
    path("facts/<id:fact_id>/sources", facts.Sources.as_view()),
    path(
        "attachments/<id:attachment_id>/read-rest",
        attachments.ReadRest.as_view(),
        name="attachment-read-rest",
    ),
    path("models", conversations.Models.as_view()),
]

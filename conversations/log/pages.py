"""Store the text of a web page with the step that read it, and delete it with the last such step."""

import uuid
from collections.abc import Mapping

from django.db.models import QuerySet

from conversations import limits
from conversations.log import attachments, attempts, files
from conversations.log.writing import writing
from conversations.models import Attachment, Reply, Step
from pippa.base.text import one_line


def keep(reply: Reply, step: Step, *, title: str, text: str, notes: Mapping[str, object]) -> Attachment:
    """Give a running step its page. One that the conversation has already is shared, with its summaries."""
    conversation, received = reply.turn.conversation, files.receive([text.encode()])
    page = None
    try:
        with writing(conversation.account_id) as write:
            attempts.append(reply, "", "")
            known = Attachment.objects.filter(steps__turn__conversation=conversation, sha256=received.sha256)
            page = known.filter(notes__url=notes["url"]).first() or Attachment.objects.create(
                account_id=conversation.account_id,
                public_id=uuid.uuid4(),
                file_key=received.key,
                name=one_line(title, limits.FILE_NAME_CHARACTERS),
                content_type="text/plain",
                size=received.size,
                sha256=received.sha256,
                reading=Attachment.Reading.DOCUMENT,
                notes=notes,
                text=text,
            )
            row = Step.objects.filter(pk=step.pk)
            # A step that runs again after a crash may find that the page has changed.
            replaced = _pages_of(row)
            row.update(page=page)
            _retire_unused(replaced)
            write.change(conversation, has_pages=True)
    finally:
        if page is None or page.file_key != received.key:
            files.remove(received.key)
    return page


def delete_steps(steps: QuerySet[Step]) -> None:
    """Delete the steps, and the pages that no other step holds. Call this inside a write."""
    pages = _pages_of(steps)
    steps.only("pk").delete()
    _retire_unused(pages)


def _pages_of(steps: QuerySet[Step]) -> list[int]:
    return list(steps.exclude(page=None).values_list("page", flat=True))


def _retire_unused(pages: list[int]) -> None:
    attachments.retire(Attachment.objects.filter(attachments.UNCLAIMED, pk__in=pages))

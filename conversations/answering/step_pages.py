"""Store the web pages that a batch of steps read, and wait briefly for the long ones' summaries."""

from collections.abc import Callable

from conversations.answering import long_documents
from conversations.answering.reply_writer import ReplyWriter
from conversations.log import pages, steps
from conversations.models import Document, Step
from conversations.tools import long_pages, results
from conversations.tools.base import KeptPage, Result


class StepPages:
    def __init__(self, writer: ReplyWriter, room: int) -> None:
        self._writer, self._room = writer, room
        self._held: list[tuple[Step, Document, Callable[[Document], Result]]] = []

    def keep(self, step: Step, page: KeptPage) -> bool:
        """Store the step's page. Return whether its result now waits for `finish_steps`."""
        reply = self._writer.reply
        stored = pages.keep(reply, step, title=page.title, text=page.text, notes=page.notes)
        if page.with_summaries:
            document = long_pages.request_summaries(reply.turn, stored, read_in=reply.turn)
            self._held.append((step, document, page.with_summaries))
        return page.with_summaries is not None

    def finish_steps(self) -> None:
        """Wait once for all the pages, then store each result with the summaries that there are."""
        if not self._held:
            return
        ids = {document.pk for _, document, _ in self._held}
        long_documents.wait(self._writer, ids)
        latest = Document.objects.in_bulk(ids)
        for step, document, with_summaries in self._held:
            result = results.stored(with_summaries(latest.get(document.pk, document)), self._room, 0)
            steps.finish(self._writer.reply, step, status=Step.Status.DONE, **result)

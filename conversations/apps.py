"""Connect the layers' signal receivers and system checks when Django starts."""

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ConversationsConfig(AppConfig):
    name = "conversations"
    verbose_name = _("Conversations")

    def ready(self) -> None:
        from conversations.facts import receivers as fact_receivers  # noqa: F401
        from conversations.llm import checks  # noqa: F401
        from conversations.memory import receivers  # noqa: F401
        from conversations.recall.index import indexer  # noqa: F401
        from conversations.reminders import receivers as reminder_receivers  # noqa: F401
        from conversations.tools import receivers as tool_receivers  # noqa: F401
        from conversations.tools.web import config  # noqa: F401

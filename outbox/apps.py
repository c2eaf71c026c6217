"""The outbox app's configuration."""

from django.apps import AppConfig


class OutboxConfig(AppConfig):
    name = "outbox"

    def ready(self) -> None:
        from outbox.push import queueing  # noqa: F401

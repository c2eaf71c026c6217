"""The ASGI application, with its limits on request size."""

import os
from io import BytesIO

import django
from django.conf import settings
from django.core.handlers.asgi import ASGIRequest

from conversations import limits
from pippa.base.http.body_limit import BodyLimit, Limit, Scope
from pippa.base.http.handler import PooledHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "pippa.settings")
django.setup(set_prefix=False)

_handler = PooledHandler()


async def _identify(scope: Scope) -> int | None:
    # It imports models, which needs Django set up.
    from pippa.accounts.authentication import account_id_in

    return await _handler.on_view_thread(account_id_in, ASGIRequest(scope, BytesIO()))


application = BodyLimit(
    _handler,
    (
        Limit(
            "/accounts/|/admin/login/|/api/devices$", limits.SIGN_IN_BYTES, "This form takes 8 KB at most."
        ),
        Limit("/admin/accounts/", limits.ACCOUNT_FORM_BYTES, "This form takes 64 KB at most."),
        Limit("/api/attachments/", limits.ATTACHMENT_BYTES, "An attachment can be 50 MB at most."),
        Limit("/api/dictation", limits.ATTACHMENT_BYTES, "A dictation can be 50 MB at most."),
        Limit("/settings/import", limits.ARCHIVE_BYTES, "An export can be 4 GB at most.", at_once=4),
        Limit("/", settings.DATA_UPLOAD_MAX_MEMORY_SIZE, "A message can hold 1 MB of text at most."),
    ),
    _identify,
)

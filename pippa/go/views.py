"""Serve Pippa Go's page, manifest, translations and service worker."""

import json
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import conditional_page, require_safe
from django.views.i18n import JavaScriptCatalog

from pippa.go import release


@require_safe
@conditional_page
@cache_control(no_cache=True)
def shell(request: HttpRequest) -> HttpResponse:
    """Render the app's page without the request, so that no login data reaches the phone's cache."""
    return HttpResponse(render_to_string(release.SHELL_TEMPLATE))


class FirstLoadCatalog(JavaScriptCatalog):
    """The translations that the chat screen needs. The first sheet to open loads the whole catalogue."""

    def get_catalog(self) -> dict[str, Any]:
        source = release.first_load_source()
        return {
            message: translation
            for message, translation in super().get_catalog().items()
            if json.dumps(message.rpartition("\x04")[2], ensure_ascii=False) in source
        }


catalog = conditional_page(FirstLoadCatalog.as_view(packages=["conversations"]))


@require_safe
@cache_control(no_cache=True)
def manifest(request: HttpRequest) -> HttpResponse:
    home = reverse("go:shell")
    icon = {"src": static("go/icon.png"), "sizes": "512x512", "type": "image/png"}
    return JsonResponse(
        {
            "name": "Pippa Go",
            "short_name": _("Pippa"),
            "description": _("Talk to Pippa, with or without a connection."),
            "id": home,
            "start_url": home,
            "scope": home,
            "display": "standalone",
            "background_color": "#fbfaf6",
            "theme_color": "#fbfaf6",
            "icons": [{**icon, "purpose": purpose} for purpose in ("any", "maskable")],
            "share_target": {
                "action": reverse("go:share"),
                "method": "POST",
                "enctype": "multipart/form-data",
                "params": {
                    "title": "title",
                    "text": "text",
                    "url": "url",
                    "files": [{"name": "files", "accept": ["*/*"]}],
                },
            },
        },
        content_type="application/manifest+json",
    )


@csrf_exempt
def share(request: HttpRequest) -> HttpResponse:
    """Have the app say that a share was lost. One comes here only if the service worker is missing."""
    return HttpResponseRedirect(f"{reverse('go:shell')}#share-failed", status=303)


@require_safe
@cache_control(no_cache=True)
def worker(request: HttpRequest) -> HttpResponse:
    """Serve the service worker. It names the release, because browsers reinstall it when it changes."""
    current = json.dumps(asdict(release.current()), separators=(",", ":"))
    script = f'import {{ serve }} from "{static("go/worker.js")}";\nserve({current});\n'
    return HttpResponse(script, "text/javascript; charset=utf-8")

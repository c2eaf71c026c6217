"""The health check, the scripts' translations and the error views."""

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.cache import patch_cache_control
from django.utils.translation import gettext as _
from django.views import defaults
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import conditional_page
from django.views.i18n import JavaScriptCatalog

from pippa.accounts.models import Engine
from pippa.base.http import static_version
from pippa.errors import NotFound, Refusal


@never_cache
def health(request: HttpRequest) -> HttpResponse:
    Engine.objects.exists()
    return JsonResponse({"status": "ok"})


@conditional_page
def catalog(request: HttpRequest) -> HttpResponseBase:
    """Serve the scripts' translations. A browser may keep them if it asked for this very version."""
    response = JavaScriptCatalog.as_view(packages=["conversations"])(request)
    if request.GET.get("version") == static_version.catalog_version():
        patch_cache_control(response, private=True, max_age=static_version.FOR_GOOD_SECONDS, immutable=True)
    return response


@csrf_exempt
def unknown_api_route(request: HttpRequest) -> HttpResponse:
    refusal = NotFound("not_found", _("There is no such route. /api/schema lists them."))
    return JsonResponse(refusal.as_json(), status=refusal.status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.bad_request(request, exception)
    if isinstance(exception, DisallowedHost):
        refusal = Refusal("unknown_host", _("Pippa does not know this address. Set PIPPA_PUBLIC_URL to it."))
    else:
        refusal = Refusal("bad_request", _("The request could not be read."))
    return JsonResponse(refusal.as_json(), status=refusal.status)


def server_error(request: HttpRequest) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.server_error(request)
    refusal = Refusal("server_error", _("Something went wrong in the engine. Its log has the details."))
    return JsonResponse(refusal.as_json(), status=500)

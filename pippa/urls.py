"""The root URL configuration."""

from django.contrib import admin
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView

from pippa import views

admin.site.site_header = admin.site.site_title = "Pippa"

urlpatterns = [
    path("healthz", views.health),
    path("translations.js", views.catalog, name="javascript-catalog"),
    path("admin/", admin.site.urls),
    path("api/schema", SpectacularJSONAPIView.as_view(authentication_classes=[])),
    path("api/", include("conversations.api.urls")),
    path("", include("pippa.accounts.urls")),
    path("", include("conversations.web.urls")),
    path("", include("conversations.archive.urls")),
    path("", include("outbox.urls")),
    path("go/", include("pippa.go.urls")),
    path("", include("pippa.preferences.urls")),
    re_path(r"^api(?:/|$)", views.unknown_api_route),
]

handler400 = views.bad_request
handler500 = views.server_error

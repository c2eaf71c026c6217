"""Routes for Pippa Go."""

from django.urls import path

from pippa.go import views

app_name = "go"
urlpatterns = [
    path("", views.shell, name="shell"),
    path("manifest.webmanifest", views.manifest, name="manifest"),
    # A service worker controls only the addresses beside and below its own.
    path("worker.js", views.worker, name="worker"),
    path("share", views.share, name="share"),
    path("translations.js", views.catalog, name="catalog"),
]

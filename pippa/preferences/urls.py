"""Routes for the settings pages, and for the same preferences in the API."""

from django.urls import include, path

import pippa.base.api.parsing  # noqa: F401  Registers the `id` converter.
from pippa.preferences import api, connections_api, devices, household, personal, tools

urlpatterns = [
    path("api/account", api.OwnAccount.as_view()),
    path("api/connections", connections_api.Connections.as_view()),
    path("api/connections/<str:name>", connections_api.OneConnection.as_view()),
    path("api/models/choices", connections_api.ModelChoices.as_view()),
    path("api/usage", connections_api.TokenUsage.as_view()),
    path("settings/", personal.preferences, name="settings"),
    path("settings/password/", personal.password, name="settings-password"),
    path("settings/devices/", devices.page, name="settings-devices"),
    path("settings/devices/code", devices.offer_code, name="settings-pairing-code"),
    path("settings/devices/newcomer", devices.pairing_status, name="settings-newcomer"),
    path("settings/devices/<id:device_id>/rename", devices.rename, name="settings-device-rename"),
    path("settings/devices/<id:device_id>/revoke", devices.revoke, name="settings-device-revoke"),
    path("settings/model/", include("pippa.preferences.model_urls")),
    path("settings/connections/", include("pippa.preferences.connections_pages")),
    path("settings/tools/", tools.page, name="settings-tools"),
    path("settings/tools/mcp/", include("pippa.preferences.mcp")),
    path("settings/tools/web", tools.save_web, name="settings-web"),
    path("settings/tools/web/test", tools.test_web, name="settings-web-test"),
    path("settings/household/", household.page, name="settings-household"),
    path("settings/household/invite", household.invite, name="settings-invite"),
    path("settings/household/withdraw", household.withdraw, name="settings-withdraw"),
]

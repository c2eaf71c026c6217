"""Routes for the outbox health page, the health report API and push."""

from django.urls import path

from outbox import api, views
from outbox.push import api as push_api

app_name = "outbox"

urlpatterns = [
    path("outbox/", views.page, name="page"),
    path("outbox/refresh", views.refresh, name="refresh"),
    path("outbox/notice", views.notice, name="notice"),
    path("outbox/push/<id:subscription_id>/test", views.test_push, name="test-push"),
    path("api/devices/self/outbox", api.OwnOutbox.as_view()),
    path("api/push-key", push_api.PublicKey.as_view()),
    path("api/devices/self/push", push_api.OwnSubscription.as_view()),
    path("api/devices/self/push/test", push_api.Test.as_view()),
]

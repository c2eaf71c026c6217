from django.urls import path

from conversations.recall import api

urlpatterns = [
    path("api/search", api.Search.as_view()),
]

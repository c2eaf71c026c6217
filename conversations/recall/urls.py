from django.urls import path

from conversations.recall import api, views

urlpatterns = [
    path("api/search", api.Search.as_view()),
    path("search/", views.search_page, name="search"),
    path("t/<id:request_id>/saw", views.saw, name="turn-saw"),
]

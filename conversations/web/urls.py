from django.urls import path
from django.views.generic import TemplateView

urlpatterns = [
    path("", TemplateView.as_view(template_name="page.html"), name="home"),
    path("c/<uuid:conversation_id>", TemplateView.as_view(template_name="page.html"), name="conversation"),
]

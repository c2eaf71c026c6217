import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "pippa.settings")
# `pippa serve` runs Django's checks itself, once.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("pippa", include=["conversations.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()

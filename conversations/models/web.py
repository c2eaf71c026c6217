"""What the owner chose about the web."""

from django.db import models
from django.db.models import Q


class WebSettings(models.Model):
    """The search engine chosen under Settings. Without a row the web is off, unless PIPPA_SEARCH is set."""

    ONLY_ROW = 1

    engine = models.CharField(max_length=20)
    url = models.CharField(max_length=500, blank=True)
    key = models.CharField(max_length=1000, blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_row_of_web_settings")]

    def __str__(self) -> str:
        return self.engine

"""Give templates the last good backup."""

from django import template

from pippa.operations import backup

register = template.Library()
register.simple_tag(backup.last, name="last_backup")

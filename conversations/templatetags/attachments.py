"""The template filters that say what was left out of an attachment."""

from django import template

from conversations.attachments import extract_job

register = template.Library()
register.filter("notice", extract_job.notice)
register.filter("problem", extract_job.explain)

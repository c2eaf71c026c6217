"""The template filters that say what was left out of an attachment."""

from django import template

from conversations.attachments import notices

register = template.Library()
register.filter("notice", lambda attachment: notices.notice(attachment.notes))
register.filter("problem", notices.explain)

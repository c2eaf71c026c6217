from django import template

from conversations.web.shelf import Shelf, shelf
from pippa.accounts.models import Account

register = template.Library()


@register.simple_tag
def shelf_of(account: Account) -> Shelf:
    """Lets any app's page extend the frame without its view knowing about the sidebar."""
    return shelf(account)

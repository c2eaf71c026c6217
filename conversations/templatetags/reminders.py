"""Template filters that describe reminders."""

from django import template

from conversations.reminders import listing, wording

register = template.Library()
register.filter("when", wording.when)
register.filter("problem", wording.problem)
register.filter("reminders_set", listing.set_in)
register.filter("moment", wording.moment)

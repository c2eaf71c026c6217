"""Name the conversations and facts that steps quote, for the check that is made as a request is sent."""

from collections.abc import Sequence

from conversations.llm.privacy import Origin
from conversations.models import Conversation, Step
from conversations.reminders.quoting import known_in
from conversations.tools import references


def of_steps(reader: Conversation, steps: Sequence[Step]) -> Origin:
    origin = Origin.of(reader)
    named = [each for step in steps for each in references.parsed(step.references)]
    turn_ids = [each.request_id for each in named if isinstance(each, references.OfTurn)]
    fact_ids = [key for each in named if isinstance(each, references.Facts) for key in each.facts]
    reminder_ids = [key for each in named if isinstance(each, references.Reminders) for key in each.reminders]
    if turn_ids:
        turns = references.readable_turns(reader).filter(request_id__in=turn_ids)
        origin = origin.including(conversations=turns.values_list("conversation", flat=True))
    if fact_ids:
        facts = references.readable_facts(reader).filter(public_id__in=fact_ids)
        origin = origin.including(facts=facts.values_list("pk", flat=True))
    if reminder_ids:
        reminders = known_in(reader).filter(public_id__in=reminder_ids)
        origin = origin.including(conversations=reminders.values_list("conversation", flat=True))
    return origin

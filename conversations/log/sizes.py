"""Measure stored text without loading it, to keep each write of bulk work short."""

from django.db.models import BigIntegerField, Expression, F, Func, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from conversations.log.writing import WRITE_CHARACTERS
from conversations.models import Enclosure, Reply, Step, Turn
from pippa.base.expressions import Bytes

BATCH_BYTES = WRITE_CHARACTERS * 2 // 3
TURN_BYTES = 600
"""A turn's rows take about as long to write as this much text."""


def first_batch(turns: QuerySet[Turn], most: int) -> list[Turn]:
    """Return as many of the first turns as one write can copy or erase, and at least one."""
    size = (
        Bytes("text")
        + _total(Reply, Bytes("text") + Bytes("reasoning"))
        + _total(Step, Bytes("arguments") + Bytes("result"))
        + _total(Enclosure, F("attachment__text_bytes"))
    )
    keys, total = list[int](), 0
    # A few rows at a time, so that the text of those that do not fit is not measured.
    for key, each in turns.values_list("pk", size)[:most].iterator(4):
        total += TURN_BYTES + each
        if keys and total > BATCH_BYTES:
            break
        keys.append(key)
    return list(turns.filter(pk__in=keys))


def _total(model: type[Reply | Step | Enclosure], size: Expression | F) -> Coalesce:
    rows = model._base_manager.filter(turn=OuterRef("pk")).order_by()
    total = Subquery(rows.values(total=Func(size, template="CAST(SUM(%(expressions)s) AS bigint)")))
    return Coalesce(total, 0, output_field=BigIntegerField())

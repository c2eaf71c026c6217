"""The index. `pippa reindex` makes all of it again from the log."""

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from conversations import limits
from conversations.models import Conversation, Turn
from pippa.accounts.models import Account

PIECE_BITS = 16
"""The lowest bits of a passage's key number it within its message."""


class IsShown(models.Func):
    """Whether the passage with this key is not hidden by its `LongMessage`. Plain SQL compiles quickest."""

    template = (
        "NOT EXISTS (SELECT 1 FROM recall_longmessage hiding"
        f" WHERE hiding.id = %(expressions)s / {1 << PIECE_BITS} * {1 << PIECE_BITS}"
        " AND hiding.next_key <= %(expressions)s)"
    )
    output_field = models.BooleanField()


class ShownPassages(models.Manager["Passage"]):
    def get_queryset(self) -> models.QuerySet["Passage"]:
        return super().get_queryset().filter(IsShown("pk"))


class Passage(models.Model):
    """A question, an answer, or a piece of a long one or of an attached document."""

    id = models.BigIntegerField(primary_key=True, help_text="Its conversation, turn, side and piece, packed.")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="passages")
    file_name = models.CharField(max_length=limits.FILE_NAME_CHARACTERS, blank=True)
    said_at = models.DateTimeField()
    text = models.TextField()

    objects = ShownPassages()
    stored = models.Manager["Passage"]()
    """With the hidden ones, which may hold erased words. Only for writing the index."""

    def __str__(self) -> str:
        return f"Passage {self.pk}"


class LongMessage(models.Model):
    """A question with its files, or an answer, that is indexed in batches, and how far that has got."""

    id = models.BigIntegerField(primary_key=True, help_text="The key of its first passage.")
    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    signature = models.TextField(blank=True, help_text="Of the texts that its passages are cut from.")
    next_key = models.BigIntegerField(
        null=True, blank=True, help_text="Its passages are hidden from this one on. Null once it is indexed."
    )
    part = models.PositiveIntegerField(default=0, help_text="Which of its texts the next passage is from.")
    offset = models.PositiveIntegerField(default=0, help_text="Where in that text.")
    may_lag = models.BooleanField(default=False, help_text="What is left is not worth a search's wait.")
    afresh = models.BooleanField(default=False, help_text="Unchanged passages are written again too.")

    class Meta:
        indexes = [
            models.Index(fields=["account"], condition=models.Q(next_key__isnull=False), name="index_backlog")
        ]

    def __str__(self) -> str:
        return f"Long message {self.pk}"


class TermsField(models.TextField[str, str]):
    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "tsvector" if connection.vendor == "postgresql" else "text"


class Terms(models.Model):
    """What a passage is found by. An FTS5 table on SQLite, and a table with a GIN index on PostgreSQL."""

    passage = models.OneToOneField(Passage, models.CASCADE, primary_key=True, db_column="rowid")
    terms = TermsField()

    def __str__(self) -> str:
        return f"Terms of passage {self.pk}"


class Volume(models.Model):
    """How much is indexed in one conversation or, without a conversation, in a whole account."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    conversation = models.OneToOneField(Conversation, models.CASCADE, null=True, blank=True)
    newest_conversation_id = models.BigIntegerField(default=0)
    turn_count = models.BigIntegerField(default=0)
    passage_count = models.BigIntegerField(default=0)
    typed_tokens = models.BigIntegerField(default=0)
    answer_tokens = models.BigIntegerField(default=0)
    outdated_below = models.BigIntegerField(
        default=0, help_text="Passages with lower keys are uncounted, and have an earlier release's terms."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["account"], condition=models.Q(conversation=None), name="one_volume_per_account"
            )
        ]

    def __str__(self) -> str:
        return f"{self.passage_count} passages"


class Vector(models.Model):
    """What a passage means, to one embedding model."""

    passage = models.OneToOneField(Passage, models.CASCADE)
    model = models.CharField(max_length=200)
    signs = models.BinaryField(help_text="A bit a dimension, for a rough first pass.")
    values = models.BinaryField(help_text="A signed byte a dimension.")

    def __str__(self) -> str:
        return f"Vector of passage {self.passage_id}"

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0020_suggestions"),
        ("recall", "0003_queue_updates"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LongMessage",
            fields=[
                (
                    "id",
                    models.BigIntegerField(
                        help_text="The key of its first passage.", primary_key=True, serialize=False
                    ),
                ),
                (
                    "signature",
                    models.TextField(blank=True, help_text="Of the texts that its passages are cut from."),
                ),
                (
                    "next_key",
                    models.BigIntegerField(
                        blank=True,
                        help_text="Its passages are hidden from this one on. Null once it is indexed.",
                        null=True,
                    ),
                ),
                (
                    "part",
                    models.PositiveIntegerField(
                        default=0, help_text="Which of its texts the next passage is from."
                    ),
                ),
                ("offset", models.PositiveIntegerField(default=0, help_text="Where in that text.")),
                (
                    "may_lag",
                    models.BooleanField(
                        default=False, help_text="What is left is not worth a search's wait."
                    ),
                ),
                (
                    "afresh",
                    models.BooleanField(default=False, help_text="Unchanged passages are written again too."),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="conversations.turn"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("next_key__isnull", False)),
                        fields=["account"],
                        name="index_backlog",
                    )
                ],
            },
        ),
    ]

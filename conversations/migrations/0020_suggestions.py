import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0019_temporary"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="fact",
            name="imported_from",
            field=models.CharField(
                blank=True,
                default="",
                help_text="The source of the suggestion that was accepted.",
                max_length=40,
            ),
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("fact", "Memory"), ("instructions", "Instructions")],
                        default="fact",
                        max_length=12,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("waiting", "Pending"), ("accepted", "Accepted"), ("declined", "Declined")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("source", models.CharField(help_text="The product's name, or `pasted`.", max_length=40)),
                (
                    "project_id",
                    models.UUIDField(
                        blank=True,
                        help_text="The project that instructions are for, which may be imported later.",
                        null=True,
                    ),
                ),
                ("said_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "suggestion",
                "verbose_name_plural": "suggestions",
                "constraints": [
                    models.UniqueConstraint(fields=("account", "public_id"), name="one_suggestion_per_id"),
                    models.CheckConstraint(
                        condition=models.Q(("status", "waiting"), ("text", ""), _connector="OR"),
                        name="decided_suggestion_has_no_words",
                    ),
                ],
            },
        ),
    ]

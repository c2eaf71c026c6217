import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0007_documents"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Reminder",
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
                        choices=[("say", "Say it to me"), ("ask", "Answer it for me")],
                        default="say",
                        max_length=3,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("paused", "Paused"),
                            ("done", "Done"),
                            ("ended", "Ended"),
                        ],
                        default="active",
                        max_length=6,
                    ),
                ),
                (
                    "at",
                    models.DateTimeField(
                        blank=True, help_text="The time of one that does not repeat.", null=True
                    ),
                ),
                ("cron", models.CharField(blank=True, max_length=200)),
                ("time_zone", models.CharField(max_length=64)),
                ("starts_at", models.DateTimeField(blank=True, null=True)),
                ("next_at", models.DateTimeField(blank=True, null=True)),
                (
                    "planned_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="The clock's time when the next repeat was worked out.",
                        null=True,
                    ),
                ),
                (
                    "failures",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Its answers that failed in a row."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "reminder",
                "verbose_name_plural": "reminders",
            },
        ),
        migrations.RemoveConstraint(
            model_name="turn",
            name="one_answer_under_way",
        ),
        migrations.AddField(
            model_name="turn",
            name="due_at",
            field=models.DateTimeField(blank=True, help_text="When its reminder fell due.", null=True),
        ),
        migrations.AddField(
            model_name="turn",
            name="initiator",
            field=models.CharField(
                choices=[("person", "The person"), ("pippa", "Pippa")], default="person", max_length=6
            ),
        ),
        migrations.AddField(
            model_name="reminder",
            name="account",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reminders",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="reminder",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reminders",
                to="conversations.conversation",
            ),
        ),
        migrations.AddField(
            model_name="reminder",
            name="source",
            field=models.ForeignKey(
                blank=True,
                help_text="The turn in which Pippa set it, or which was snoozed.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reminders_set",
                to="conversations.turn",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="reminder",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="turns",
                to="conversations.reminder",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("reminder__isnull", False)), fields=["reminder"], name="turns_by_reminder"
            ),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "answering")),
                fields=("conversation", "initiator"),
                name="one_answer_under_way",
            ),
        ),
        migrations.AddIndex(
            model_name="reminder",
            index=models.Index(fields=["next_at"], name="reminders_by_next_time"),
        ),
        migrations.AddIndex(
            model_name="reminder",
            index=models.Index(fields=["planned_at"], name="reminders_by_planning_time"),
        ),
        migrations.AddConstraint(
            model_name="reminder",
            constraint=models.UniqueConstraint(fields=("account", "public_id"), name="one_reminder_per_id"),
        ),
        migrations.AddConstraint(
            model_name="reminder",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("next_at__isnull", False), ("status", "active")),
                    models.Q(models.Q(("status", "active"), _negated=True), ("next_at", None)),
                    _connector="OR",
                ),
                name="active_reminders_have_a_time",
            ),
        ),
    ]

import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0008_reminders"),
    ]

    operations = [
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4)),
                (
                    "position",
                    models.PositiveIntegerField(help_text="Its place among all the turn's steps, from 1."),
                ),
                (
                    "attempt",
                    models.PositiveIntegerField(
                        help_text="The latest attempt that made it or went on from it."
                    ),
                ),
                (
                    "round",
                    models.PositiveSmallIntegerField(
                        help_text="Which of the model's messages called it, from 1. 0 if the engine did."
                    ),
                ),
                ("tool", models.CharField(max_length=200)),
                ("changes", models.BooleanField(default=False, help_text="It may change the world.")),
                ("outside", models.BooleanField(default=False, help_text="It reaches beyond the engine.")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("awaiting_approval", "Awaiting consent"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("declined", "Declined"),
                            ("unknown", "Outcome unknown"),
                        ],
                        default="running",
                        max_length=20,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("tool_asks", "Tool Asks"),
                            ("repeat", "Repeat"),
                            ("read_outside", "Read Outside"),
                            ("private", "Private"),
                            ("person", "Person"),
                            ("next_message", "Next Message"),
                            ("expired", "Expired"),
                            ("stopped", "Stopped"),
                            ("interrupted", "Interrupted"),
                        ],
                        max_length=20,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("approved_at", models.DateTimeField(blank=True, null=True)),
                (
                    "started_at",
                    models.DateTimeField(blank=True, help_text="Set before the tool is called.", null=True),
                ),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("picture_count", models.PositiveSmallIntegerField(default=0)),
                (
                    "message",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="What else the model sent with the call, to be sent back to it.",
                    ),
                ),
                (
                    "arguments",
                    models.TextField(blank=True, help_text="JSON, unless the model wrote something else."),
                ),
                ("result", models.TextField(blank=True)),
                (
                    "references",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="The turns and files that the result quotes, without their text.",
                    ),
                ),
                (
                    "sources",
                    models.JSONField(
                        blank=True, default=list, help_text="The title and url of each web page."
                    ),
                ),
                (
                    "notes",
                    models.JSONField(
                        blank=True, default=dict, help_text="What the tool keeps for later steps."
                    ),
                ),
                (
                    "pictures",
                    models.JSONField(
                        blank=True, default=list, help_text="The content_type and base64 of each."
                    ),
                ),
            ],
            options={
                "verbose_name": "step",
                "verbose_name_plural": "steps",
                "ordering": ["position"],
            },
        ),
        migrations.RemoveConstraint(
            model_name="turn",
            name="one_answer_under_way",
        ),
        migrations.AddField(
            model_name="turn",
            name="pause",
            field=models.CharField(
                blank=True,
                choices=[("asking", "Awaiting consent"), ("ready", "Ready to go on")],
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="step_count",
            field=models.PositiveIntegerField(default=0, help_text="Spares a query when there are no steps."),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                condition=models.Q(("pause", ""), ("status", "answering")),
                fields=("conversation",),
                name="one_answer_under_way",
            ),
        ),
        migrations.AddField(
            model_name="step",
            name="turn",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="steps",
                to="conversations.turn",
            ),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("turn", "position"), name="one_step_per_place"),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status__in", ["awaiting_approval", "declined"]), _negated=True),
                    ("started_at", None),
                    _connector="OR",
                ),
                name="no_step_runs_without_consent",
            ),
        ),
    ]

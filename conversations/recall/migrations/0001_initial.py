import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import conversations.recall.models

TERMS_TABLE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE recall_terms USING fts5(terms, tokenize=ascii, detail=none, columnsize=0)",
    ],
    "postgresql": [
        "CREATE TABLE recall_terms (rowid bigint PRIMARY KEY, terms tsvector NOT NULL)",
        # Every look-up reads the whole pending list, so it is kept short.
        "CREATE INDEX recall_terms_gin ON recall_terms USING gin (terms) WITH (gin_pending_list_limit = 256)",
    ],
}


def create_terms(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in TERMS_TABLE[editor.connection.vendor]:
        editor.execute(statement)


def drop_terms(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE recall_terms")


class Migration(migrations.Migration):
    initial = True

    dependencies = [("conversations", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigIntegerField(
                        help_text="Its place: see conversations.recall.keys.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("file_name", models.CharField(blank=True, max_length=255)),
                ("said_at", models.DateTimeField()),
                ("text", models.TextField()),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="conversations.turn",
                    ),
                ),
            ],
        ),
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.RunPython(create_terms, drop_terms)],
            state_operations=[
                migrations.CreateModel(
                    name="Terms",
                    fields=[
                        (
                            "passage",
                            models.OneToOneField(
                                db_column="rowid",
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                serialize=False,
                                to="recall.passage",
                            ),
                        ),
                        ("terms", conversations.recall.models.TermsField()),
                    ],
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=200)),
                ("signs", models.BinaryField(help_text="A bit a dimension, for a rough first pass.")),
                ("values", models.BinaryField(help_text="A signed byte a dimension.")),
                (
                    "passage",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="recall.passage"),
                ),
            ],
        ),
    ]

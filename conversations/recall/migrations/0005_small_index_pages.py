from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def use_small_pages(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Have FTS5 write pages of 500 bytes, not 4,050. Those that it has written stay readable.

    A write merges a fixed number of pages, under the lock, and a look-up reads a page from its start.
    """
    if editor.connection.vendor == "sqlite":
        editor.execute("INSERT INTO recall_terms (recall_terms, rank) VALUES ('pgsz', 500)")


class Migration(migrations.Migration):
    dependencies = [("recall", "0004_long_messages")]

    operations = [migrations.RunPython(use_small_pages, migrations.RunPython.noop)]

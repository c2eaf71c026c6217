from django.db import migrations, models

from pippa.base.expressions import Bytes


class Migration(migrations.Migration):
    dependencies = [("conversations", "0020_suggestions")]

    operations = [
        migrations.AddField(
            model_name="attachment",
            name="text_bytes",
            field=models.GeneratedField(
                expression=Bytes("text"), output_field=models.BigIntegerField(), db_persist=True
            ),
        ),
        # Move the text to the end of the row. No operation orders columns, so this reorders Django's record
        # of them, and then has SQLite rebuild the table for a change that leaves the column as it is.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveField(model_name="attachment", name="text"),
                migrations.AddField(
                    model_name="attachment", name="text", field=models.TextField(blank=True, null=True)
                ),
            ]
        ),
        migrations.AlterField(model_name="attachment", name="text", field=models.TextField(blank=True)),
    ]

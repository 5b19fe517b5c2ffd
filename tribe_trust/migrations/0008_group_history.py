"""Apart from the change of schema, which PostgreSQL cannot make in one transaction with a change of rows."""

from typing import Any

from django.db import migrations


def start_histories(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    groups = apps.get_model("tribe_trust", "Group").objects.using(database)
    event = apps.get_model("tribe_trust", "GroupEvent")
    # Votes on one's own work are no longer a finding.
    groups.filter(kind="own").delete()
    events = [event(group=each, what="found", size=each.size, created=each.found_at) for each in groups.all()]
    event.objects.using(database).bulk_create(events, batch_size=1000)


class Migration(migrations.Migration):
    dependencies = [("tribe_trust", "0007_findings_marks_evidence")]

    operations = [migrations.RunPython(start_histories, migrations.RunPython.noop)]

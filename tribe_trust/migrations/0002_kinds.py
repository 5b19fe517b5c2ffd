import time

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def name_kinds(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    topics = apps.get_model("tribe_trust", "Topic").objects.using(schema_editor.connection.alias)
    topics.filter(scale_low__isnull=False).update(kind="rating")


def refit_everything(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Stored trust has another form now. The old results stay until the new ones replace them."""
    database = schema_editor.connection.alias
    marks = apps.get_model("tribe_trust", "Mark").objects.using(database)
    marks.filter(job__in=["refit-step", "refit-shard"]).delete()
    now = time.time()
    for topic in apps.get_model("tribe_trust", "Topic").objects.using(database).values_list("pk", flat=True):
        marks.create(job="refit", target=topic, created=now, due=now)


class Migration(migrations.Migration):
    dependencies = [("tribe_trust", "0001_initial")]

    operations = [
        migrations.DeleteModel(name="RefitShard"),
        migrations.DeleteModel(name="Refit"),
        migrations.AddField(
            model_name="group",
            name="strength",
            field=models.FloatField(default=0, verbose_name="strength of evidence"),
        ),
        migrations.AddField(
            model_name="topic",
            name="kind",
            field=models.CharField(default="choice", max_length=20, verbose_name="kind"),
        ),
        migrations.RunPython(name_kinds, migrations.RunPython.noop, hints={"model_name": "topic"}),
        migrations.RunPython(refit_everything, migrations.RunPython.noop, hints={"model_name": "mark"}),
    ]

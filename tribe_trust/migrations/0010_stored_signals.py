import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tribe_trust", "0009_column_descriptions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("signal", models.CharField(max_length=50)),
                ("topic", models.CharField(max_length=255)),
                ("subject", models.CharField(max_length=20)),
                ("key", models.CharField(max_length=255)),
                ("stream", models.BigIntegerField(db_index=True)),
                ("arguments", models.JSONField()),
                ("created", models.FloatField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="PendingEffects",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pending_effects",
                        to="tribe_trust.auditentry",
                    ),
                ),
                (
                    "topic",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tribe_trust.topic"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tribe_trust", "0006_result_without_voters"),
    ]

    operations = [
        migrations.CreateModel(
            name="AccountTrait",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=50)),
                ("flag", models.BooleanField(null=True)),
                ("number", models.FloatField(null=True)),
                ("category", models.CharField(blank=True, max_length=255)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="GroupEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "what",
                    models.CharField(
                        choices=[
                            ("found", "First found"),
                            ("grew", "Grew"),
                            ("shrank", "Shrank"),
                            ("ended", "No longer found"),
                            ("returned", "Found again"),
                        ],
                        max_length=20,
                    ),
                ),
                ("size", models.IntegerField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Identifier",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=100)),
                ("seen", models.FloatField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="OpinionTrait",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=50)),
                ("flag", models.BooleanField(null=True)),
                ("number", models.FloatField(null=True)),
                ("category", models.CharField(blank=True, max_length=255)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.AlterModelOptions(
            name="source",
            options={
                "permissions": [
                    ("moderate_source", "Can vouch for, ban and unban sources"),
                    ("record_evidence", "Can record the traits and identifiers of any source"),
                    ("export_person", "Can export all that is held about a person"),
                    ("erase_person", "Can erase a person's data"),
                ],
                "verbose_name": "source",
                "verbose_name_plural": "sources",
            },
        ),
        migrations.AlterModelOptions(
            name="sourcescore",
            options={
                "default_permissions": ("view",),
                "permissions": [("view_risk", "Can view the risk that an account is fake")],
                "verbose_name": "source trust",
                "verbose_name_plural": "source trust",
            },
        ),
        # The default lets this migration be reversed.
        migrations.AlterField(model_name="group", name="anchor", field=models.BigIntegerField(default=0)),
        migrations.RemoveField(
            model_name="group",
            name="anchor",
        ),
        migrations.AddField(
            model_name="auditentry",
            name="group",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="audit_entries",
                to="tribe_trust.group",
            ),
        ),
        migrations.AddField(
            model_name="group",
            name="ended_at",
            field=models.DateTimeField(null=True, verbose_name="ended"),
        ),
        migrations.AddField(
            model_name="group",
            name="propositions",
            field=models.ManyToManyField(related_name="groups", to="tribe_trust.proposition"),
        ),
        migrations.AddField(
            model_name="source",
            name="marked",
            field=models.CharField(
                blank=True,
                choices=[("fake", "Marked fake"), ("genuine", "Marked genuine")],
                db_default="",
                default="",
                max_length=20,
                verbose_name="marked as",
            ),
        ),
        migrations.AddField(
            model_name="sourcescore",
            name="own_risk",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="sourcescore",
            name="risk",
            field=models.FloatField(null=True, verbose_name="risk"),
        ),
        migrations.AddField(
            model_name="sourcescore",
            name="voted",
            field=models.BooleanField(db_default=True),
        ),
        migrations.AddField(
            model_name="sourcescore",
            name="worth_checking",
            field=models.FloatField(null=True),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="action",
            field=models.CharField(
                choices=[
                    ("settle", "Settled"),
                    ("unsettle", "Unsettled"),
                    ("vouch", "Vouched for"),
                    ("unvouch", "No longer vouched for"),
                    ("ban", "Banned"),
                    ("unban", "Unbanned"),
                    ("clear", "Cleared"),
                    ("unclear", "No longer cleared"),
                    ("mark_fake", "Marked fake"),
                    ("mark_genuine", "Marked genuine"),
                    ("unmark", "No longer marked"),
                    ("accept", "Appeal accepted"),
                    ("decline", "Appeal declined"),
                    ("reopen", "Appeal reopened"),
                ],
                max_length=20,
                verbose_name="action",
            ),
        ),
        migrations.AlterField(
            model_name="group",
            name="kind",
            field=models.CharField(max_length=50, verbose_name="kind"),
        ),
        migrations.AddIndex(
            model_name="group",
            index=models.Index(
                condition=models.Q(("ended_at", None)), fields=["topic"], name="tribe_trust_group_current"
            ),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(
                condition=models.Q(("marked__gt", "")),
                fields=["marked", "id"],
                name="tribe_trust_source_marked",
            ),
        ),
        migrations.AddIndex(
            model_name="sourcescore",
            index=models.Index(fields=["topic", "risk"], name="tribe_trust_score_risk"),
        ),
        migrations.AddIndex(
            model_name="sourcescore",
            index=models.Index(fields=["topic", "worth_checking"], name="tribe_trust_score_checking"),
        ),
        migrations.AddField(
            model_name="accounttrait",
            name="source",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="traits",
                to="tribe_trust.source",
            ),
        ),
        migrations.AddField(
            model_name="groupevent",
            name="group",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="events", to="tribe_trust.group"
            ),
        ),
        migrations.AddField(
            model_name="identifier",
            name="source",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="identifiers",
                to="tribe_trust.source",
            ),
        ),
        migrations.AddField(
            model_name="opiniontrait",
            name="proposition",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="traits",
                to="tribe_trust.proposition",
            ),
        ),
        migrations.AddField(
            model_name="opiniontrait",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="opinion_traits",
                to="tribe_trust.source",
            ),
        ),
        migrations.AddIndex(
            model_name="accounttrait",
            index=models.Index(fields=["name"], name="tribe_trust_accounttrait_name"),
        ),
        migrations.AddConstraint(
            model_name="accounttrait",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("category", ""), ("flag__isnull", False), ("number", None)),
                    models.Q(
                        ("category", ""),
                        ("flag", None),
                        ("number__isnull", False),
                        ("number__gte", -8.988465674311579e307),
                        ("number__isnull", False),
                        ("number__lte", 8.988465674311579e307),
                    ),
                    models.Q(("flag", None), ("number", None), models.Q(("category", ""), _negated=True)),
                    _connector="OR",
                ),
                name="tribe_trust_accounttrait_value",
            ),
        ),
        migrations.AddConstraint(
            model_name="accounttrait",
            constraint=models.UniqueConstraint(
                fields=("source", "name"), name="tribe_trust_accounttrait_once"
            ),
        ),
        migrations.AddIndex(
            model_name="identifier",
            index=models.Index(fields=["digest"], name="tribe_trust_identifier_shared"),
        ),
        migrations.AddIndex(
            model_name="identifier",
            index=models.Index(fields=["seen"], name="tribe_trust_identifier_seen"),
        ),
        migrations.AddConstraint(
            model_name="identifier",
            constraint=models.UniqueConstraint(
                fields=("source", "digest"), name="tribe_trust_identifier_once"
            ),
        ),
        migrations.AddIndex(
            model_name="opiniontrait",
            index=models.Index(fields=["name"], name="tribe_trust_opiniontrait_name"),
        ),
        migrations.AddConstraint(
            model_name="opiniontrait",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("category", ""), ("flag__isnull", False), ("number", None)),
                    models.Q(
                        ("category", ""),
                        ("flag", None),
                        ("number__isnull", False),
                        ("number__gte", -8.988465674311579e307),
                        ("number__isnull", False),
                        ("number__lte", 8.988465674311579e307),
                    ),
                    models.Q(("flag", None), ("number", None), models.Q(("category", ""), _negated=True)),
                    _connector="OR",
                ),
                name="tribe_trust_opiniontrait_value",
            ),
        ),
        migrations.AddConstraint(
            model_name="opiniontrait",
            constraint=models.UniqueConstraint(
                fields=("proposition", "source", "name"), name="tribe_trust_opiniontrait_once"
            ),
        ),
    ]

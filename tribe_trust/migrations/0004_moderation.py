"""Adds clearances, appeals and the effects of bans, and gives each action in the log a leading entry."""


import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def choose_leads(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    entries = apps.get_model("tribe_trust", "AuditEntry").objects.using(schema_editor.connection.alias)
    first = entries.values("batch").annotate(first=models.Min("pk")).values("first")
    entries.filter(pk__in=first).update(leads=True)


class Migration(migrations.Migration):

    dependencies = [
        ('tribe_trust', '0003_background_work'),
    ]

    operations = [
        migrations.AlterModelOptions(
            name='group',
            options={'default_permissions': ('view',), 'verbose_name': 'suspect group', 'verbose_name_plural': 'suspect groups'},
        ),
        migrations.CreateModel(
            name='Appeal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message', models.TextField(verbose_name='message')),
                ('created', models.DateTimeField(default=django.utils.timezone.now, verbose_name='made')),
                ('status', models.CharField(choices=[('open', 'Waiting'), ('cleared', 'Cleared'), ('declined', 'Declined')], default='open', max_length=20, verbose_name='status')),
            ],
            options={
                'verbose_name': "member's appeal",
                'verbose_name_plural': "members' appeals",
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Clearance',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Effect',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('old_answer', models.CharField(blank=True, db_default='', max_length=255)),
                ('new_answer', models.CharField(blank=True, db_default='', max_length=255)),
                ('old_score', models.FloatField(null=True)),
                ('new_score', models.FloatField(null=True)),
                ('span', models.FloatField(null=True)),
                ('size', models.FloatField(db_default=0)),
                ('final', models.BooleanField(db_default=False)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='auditentry',
            name='leads',
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name='auditentry',
            name='reverses',
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name='auditentry',
            name='topic',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='audit_entries', to='tribe_trust.topic'),
        ),
        migrations.AlterField(
            model_name='auditentry',
            name='action',
            field=models.CharField(choices=[('settle', 'Settled'), ('unsettle', 'Unsettled'), ('vouch', 'Vouched for'), ('unvouch', 'No longer vouched for'), ('ban', 'Banned'), ('unban', 'Unbanned'), ('clear', 'Cleared'), ('unclear', 'No longer cleared'), ('accept', 'Appeal accepted'), ('decline', 'Appeal declined'), ('reopen', 'Appeal reopened')], max_length=20, verbose_name='action'),
        ),
        migrations.AddIndex(
            model_name='auditentry',
            index=models.Index(condition=models.Q(('leads', True)), fields=['id', 'actor'], name='tribe_trust_audit_leads'),
        ),
        migrations.AddField(
            model_name='appeal',
            name='source',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='appeals', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='appeal',
            name='topic',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='appeals', to='tribe_trust.topic'),
        ),
        migrations.AddField(
            model_name='clearance',
            name='source',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='clearances', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='clearance',
            name='topic',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='clearances', to='tribe_trust.topic'),
        ),
        migrations.AddField(
            model_name='effect',
            name='entry',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='effects', to='tribe_trust.auditentry'),
        ),
        migrations.AddField(
            model_name='effect',
            name='proposition',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tribe_trust.proposition'),
        ),
        migrations.AddField(
            model_name='effect',
            name='topic',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tribe_trust.topic'),
        ),
        migrations.AddIndex(
            model_name='appeal',
            index=models.Index(fields=['topic', 'status', 'created'], name='tribe_trust_appeal_queue'),
        ),
        migrations.AddConstraint(
            model_name='appeal',
            constraint=models.UniqueConstraint(fields=('source', 'topic'), name='tribe_trust_appeal_once'),
        ),
        migrations.AddConstraint(
            model_name='clearance',
            constraint=models.UniqueConstraint(fields=('source', 'topic'), name='tribe_trust_clearance_once'),
        ),
        migrations.AddIndex(
            model_name='effect',
            index=models.Index(condition=models.Q(('final', False)), fields=['topic'], name='tribe_trust_effect_open'),
        ),
        migrations.RunPython(choose_leads, migrations.RunPython.noop),
    ]

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def keep_reviewing(apps: Any, schema_editor: Any) -> None:
    """A rating topic that has verdicts has been under review already."""
    topics = apps.get_model("tribe_trust", "Topic").objects.using(schema_editor.connection.alias)
    topics.filter(kind="rating", propositions__verdict__isnull=False).update(reviewed=True)


class Migration(migrations.Migration):

    dependencies = [
        ('tribe_trust', '0010_stored_signals'),
    ]

    operations = [
        migrations.CreateModel(
            name='CaseAppeal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message', models.TextField(verbose_name='message')),
                ('created', models.DateTimeField(default=django.utils.timezone.now, verbose_name='made')),
                ('status', models.CharField(choices=[('open', 'Waiting'), ('restored', 'Shown again'), ('declined', 'Declined')], default='open', max_length=20, verbose_name='status')),
                ('decided', models.DateTimeField(null=True)),
                ('reply', models.TextField(blank=True, verbose_name='reply')),
            ],
            options={
                'verbose_name': "hidden item's appeal",
                'verbose_name_plural': "hidden items' appeals",
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('hidden', 'Something of yours was hidden'), ('shown', 'Something of yours is shown again'), ('banned', 'Your votes and reports no longer count'), ('unbanned', 'Your votes and reports count again'), ('appeal_accepted', 'Your appeal was accepted'), ('appeal_declined', 'Your appeal was declined'), ('appeal_reopened', 'Your appeal will be looked at again')], max_length=20)),
                ('automatic', models.BooleanField(default=False)),
                ('reported_as', models.CharField(blank=True, max_length=255)),
                ('message', models.TextField(blank=True)),
                ('until', models.DateTimeField(null=True)),
                ('created', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ReportDetail',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.CharField(blank=True, max_length=255)),
                ('note', models.TextField(blank=True)),
                ('severity', models.FloatField(default=1)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ModerationReport',
            fields=[
            ],
            options={
                'verbose_name': 'moderation report',
                'verbose_name_plural': 'moderation report',
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('tribe_trust.topic',),
        ),
        migrations.AddField(
            model_name='proposition',
            name='host_hidden',
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name='proposition',
            name='host_verdict',
            field=models.CharField(blank=True, db_default='', default='', editable=False, max_length=10),
        ),
        migrations.AddField(
            model_name='result',
            name='counted',
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name='source',
            name='banned_until',
            field=models.FloatField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='topic',
            name='reviewed',
            field=models.BooleanField(db_default=False, default=False, help_text="For ratings that have a right answer. A moderator's verdict replaces all the others.", verbose_name='moderators review ratings'),
        ),
        migrations.AlterField(
            model_name='auditentry',
            name='action',
            field=models.CharField(choices=[('settle', 'Settled'), ('unsettle', 'Unsettled'), ('vouch', 'Vouched for'), ('unvouch', 'No longer vouched for'), ('ban', 'Banned'), ('unban', 'Unbanned'), ('time_ban', 'End of ban changed'), ('clear', 'Cleared'), ('unclear', 'No longer cleared'), ('mark_fake', 'Marked fake'), ('mark_genuine', 'Marked genuine'), ('unmark', 'No longer marked'), ('accept', 'Appeal accepted'), ('decline', 'Appeal declined'), ('reopen', 'Appeal reopened')], max_length=20, verbose_name='action'),
        ),
        migrations.AddIndex(
            model_name='source',
            index=models.Index(condition=models.Q(('banned_until__isnull', False)), fields=['banned_until'], name='tribe_trust_source_ban_end'),
        ),
        migrations.AddField(
            model_name='caseappeal',
            name='proposition',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='appeals', to='tribe_trust.proposition'),
        ),
        migrations.AddField(
            model_name='caseappeal',
            name='source',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='case_appeals', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='notice',
            name='proposition',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='tribe_trust.proposition'),
        ),
        migrations.AddField(
            model_name='notice',
            name='source',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='notice',
            name='topic',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='tribe_trust.topic'),
        ),
        migrations.AddField(
            model_name='reportdetail',
            name='proposition',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='report_details', to='tribe_trust.proposition'),
        ),
        migrations.AddField(
            model_name='reportdetail',
            name='source',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='report_details', to='tribe_trust.source'),
        ),
        migrations.AddIndex(
            model_name='caseappeal',
            index=models.Index(fields=['status', 'created'], name='tribe_trust_caseappeal_queue'),
        ),
        migrations.AddConstraint(
            model_name='caseappeal',
            constraint=models.UniqueConstraint(condition=models.Q(('status', 'open')), fields=('proposition',), name='tribe_trust_caseappeal_once'),
        ),
        migrations.AddIndex(
            model_name='notice',
            index=models.Index(fields=['source', 'id'], name='tribe_trust_notice_member'),
        ),
        migrations.AddConstraint(
            model_name='reportdetail',
            constraint=models.UniqueConstraint(fields=('proposition', 'source'), name='tribe_trust_reportdetail_once'),
        ),
        migrations.AddConstraint(
            model_name='reportdetail',
            constraint=models.CheckConstraint(condition=models.Q(('severity__gte', 0), ('severity__isnull', False), ('severity__lte', 1000)), name='tribe_trust_reportdetail_severity'),
        ),
        migrations.RunPython(keep_reviewing, migrations.RunPython.noop),
    ]

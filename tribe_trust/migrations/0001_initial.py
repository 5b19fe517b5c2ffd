import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(choices=[('settle', 'Settled'), ('unsettle', 'Unsettled'), ('vouch', 'Vouched for'), ('unvouch', 'No longer vouched for'), ('ban', 'Banned'), ('unban', 'Unbanned')], max_length=20, verbose_name='action')),
                ('batch', models.UUIDField(db_index=True)),
                ('actor', models.CharField(blank=True, db_index=True, max_length=255, verbose_name='by')),
                ('reason', models.TextField(blank=True, verbose_name='reason')),
                ('created', models.DateTimeField(default=django.utils.timezone.now, verbose_name='when')),
                ('before', models.JSONField(default=dict)),
                ('after', models.JSONField(default=dict)),
                ('undone', models.BooleanField(default=False, verbose_name='undone')),
            ],
            options={
                'verbose_name': 'moderation log entry',
                'verbose_name_plural': 'moderation log',
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Topic',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255, unique=True, verbose_name='name')),
                ('answers', models.JSONField(blank=True, default=list, verbose_name='answers')),
                ('open_answers', models.BooleanField(default=False, help_text='Imports and back ends may bring new answers.', verbose_name='open answers')),
                ('scale_low', models.FloatField(blank=True, null=True, verbose_name='lowest rating')),
                ('scale_high', models.FloatField(blank=True, null=True, verbose_name='highest rating')),
                ('method', models.CharField(choices=[('adaptive', 'Adaptive'), ('tribe', 'TRIBE as published')], default='adaptive', max_length=20, verbose_name='method')),
                ('options', models.JSONField(blank=True, default=dict, verbose_name='method options')),
                ('public', models.BooleanField(default=False, help_text='Anyone may read the results.', verbose_name='public')),
                ('bound_to', models.CharField(blank=True, max_length=255, verbose_name='bound to')),
            ],
            options={
                'verbose_name': 'topic',
                'verbose_name_plural': 'topics',
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Group',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('ring', 'Ring'), ('burst', 'Burst')], max_length=20, verbose_name='kind')),
                ('size', models.IntegerField(verbose_name='accounts')),
                ('evidence', models.JSONField(default=dict, verbose_name='evidence')),
                ('anchor', models.BigIntegerField()),
                ('found_at', models.DateTimeField(auto_now_add=True, verbose_name='first found')),
            ],
            options={
                'verbose_name': 'ring or burst',
                'verbose_name_plural': 'rings and bursts',
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Mark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('job', models.CharField(max_length=50)),
                ('target', models.BigIntegerField()),
                ('created', models.FloatField()),
                ('due', models.FloatField()),
                ('failures', models.IntegerField(db_default=0)),
                ('error', models.TextField(blank=True, db_default='')),
            ],
            options={
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Opinion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('answer', models.CharField(blank=True, db_default='', max_length=255, verbose_name='answer')),
                ('rating', models.FloatField(blank=True, null=True, verbose_name='rating')),
                ('positive', models.FloatField(blank=True, null=True, verbose_name='positive evidence')),
                ('negative', models.FloatField(blank=True, null=True, verbose_name='negative evidence')),
                ('belief', models.FloatField(blank=True, null=True, verbose_name='belief')),
                ('disbelief', models.FloatField(blank=True, null=True, verbose_name='disbelief')),
                ('timestamp', models.FloatField(default=-1.0)),
            ],
            options={
                'verbose_name': 'opinion',
                'verbose_name_plural': 'opinions',
                'permissions': [('write_for_others', 'Can record opinions for any source')],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='PastOpinion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('answer', models.CharField(blank=True, db_default='', max_length=255, verbose_name='answer')),
                ('rating', models.FloatField(blank=True, null=True, verbose_name='rating')),
                ('positive', models.FloatField(blank=True, null=True, verbose_name='positive evidence')),
                ('negative', models.FloatField(blank=True, null=True, verbose_name='negative evidence')),
                ('belief', models.FloatField(blank=True, null=True, verbose_name='belief')),
                ('disbelief', models.FloatField(blank=True, null=True, verbose_name='disbelief')),
                ('timestamp', models.FloatField(default=-1.0)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Proposition',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, verbose_name='key')),
            ],
            options={
                'verbose_name': 'proposition',
                'verbose_name_plural': 'propositions',
                'permissions': [('settle_proposition', 'Can settle and unsettle propositions')],
            },
        ),
        migrations.CreateModel(
            name='RefitShard',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.BigIntegerField()),
                ('stop', models.BigIntegerField(null=True)),
                ('facts', models.BinaryField(default=b'')),
                ('output', models.BinaryField(default=b'')),
                ('answered', models.IntegerField(default=-1)),
                ('merged', models.IntegerField(default=-1)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Source',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, unique=True, verbose_name='key')),
                ('vouched', models.BooleanField(default=False, verbose_name='vouched for')),
                ('banned', models.BooleanField(default=False, verbose_name='banned')),
            ],
            options={
                'verbose_name': 'source',
                'verbose_name_plural': 'sources',
                'permissions': [('moderate_source', 'Can vouch for, ban and unban sources'), ('export_person', 'Can export all that is held about a person'), ('erase_person', "Can erase a person's data")],
            },
        ),
        migrations.CreateModel(
            name='SourceScore',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('trust', models.FloatField(verbose_name='trust')),
                ('uncertainty', models.FloatField(verbose_name='uncertainty')),
                ('opinions', models.BigIntegerField(verbose_name='opinions')),
                ('hits', models.FloatField(verbose_name='hits')),
                ('misses', models.FloatField(verbose_name='misses')),
                ('details', models.JSONField(default=dict)),
                ('state', models.BinaryField()),
                ('charted_trust', models.FloatField()),
            ],
            options={
                'verbose_name': 'source trust',
                'verbose_name_plural': 'source trust',
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Sync',
            fields=[
                ('topic', models.CharField(max_length=255, primary_key=True, serialize=False)),
                ('cursor', models.JSONField(default=dict)),
                ('finished_at', models.DateTimeField(null=True)),
                ('bad_rows', models.BigIntegerField(default=0)),
                ('problems', models.JSONField(default=dict)),
                ('fault', models.TextField(blank=True)),
                ('fault_at', models.FloatField(default=0)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='TrustSnapshot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('trust', models.FloatField()),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Fit',
            fields=[
                ('topic', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='fit', serialize=False, to='tribe_trust.topic')),
                ('version', models.BigIntegerField(default=0)),
                ('signature', models.JSONField(default=dict)),
                ('state', models.BinaryField(default=b'')),
                ('borrowed', models.CharField(blank=True, max_length=64)),
                ('started', models.FloatField(default=0)),
                ('finished_at', models.DateTimeField(null=True, verbose_name='last refit')),
                ('seconds', models.FloatField(default=0)),
                ('opinions', models.BigIntegerField(default=0)),
                ('propositions', models.BigIntegerField(default=0)),
                ('sources', models.BigIntegerField(default=0)),
                ('summary', models.JSONField(default=dict)),
                ('revisions', models.BigIntegerField(default=0)),
                ('revisions_seen', models.BigIntegerField(default=0)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Refit',
            fields=[
                ('topic', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='refit', serialize=False, to='tribe_trust.topic')),
                ('signature', models.JSONField()),
                ('started', models.FloatField()),
                ('revisions_seen', models.BigIntegerField()),
                ('again', models.BooleanField(default=False)),
                ('uncovered', models.BigIntegerField(default=0, null=True)),
                ('round', models.IntegerField(default=0)),
                ('last_round', models.BooleanField(default=False)),
                ('state', models.BinaryField(default=b'')),
                ('totals', models.BinaryField(default=b'')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddConstraint(
            model_name='topic',
            constraint=models.CheckConstraint(condition=models.Q(('name', ''), _negated=True), name='tribe_trust_topic_named'),
        ),
        migrations.AddConstraint(
            model_name='topic',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('scale_high__isnull', True), ('scale_low__isnull', True)), models.Q(('scale_low__gte', -8.988465674311579e+307), ('scale_low__isnull', False), ('scale_low__lte', 8.988465674311579e+307), ('scale_high__gte', -8.988465674311579e+307), ('scale_high__isnull', False), ('scale_high__lte', 8.988465674311579e+307), ('scale_low__lt', models.F('scale_high'))), _connector='OR'), name='tribe_trust_topic_scale'),
        ),
        migrations.CreateModel(
            name='Dashboard',
            fields=[
            ],
            options={
                'verbose_name': 'dashboard',
                'verbose_name_plural': 'dashboard',
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('tribe_trust.topic',),
        ),
        migrations.AddField(
            model_name='group',
            name='topic',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='groups', to='tribe_trust.topic'),
        ),
        migrations.AddIndex(
            model_name='mark',
            index=models.Index(fields=['job', 'target'], name='tribe_trust_mark_target'),
        ),
        migrations.AddIndex(
            model_name='mark',
            index=models.Index(condition=models.Q(('due__isnull', False)), fields=['job', 'due'], name='tribe_trust_mark_due'),
        ),
        migrations.CreateModel(
            name='Result',
            fields=[
                ('proposition', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='result', serialize=False, to='tribe_trust.proposition')),
                ('key', models.CharField(max_length=255, verbose_name='proposition')),
                ('answer', models.CharField(blank=True, max_length=255, verbose_name='answer')),
                ('probability', models.FloatField(null=True, verbose_name='probability')),
                ('uncertainty', models.FloatField(verbose_name='uncertainty')),
                ('status', models.CharField(choices=[('settled', 'Settled'), ('decided', 'Decided'), ('contested', 'Contested'), ('insufficient', 'Too little to go on')], max_length=20, verbose_name='status')),
                ('opinions', models.IntegerField(verbose_name='opinions')),
                ('voters', models.IntegerField(db_default=0)),
                ('score', models.FloatField(null=True, verbose_name='score')),
                ('low', models.FloatField(null=True, verbose_name='low')),
                ('high', models.FloatField(null=True, verbose_name='high')),
                ('priority', models.FloatField(db_default=0, verbose_name='review priority')),
                ('revised_at', models.DateTimeField(verbose_name='as of')),
                ('revision', models.BigIntegerField(db_default=0)),
                ('previous_answer', models.CharField(blank=True, db_default='', max_length=255)),
                ('flipped_at', models.DateTimeField(null=True)),
            ],
            options={
                'verbose_name': 'result',
                'verbose_name_plural': 'results',
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Verdict',
            fields=[
                ('answer', models.CharField(blank=True, db_default='', max_length=255, verbose_name='answer')),
                ('rating', models.FloatField(blank=True, null=True, verbose_name='rating')),
                ('positive', models.FloatField(blank=True, null=True, verbose_name='positive evidence')),
                ('negative', models.FloatField(blank=True, null=True, verbose_name='negative evidence')),
                ('belief', models.FloatField(blank=True, null=True, verbose_name='belief')),
                ('disbelief', models.FloatField(blank=True, null=True, verbose_name='disbelief')),
                ('timestamp', models.FloatField(default=-1.0)),
                ('proposition', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='verdict', serialize=False, to='tribe_trust.proposition')),
                ('recorded', models.FloatField()),
            ],
            options={
                'verbose_name': 'verdict',
                'verbose_name_plural': 'verdicts',
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='proposition',
            name='topic',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='propositions', to='tribe_trust.topic'),
        ),
        migrations.AddField(
            model_name='pastopinion',
            name='proposition',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='past_opinions', to='tribe_trust.proposition'),
        ),
        migrations.AddField(
            model_name='opinion',
            name='proposition',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='opinions', to='tribe_trust.proposition'),
        ),
        migrations.AddField(
            model_name='auditentry',
            name='proposition',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='audit_entries', to='tribe_trust.proposition'),
        ),
        migrations.AddIndex(
            model_name='source',
            index=models.Index(condition=models.Q(('banned', True), ('vouched', True), _connector='OR'), fields=['id'], name='tribe_trust_source_standing'),
        ),
        migrations.AddConstraint(
            model_name='source',
            constraint=models.CheckConstraint(condition=models.Q(('key', ''), _negated=True), name='tribe_trust_source_keyed'),
        ),
        migrations.AddField(
            model_name='pastopinion',
            name='source',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='past_opinions', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='opinion',
            name='source',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='opinions', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='group',
            name='members',
            field=models.ManyToManyField(related_name='groups', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='auditentry',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='audit_entries', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='sourcescore',
            name='source',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='scores', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='sourcescore',
            name='topic',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='source_scores', to='tribe_trust.topic'),
        ),
        migrations.AddField(
            model_name='trustsnapshot',
            name='source',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='snapshots', to='tribe_trust.source'),
        ),
        migrations.AddField(
            model_name='trustsnapshot',
            name='topic',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tribe_trust.topic'),
        ),
        migrations.AddField(
            model_name='refitshard',
            name='refit',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='shards', to='tribe_trust.refit'),
        ),
        migrations.AddField(
            model_name='result',
            name='topic',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='results', to='tribe_trust.topic'),
        ),
        migrations.AddConstraint(
            model_name='verdict',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('belief__isnull', True), ('disbelief__isnull', True), ('negative__isnull', True), ('positive__isnull', True), ('rating__isnull', True)), models.Q(('answer', ''), ('belief__isnull', True), ('disbelief__isnull', True), ('negative__isnull', True), ('positive__isnull', True), ('rating__gte', -8.988465674311579e+307), ('rating__isnull', False), ('rating__lte', 8.988465674311579e+307)), models.Q(('answer', ''), ('belief__isnull', True), ('disbelief__isnull', True), ('rating__isnull', True), ('positive__gte', 0), ('positive__isnull', False), ('positive__lte', 1000000000000.0), ('negative__gte', 0), ('negative__isnull', False), ('negative__lte', 1000000000000.0)), models.Q(('answer', ''), ('negative__isnull', True), ('positive__isnull', True), ('rating__isnull', True), ('belief__gte', 0), ('belief__isnull', False), ('belief__lte', 1), ('disbelief__gte', 0), ('disbelief__isnull', False), ('disbelief__lte', 1), ('belief__lte', django.db.models.expressions.CombinedExpression(models.Value(1.000000002), '-', models.F('disbelief')))), _connector='OR'), name='tribe_trust_verdict_value'),
        ),
        migrations.AddConstraint(
            model_name='verdict',
            constraint=models.CheckConstraint(condition=models.Q(('timestamp__gte', -1.0), ('timestamp__isnull', False), ('timestamp__lte', 10000000000.0)), name='tribe_trust_verdict_time'),
        ),
        migrations.AddConstraint(
            model_name='verdict',
            constraint=models.CheckConstraint(condition=models.Q(('answer', ''), ('belief__isnull', True), ('disbelief__isnull', True), ('negative__isnull', True), ('positive__isnull', True), ('rating__isnull', True), _negated=True), name='tribe_trust_verdict_stated'),
        ),
        migrations.AddIndex(
            model_name='proposition',
            index=models.Index(condition=models.Q(('id__isnull', False)), fields=['topic', 'id'], name='tribe_trust_proposition_walk'),
        ),
        migrations.AddConstraint(
            model_name='proposition',
            constraint=models.UniqueConstraint(fields=('topic', 'key'), name='tribe_trust_proposition_key'),
        ),
        migrations.AddConstraint(
            model_name='proposition',
            constraint=models.CheckConstraint(condition=models.Q(('key', ''), _negated=True), name='tribe_trust_proposition_keyed'),
        ),
        migrations.AddConstraint(
            model_name='pastopinion',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('belief__isnull', True), ('disbelief__isnull', True), ('negative__isnull', True), ('positive__isnull', True), ('rating__isnull', True)), models.Q(('answer', ''), ('belief__isnull', True), ('disbelief__isnull', True), ('negative__isnull', True), ('positive__isnull', True), ('rating__gte', -8.988465674311579e+307), ('rating__isnull', False), ('rating__lte', 8.988465674311579e+307)), models.Q(('answer', ''), ('belief__isnull', True), ('disbelief__isnull', True), ('rating__isnull', True), ('positive__gte', 0), ('positive__isnull', False), ('positive__lte', 1000000000000.0), ('negative__gte', 0), ('negative__isnull', False), ('negative__lte', 1000000000000.0)), models.Q(('answer', ''), ('negative__isnull', True), ('positive__isnull', True), ('rating__isnull', True), ('belief__gte', 0), ('belief__isnull', False), ('belief__lte', 1), ('disbelief__gte', 0), ('disbelief__isnull', False), ('disbelief__lte', 1), ('belief__lte', django.db.models.expressions.CombinedExpression(models.Value(1.000000002), '-', models.F('disbelief')))), _connector='OR'), name='tribe_trust_pastopinion_value'),
        ),
        migrations.AddConstraint(
            model_name='pastopinion',
            constraint=models.CheckConstraint(condition=models.Q(('timestamp__gte', -1.0), ('timestamp__isnull', False), ('timestamp__lte', 10000000000.0)), name='tribe_trust_pastopinion_time'),
        ),
        migrations.AddConstraint(
            model_name='pastopinion',
            constraint=models.UniqueConstraint(fields=('proposition', 'source', 'timestamp'), name='tribe_trust_pastopinion_once'),
        ),
        migrations.AddIndex(
            model_name='opinion',
            index=models.Index(fields=['source', 'timestamp'], name='tribe_trust_opinion_recent'),
        ),
        migrations.AddConstraint(
            model_name='opinion',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('belief__isnull', True), ('disbelief__isnull', True), ('negative__isnull', True), ('positive__isnull', True), ('rating__isnull', True)), models.Q(('answer', ''), ('belief__isnull', True), ('disbelief__isnull', True), ('negative__isnull', True), ('positive__isnull', True), ('rating__gte', -8.988465674311579e+307), ('rating__isnull', False), ('rating__lte', 8.988465674311579e+307)), models.Q(('answer', ''), ('belief__isnull', True), ('disbelief__isnull', True), ('rating__isnull', True), ('positive__gte', 0), ('positive__isnull', False), ('positive__lte', 1000000000000.0), ('negative__gte', 0), ('negative__isnull', False), ('negative__lte', 1000000000000.0)), models.Q(('answer', ''), ('negative__isnull', True), ('positive__isnull', True), ('rating__isnull', True), ('belief__gte', 0), ('belief__isnull', False), ('belief__lte', 1), ('disbelief__gte', 0), ('disbelief__isnull', False), ('disbelief__lte', 1), ('belief__lte', django.db.models.expressions.CombinedExpression(models.Value(1.000000002), '-', models.F('disbelief')))), _connector='OR'), name='tribe_trust_opinion_value'),
        ),
        migrations.AddConstraint(
            model_name='opinion',
            constraint=models.CheckConstraint(condition=models.Q(('timestamp__gte', -1.0), ('timestamp__isnull', False), ('timestamp__lte', 10000000000.0)), name='tribe_trust_opinion_time'),
        ),
        migrations.AddConstraint(
            model_name='opinion',
            constraint=models.UniqueConstraint(fields=('proposition', 'source'), name='tribe_trust_opinion_once'),
        ),
        migrations.AddIndex(
            model_name='sourcescore',
            index=models.Index(fields=['topic', 'trust'], name='tribe_trust_score_trust'),
        ),
        migrations.AddConstraint(
            model_name='sourcescore',
            constraint=models.UniqueConstraint(fields=('source', 'topic'), name='tribe_trust_score_once'),
        ),
        migrations.AddConstraint(
            model_name='trustsnapshot',
            constraint=models.UniqueConstraint(fields=('source', 'topic', 'day'), name='tribe_trust_snapshot_once'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(fields=['topic', 'key'], name='tribe_trust_result_key'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(condition=models.Q(('status', 'contested'), ('status', 'insufficient'), _connector='OR'), fields=['topic', 'status', 'key'], name='tribe_trust_result_doubtful'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(condition=models.Q(('low__isnull', False)), fields=['topic', 'low', 'proposition'], name='tribe_trust_result_low'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(condition=models.Q(('score__isnull', False)), fields=['topic', 'score', 'proposition'], name='tribe_trust_result_score'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(condition=models.Q(('priority__isnull', False)), fields=['topic', 'priority'], name='tribe_trust_result_priority'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(condition=models.Q(('flipped_at__isnull', False)), fields=['topic', 'flipped_at'], name='tribe_trust_result_flipped'),
        ),
    ]

import consuasor_advice.models.facts
import django.db.models.deletion
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('tribe_trust', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Domain',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255, unique=True, verbose_name='name')),
                ('method', models.CharField(choices=[('adaptive', 'Adaptive'), ('consuasor', 'CONSUASOR as published')], default='adaptive', max_length=20, verbose_name='method')),
                ('expiry_days', models.FloatField(blank=True, help_text="After this long, silence counts as failure. 0 is never; empty is the site's default.", null=True, verbose_name='days until advice expires')),
                ('secret', models.CharField(default=consuasor_advice.models.facts.new_secret, editable=False, max_length=64)),
            ],
            options={
                'verbose_name': 'advice domain',
                'verbose_name_plural': 'advice domains',
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('digest', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('timestamp', models.FloatField()),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Tuning',
            fields=[
                ('domain', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='tuning', serialize=False, to='consuasor_advice.domain')),
                ('parameters', models.JSONField()),
                ('stages', models.BigIntegerField()),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Adviser',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, verbose_name='key')),
                ('source', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='advisers', to='tribe_trust.source', verbose_name='source')),
                ('domain', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)s_set', to='consuasor_advice.domain')),
            ],
            options={
                'verbose_name': 'adviser',
                'verbose_name_plural': 'advisers',
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Advisee',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, verbose_name='key')),
                ('domain', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)s_set', to='consuasor_advice.domain')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Generation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('live', models.BooleanField(default=False)),
                ('actions_version', models.UUIDField(null=True)),
                ('goals_version', models.UUIDField(null=True)),
                ('actions', models.BinaryField()),
                ('goals', models.BinaryField()),
                ('half_life_days', models.FloatField(null=True)),
                ('merging', models.BooleanField(default=False)),
                ('finished_at', models.DateTimeField(null=True, verbose_name='last rebuild')),
                ('domain', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='generations', to='consuasor_advice.domain')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Delta',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.BinaryField()),
                ('part', models.IntegerField()),
                ('generation', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='consuasor_advice.generation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Cell',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.BinaryField()),
                ('key', models.CharField(max_length=32)),
                ('generation', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='consuasor_advice.generation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Block',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.BinaryField()),
                ('number', models.BigIntegerField()),
                ('generation', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='consuasor_advice.generation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Goal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, verbose_name='key')),
                ('domain', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)s_set', to='consuasor_advice.domain')),
            ],
            options={
                'verbose_name': 'goal',
                'verbose_name_plural': 'goals',
                'abstract': False,
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Ontology',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255, unique=True, verbose_name='name')),
                ('version', models.UUIDField(default=uuid.uuid4, editable=False)),
                ('size', models.IntegerField(default=0, editable=False, verbose_name='terms')),
                ('changed_at', models.DateTimeField(auto_now=True, verbose_name='last changed')),
            ],
            options={
                'verbose_name': 'ontology',
                'verbose_name_plural': 'ontologies',
                'ordering': ['name'],
                'constraints': [models.CheckConstraint(condition=models.Q(('name', ''), _negated=True), name='consuasor_ontology_named')],
            },
        ),
        migrations.CreateModel(
            name='Neighbour',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('term', models.CharField(max_length=255, verbose_name='term')),
                ('other', models.CharField(max_length=255, verbose_name='other term')),
                ('similarity', models.FloatField(verbose_name='similarity')),
                ('empowerment', models.FloatField(verbose_name='empowerment')),
                ('ontology', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='neighbours', to='consuasor_advice.ontology')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('term', models.CharField(max_length=255, verbose_name='term')),
                ('parent', models.CharField(blank=True, max_length=255, verbose_name='parent')),
                ('ontology', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='links', to='consuasor_advice.ontology')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='domain',
            name='actions',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='action_domains', to='consuasor_advice.ontology', verbose_name='actions'),
        ),
        migrations.AddField(
            model_name='domain',
            name='goals',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='goal_domains', to='consuasor_advice.ontology', verbose_name='goals'),
        ),
        migrations.CreateModel(
            name='Override',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('similarity', 'Similarity'), ('empowerment', 'Empowerment')], default='similarity', max_length=20, verbose_name='kind')),
                ('term', models.CharField(max_length=255, verbose_name='term')),
                ('other', models.CharField(max_length=255, verbose_name='other term')),
                ('value', models.FloatField(verbose_name='value')),
                ('ontology', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='overrides', to='consuasor_advice.ontology')),
            ],
            options={
                'verbose_name': 'similarity override',
                'verbose_name_plural': 'similarity overrides',
            },
        ),
        migrations.CreateModel(
            name='Plan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, verbose_name='key')),
                ('domain', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)s_set', to='consuasor_advice.domain')),
            ],
            options={
                'verbose_name': 'plan',
                'verbose_name_plural': 'plans',
                'abstract': False,
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Experience',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, verbose_name='id')),
                ('timestamp', models.FloatField()),
                ('expired', models.BooleanField(db_default=False, verbose_name='expired')),
                ('advisee', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='consuasor_advice.advisee', verbose_name='advisee')),
                ('adviser', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='consuasor_advice.adviser', verbose_name='adviser')),
                ('domain', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='experiences', to='consuasor_advice.domain')),
                ('goal', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='consuasor_advice.goal', verbose_name='goal')),
                ('outcome', models.ForeignKey(blank=True, db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='consuasor_advice.goal', verbose_name='outcome')),
                ('committed', models.ForeignKey(blank=True, db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='consuasor_advice.plan', verbose_name='committed to')),
                ('executed', models.ForeignKey(blank=True, db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='consuasor_advice.plan', verbose_name='executed')),
                ('plan', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='consuasor_advice.plan', verbose_name='plan')),
            ],
            options={
                'verbose_name': 'experience',
                'verbose_name_plural': 'experiences',
                'permissions': [('advise_for_others', 'Can rerank and record advice for any advisee')],
            },
        ),
        migrations.CreateModel(
            name='Promise',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('probability', models.FloatField(verbose_name='probability')),
                ('adviser', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='promises', to='consuasor_advice.adviser')),
                ('goal', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='consuasor_advice.goal', verbose_name='goal')),
                ('outcome', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='consuasor_advice.goal', verbose_name='outcome')),
            ],
            options={
                'verbose_name': 'promise',
                'verbose_name_plural': 'promises',
            },
        ),
        migrations.CreateModel(
            name='Share',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('blocks', models.JSONField()),
                ('generation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='shares', to='consuasor_advice.generation')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Term',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, verbose_name='term')),
                ('label', models.TextField(blank=True, db_default='', verbose_name='label')),
                ('ontology', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='terms', to='consuasor_advice.ontology')),
            ],
            options={
                'verbose_name': 'term',
                'verbose_name_plural': 'terms',
                'default_permissions': ('view',),
            },
        ),
        migrations.AddConstraint(
            model_name='adviser',
            constraint=models.UniqueConstraint(fields=('domain', 'key'), name='consuasor_adviser_key'),
        ),
        migrations.AddConstraint(
            model_name='adviser',
            constraint=models.CheckConstraint(condition=models.Q(('key', ''), _negated=True), name='consuasor_adviser_keyed'),
        ),
        migrations.AddConstraint(
            model_name='advisee',
            constraint=models.UniqueConstraint(fields=('domain', 'key'), name='consuasor_advisee_key'),
        ),
        migrations.AddConstraint(
            model_name='advisee',
            constraint=models.CheckConstraint(condition=models.Q(('key', ''), _negated=True), name='consuasor_advisee_keyed'),
        ),
        migrations.AddConstraint(
            model_name='generation',
            constraint=models.UniqueConstraint(fields=('domain', 'live'), name='consuasor_generation_once'),
        ),
        migrations.AddIndex(
            model_name='delta',
            index=models.Index(fields=['generation', 'part'], name='consuasor_delta_part'),
        ),
        migrations.AddConstraint(
            model_name='cell',
            constraint=models.UniqueConstraint(fields=('generation', 'key'), name='consuasor_cell_key'),
        ),
        migrations.AddConstraint(
            model_name='block',
            constraint=models.UniqueConstraint(fields=('generation', 'number'), name='consuasor_block_once'),
        ),
        migrations.AddConstraint(
            model_name='goal',
            constraint=models.UniqueConstraint(fields=('domain', 'key'), name='consuasor_goal_key'),
        ),
        migrations.AddConstraint(
            model_name='goal',
            constraint=models.CheckConstraint(condition=models.Q(('key', ''), _negated=True), name='consuasor_goal_keyed'),
        ),
        migrations.AddIndex(
            model_name='neighbour',
            index=models.Index(fields=['ontology', 'term'], name='consuasor_neighbour_term'),
        ),
        migrations.AddIndex(
            model_name='link',
            index=models.Index(fields=['ontology', 'parent', 'term'], name='consuasor_link_children'),
        ),
        migrations.AddConstraint(
            model_name='link',
            constraint=models.UniqueConstraint(fields=('ontology', 'term', 'parent'), name='consuasor_link_once'),
        ),
        migrations.AddConstraint(
            model_name='link',
            constraint=models.CheckConstraint(condition=models.Q(('term', models.F('parent')), _negated=True), name='consuasor_link_no_loop'),
        ),
        migrations.AddConstraint(
            model_name='domain',
            constraint=models.CheckConstraint(condition=models.Q(('name', ''), _negated=True), name='consuasor_domain_named'),
        ),
        migrations.AddConstraint(
            model_name='domain',
            constraint=models.CheckConstraint(condition=models.Q(('expiry_days__isnull', True), models.Q(('expiry_days__gte', 0), ('expiry_days__isnull', False), ('expiry_days__lte', 36500)), _connector='OR'), name='consuasor_domain_expiry'),
        ),
        migrations.AddIndex(
            model_name='override',
            index=models.Index(fields=['ontology', 'other'], name='consuasor_override_other'),
        ),
        migrations.AddConstraint(
            model_name='override',
            constraint=models.UniqueConstraint(fields=('ontology', 'term', 'other', 'kind'), name='consuasor_override_once'),
        ),
        migrations.AddConstraint(
            model_name='override',
            constraint=models.CheckConstraint(condition=models.Q(('value__gte', 0), ('value__isnull', False), ('value__lte', 1)), name='consuasor_override_value'),
        ),
        migrations.AddConstraint(
            model_name='override',
            constraint=models.CheckConstraint(condition=models.Q(('term', models.F('other')), _negated=True), name='consuasor_override_pair'),
        ),
        migrations.AddConstraint(
            model_name='plan',
            constraint=models.UniqueConstraint(fields=('domain', 'key'), name='consuasor_plan_key'),
        ),
        migrations.AddConstraint(
            model_name='plan',
            constraint=models.CheckConstraint(condition=models.Q(('key', ''), _negated=True), name='consuasor_plan_keyed'),
        ),
        migrations.AddIndex(
            model_name='experience',
            index=models.Index(condition=models.Q(('id__gt', 0)), fields=['domain', 'id'], name='consuasor_experience_walk'),
        ),
        migrations.AddIndex(
            model_name='experience',
            index=models.Index(fields=['advisee', 'id'], name='consuasor_experience_advisee'),
        ),
        migrations.AddIndex(
            model_name='experience',
            index=models.Index(fields=['adviser', 'id'], name='consuasor_experience_adviser'),
        ),
        migrations.AddIndex(
            model_name='experience',
            index=models.Index(condition=models.Q(('executed__isnull', False)), fields=['executed', 'id'], name='consuasor_experience_executed'),
        ),
        migrations.AddIndex(
            model_name='experience',
            index=models.Index(condition=models.Q(('outcome__isnull', True)), fields=['domain', 'expired', 'timestamp'], name='consuasor_experience_open'),
        ),
        migrations.AddConstraint(
            model_name='experience',
            constraint=models.UniqueConstraint(fields=('domain', 'key'), name='consuasor_experience_key'),
        ),
        migrations.AddConstraint(
            model_name='experience',
            constraint=models.CheckConstraint(condition=models.Q(('timestamp__gte', 0), ('timestamp__isnull', False), ('timestamp__lte', 10000000000.0)), name='consuasor_experience_time'),
        ),
        migrations.AddConstraint(
            model_name='promise',
            constraint=models.UniqueConstraint(fields=('adviser', 'goal', 'outcome'), name='consuasor_promise_once'),
        ),
        migrations.AddConstraint(
            model_name='promise',
            constraint=models.CheckConstraint(condition=models.Q(('probability__gte', 0), ('probability__isnull', False), ('probability__lte', 1)), name='consuasor_promise_share'),
        ),
        migrations.AddConstraint(
            model_name='term',
            constraint=models.UniqueConstraint(fields=('ontology', 'key'), name='consuasor_term_key'),
        ),
        migrations.AddConstraint(
            model_name='term',
            constraint=models.CheckConstraint(condition=models.Q(('key__in', ['', '-']), _negated=True), name='consuasor_term_keyed'),
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('tribe_trust', '0002_kinds'),
    ]

    operations = [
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
        migrations.RemoveField(
            model_name='fit',
            name='revisions',
        ),
        migrations.RemoveField(
            model_name='fit',
            name='revisions_seen',
        ),
        migrations.AddField(
            model_name='mark',
            name='started',
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name='result',
            name='original_answer',
            field=models.CharField(blank=True, db_default='', max_length=255),
        ),
        migrations.AddField(
            model_name='sourcescore',
            name='was_banned',
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name='sync',
            name='seconds',
            field=models.FloatField(db_default=0),
        ),
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('proposition', models.BigIntegerField()),
                ('opinions', models.IntegerField()),
                ('old_status', models.CharField(blank=True, max_length=20)),
                ('new_status', models.CharField(blank=True, max_length=20)),
                ('topic', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tribe_trust.topic')),
            ],
            options={
                'default_permissions': (),
            },
        ),
    ]

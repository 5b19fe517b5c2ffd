import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('tribe_trust', '0011_notices_and_cases'),
    ]

    operations = [
        migrations.AddField(
            model_name='sync',
            name='has_past_verdicts',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name='notice',
            name='source',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='tribe_trust.source'),
        ),
    ]

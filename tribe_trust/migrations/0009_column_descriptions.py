from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tribe_trust", "0008_group_history"),
    ]

    operations = [
        migrations.AlterField(
            model_name="disclosure",
            name="common_ground",
            field=models.FloatField(
                help_text="The support in the camp that gives least.", null=True, verbose_name="common ground"
            ),
        ),
        migrations.AlterField(
            model_name="disclosure",
            name="hidden",
            field=models.BooleanField(
                db_default=False,
                help_text="On a flag topic: upheld, or likely enough to be.",
                verbose_name="hidden",
            ),
        ),
        migrations.AlterField(
            model_name="disclosure",
            name="hot",
            field=models.FloatField(
                help_text="Orders by points that fade with time.", null=True, verbose_name="hot"
            ),
        ),
        migrations.AlterField(
            model_name="disclosure",
            name="points",
            field=models.FloatField(
                help_text="On a vote topic: the net count of honest votes.", null=True, verbose_name="points"
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="common_ground",
            field=models.FloatField(
                help_text="The support in the camp that gives least.", null=True, verbose_name="common ground"
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="hidden",
            field=models.BooleanField(
                db_default=False,
                help_text="On a flag topic: upheld, or likely enough to be.",
                verbose_name="hidden",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="hot",
            field=models.FloatField(
                help_text="Orders by points that fade with time.", null=True, verbose_name="hot"
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="points",
            field=models.FloatField(
                help_text="On a vote topic: the net count of honest votes.", null=True, verbose_name="points"
            ),
        ),
    ]

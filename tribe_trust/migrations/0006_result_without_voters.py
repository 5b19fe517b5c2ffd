from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tribe_trust", "0005_votes_flags_authors")]

    operations = [migrations.RemoveField(model_name="result", name="voters")]

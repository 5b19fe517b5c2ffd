from typing import Any

from django.db import migrations


def keep_running_trials(apps: Any, schema_editor: Any) -> None:
    """A fallback stays in force. Stored models have changed their form, so they are fitted again."""
    Domain, Fit, Trial = (apps.get_model('consuasor_advice', name) for name in ('Domain', 'Fit', 'Trial'))
    using = schema_editor.connection.alias
    for domain in Domain.objects.using(using).exclude(mode='on', holdout=0):
        losing = Fit.objects.using(using).filter(domain=domain, losing_trial=domain.trial_started)
        fell_back = losing.values_list('started', flat=True).first()
        Trial.objects.using(using).create(
            domain=domain,
            started=domain.trial_started,
            method=domain.method,
            mode=domain.mode,
            rank_by=domain.rank_by,
            holdout=domain.holdout,
            fell_back=fell_back,
            lost_at='' if fell_back is None else 'committed',
        )
    Fit.objects.using(using).all().delete()


class Migration(migrations.Migration):

    dependencies = [
        ('consuasor_advice', '0003_trials_values_and_guests'),
    ]

    operations = [
        migrations.RunPython(keep_running_trials, migrations.RunPython.noop),
    ]

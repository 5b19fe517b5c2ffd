"""Writes an export's keys and trials. What the site has already is left as it is."""

from collections.abc import Mapping
from typing import Any

from consuasor_advice.models import Adviser, Domain, Goal, Plan, Trial
from consuasor_advice.offers import party_key, set_key
from consuasor_advice.queries.domains import get_domain
from consuasor_advice.services.domains import checked_setting
from tribe_trust.common import limits
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias, writer
from tribe_trust.common.recording import keys_in
from tribe_trust.exceptions import InvalidInput

TRIAL_FIELDS = ("started", "ended", *Trial.SETTINGS, "fell_back", "lost_at", "resumed")


@writer
def restore_keys(
    model: type[Adviser | Goal | Plan], domain: Domain | str, table: Mapping[str, list[Any]]
) -> int:
    """Their terms may have left the ontology. Returns how many were new."""
    column, checked = model.__name__.lower(), party_key if model is Adviser else set_key
    keys = [checked(key, column) for key in keys_in(table, column)]
    scope = {"domain": get_domain(domain, using=alias()).pk}
    return bulk.insert(model, {"key": keys}, scope, unique=["domain", "key"])


@writer
def restore_trials(domain: Domain, started: float, trials: object) -> None:
    """An export without `trials` knows only when the present one started."""
    if not _is_time(started):
        raise InvalidInput("trial_started must be seconds since 1970", "trial_started")
    Domain.objects.filter(pk=domain.pk).update(trial_started=started)
    if trials is None:
        domain.trials.update(started=started)
        return
    if not isinstance(trials, list):
        raise InvalidInput("trials must be a list", "trials")
    domain.trials.all().delete()
    restored = [_trial(domain, each) for each in trials]
    if [each.started for each in restored if each.ended is None] not in ([], [started]):
        raise InvalidInput("only the trial that began at trial_started may be running", "trials")
    Trial.objects.bulk_create(restored)


def _trial(domain: Domain, fields: object) -> Trial:
    from consuasor_advice.core.trials import MEASURES

    if not isinstance(fields, dict) or fields.keys() != set(TRIAL_FIELDS):
        raise InvalidInput(f"a trial must have the fields {', '.join(TRIAL_FIELDS)}", "trials")
    trial = Trial(domain=domain, **fields)
    later = [each for each in (trial.ended, trial.fell_back, trial.resumed) if each is not None]
    if not all(map(_is_time, [trial.started, *later])):
        raise InvalidInput("a trial's times must be seconds since 1970", "trials")
    if trial.lost_at not in (("",) if trial.fell_back is None else MEASURES):
        raise InvalidInput(f"a trial that fell back has lost_at one of {', '.join(MEASURES)}", "trials")
    for name in Trial.SETTINGS:
        checked_setting(name, fields[name])
    return trial


def _is_time(moment: Any) -> bool:
    return type(moment) in (int, float) and 0 <= moment <= limits.TIME

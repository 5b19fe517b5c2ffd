"""The form that scores one piece of advice."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from consuasor_advice import queries
from consuasor_advice.admin import pickers, wording
from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.models import Adviser, Domain, Experience, Goal, Plan
from consuasor_advice.queries.ontologies import labels
from consuasor_advice.queries.recorded import NAMED_IN
from consuasor_advice.queries.scoring import ExplainedScore
from tribe_trust.common.admin.base import ServiceAdmin, anchor, person_names, require
from tribe_trust.common.admin.forms import refuse
from tribe_trust.common.charts import percent
from tribe_trust.common.limits import KEY_LENGTH
from tribe_trust.exceptions import TrustError

FACTORS = {
    "compliance": _("Taking it on"),
    "honour": _("Following through"),
    "causality": _("Reaching the goal"),
}
# A mistyped key gets a score like any newcomer's, which would pass for knowledge.
UNKNOWN = {
    "adviser": _("This domain has no adviser “%s”, so the score is for a new adviser."),
    "advisee": _("This domain has no record of “%s”, so the score is for a new person."),
    "goal": _("This domain has no record of the goal “%s”, so the score is for a new goal."),
    "plan": _("This domain has no record of the plan “%s”, so the score is for a new plan."),
}


def _key_field(label: Any, help_text: Any = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, max_length=KEY_LENGTH)


class OfferForm(forms.Form):
    adviser = _key_field(_("Who advises"))
    advisee = _key_field(_("Who gets the advice"), _("Their key. For a user, it is user: and their id."))
    goal = _key_field(_("Their goal"))
    plan = _key_field(_("The plan"), _("A key or a label. Join several actions with |"))
    prior = forms.FloatField(
        label=_("Your own score"), required=False, help_text=_("If your recommender has one.")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in ("adviser", "goal", "plan"):
            self.fields[name].widget.attrs["list"] = f"known-{name}"


def score_url(page: ServiceAdmin, request: HttpRequest, domain: Domain, **offer: object) -> str:
    """A score reveals the advisee's history, so it needs the permission to view experiences."""
    if not page.url(request, Experience, "changelist"):
        return ""
    return page.url(request, Domain, "score", domain.pk, **offer)


def score_page(page: ServiceAdmin, request: HttpRequest, pk: int) -> HttpResponse:
    domain = page.viewable(request, pk)
    require(bool(score_url(page, request, domain)))
    asked = request.GET.keys() >= set(OFFER_FIELDS)
    form = OfferForm(request.GET if asked else None, initial=request.GET.dict())
    context: dict[str, Any] = {}
    if form.is_valid():
        try:
            context = _explained(
                domain, queries.score_advice(domain, **form.cleaned_data, own_evidence=False)
            )
        except TrustError as error:
            refuse(form, error)
    known = {
        "adviser": pickers.keys(Adviser, domain),
        "goal": pickers.keys(Goal, domain, domain.goals),
        "plan": pickers.keys(Plan, domain, domain.actions),
    }
    latest = None if asked else queries.experiences(domain).first()
    example = latest and score_url(
        page, request, domain, **{name: getattr(latest, name).key for name in OFFER_FIELDS}
    )
    crumbs = [anchor(page.url(request, Domain, "overview", domain.pk), domain.name)]
    title = _("Score a piece of advice")
    return page.page(
        request, "consuasor_advice/score", title, crumbs, form=form, known=known, example=example, **context
    )


def _explained(domain: Domain, score: ExplainedScore) -> dict[str, Any]:
    goals = labels(
        domain.goals,
        [score.goal, *(getattr(each, part) for each in score.evidence for part in NAMED_IN[Goal])],
    )
    plans = labels(
        domain.actions,
        [score.plan, *(getattr(each, part) for each in score.evidence for part in NAMED_IN[Plan])],
    )
    names = person_names(each.advisee for each in score.evidence)
    shown = vars(score) | {"goal": wording.terms(score.goal, goals), "plan": wording.terms(score.plan, plans)}
    reached = score.outcomes.get(score.goal, 0)
    return {
        "score": score,
        "unknown": [UNKNOWN[part] % shown[part] for part in score.unknown],
        "reached": reached,
        "counts_in_part": percent(reached) != percent(score.trust),
        "goal": shown["goal"],
        "factors": wording.factors_chart(score, score.unreported),
        "outcomes": wording.outcomes_chart(score.outcomes, domain.goals),
        "evidence": [
            [
                FACTORS[each.factor],
                names[each.advisee],
                wording.terms(each.goal, goals),
                *(wording.terms(getattr(each, part), plans) for part in NAMED_IN[Plan]),
                wording.terms(each.outcome, goals),
            ]
            for each in score.evidence
        ],
    }

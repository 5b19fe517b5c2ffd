"""The form that scores one piece of advice."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from consuasor_advice import queries
from consuasor_advice.admin import wording
from consuasor_advice.models import Adviser, Domain, Experience, Goal, Plan
from consuasor_advice.models.facts import OFFER_FIELDS, STAGES
from consuasor_advice.queries.scoring import ExplainedScore
from consuasor_advice.sets import NOTHING
from tribe_trust.common.admin.base import ServiceAdmin, anchor, person_names, require
from tribe_trust.common.admin.forms import refuse
from tribe_trust.common.limits import KEY_LENGTH
from tribe_trust.exceptions import TrustError

SUGGESTIONS = 100
FACTORS = {
    "compliance": _("Taking it on"),
    "honour": _("Following through"),
    "causality": _("Reaching the goal"),
}


def _key_field(label: Any, help_text: Any = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, max_length=KEY_LENGTH)


class OfferForm(forms.Form):
    adviser = _key_field(_("Who advises"))
    advisee = _key_field(_("Who gets the advice"), _("Their key. For a user, it is user: and their id."))
    goal = _key_field(_("Their goal"))
    plan = _key_field(_("The plan"), _("Join several actions with |"))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.widget.attrs["list"] = f"known-{name}"


def score_url(page: ServiceAdmin, request: HttpRequest, domain: Domain, **offer: object) -> str:
    """A score reveals the advisee's history, so it needs the permission to view experiences."""
    return page.url(request, Experience, "changelist") and page.url(
        request, Domain, "score", domain.pk, **offer
    )


def score_page(page: ServiceAdmin, request: HttpRequest, pk: int) -> HttpResponse:
    domain = page.viewable(request, pk)
    require(bool(score_url(page, request, domain)))
    asked = request.GET.keys() >= set(OFFER_FIELDS)
    form = OfferForm(request.GET if asked else None, initial=request.GET.dict())
    context: dict[str, Any] = {}
    if form.is_valid():
        try:
            context = _explained(queries.score_advice(domain, **form.cleaned_data))
        except TrustError as error:
            refuse(form, error)
    known = {
        name: model.objects.filter(domain=domain)
        .exclude(key=NOTHING)
        .order_by("key")
        .values_list("key", flat=True)[:SUGGESTIONS]
        for name, model in (("adviser", Adviser), ("goal", Goal), ("plan", Plan))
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


def _explained(score: ExplainedScore) -> dict[str, Any]:
    names = person_names(each.advisee for each in score.evidence)
    return {
        "score": score,
        "goal": wording.terms(score.goal),
        "factors": wording.factors_chart(score),
        "outcomes": wording.outcomes_chart(score.outcomes),
        "evidence": [
            [
                FACTORS[each.factor],
                names[each.advisee],
                *(wording.terms(getattr(each, part)) for part in ("plan", *STAGES)),
            ]
            for each in score.evidence
        ],
    }

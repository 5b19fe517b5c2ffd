"""A domain's settings, and its overview: the funnel and the leaderboard."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from consuasor_advice import queries, services
from consuasor_advice.admin import trials, wording
from consuasor_advice.admin.files import DOMAIN_DOWNLOADS, DOMAIN_UPLOADS
from consuasor_advice.admin.scoring import score_page, score_url
from consuasor_advice.models import Adviser, Domain, Experience, Ontology, Trial
from tribe_trust.common.admin.base import ServiceAdmin, anchor, may, page_of, person_names, require
from tribe_trust.common.admin.conflicts import Stored
from tribe_trust.common.admin.files import files_page
from tribe_trust.common.admin.forms import ServiceForm

NEW_TRIAL = _("A change starts a new trial, and ends any fallback. The present result is kept.")
SHOWN_TRIALS = 20


class DomainForm(ServiceForm):
    OPTIONAL = ("mode", "rank_by", "holdout", "exploration")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in self.fields.keys() & self.OPTIONAL:
            self.fields[name].required = False
        if self.instance.is_measured:
            for name in self.fields.keys() & Trial.SETTINGS:
                self.fields[name].help_text = f"{self.fields[name].help_text} {NEW_TRIAL}"

    def write(self) -> Domain:
        settings = dict(self.cleaned_data)
        settings |= {name: settings[name] or getattr(Domain(), name) for name in self.OPTIONAL}
        return services.save_domain(settings.pop("name", self.instance.name), **settings)


@admin.register(Domain)
class DomainAdmin(ServiceAdmin):
    form = DomainForm
    fields = (
        "name",
        "actions",
        "goals",
        "method",
        "expiry_days",
        "mode",
        "rank_by",
        "holdout",
        "exploration",
    )
    about = _("A domain is one field of advice, such as fitness plans. Open one to see whose advice works.")
    when_empty = _("Add a domain, and then upload past advice or record it from your site.")
    list_display = ("overview", "score", "settings")
    list_display_links = None

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("name",) if obj else ()

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """Without the pop-up icons, as an ontology's page is no form."""
        return db_field.formfield(**kwargs)

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("files/", self.files, "files"),
            self.route("<int:pk>/overview/", self.overview_page, "overview"),
            self.route("<int:pk>/score/", lambda request, pk: score_page(self, request, pk), "score"),
            *super().get_urls(),
        ]

    def files(self, request: HttpRequest) -> HttpResponseBase:
        return files_page(self, request, DOMAIN_UPLOADS, DOMAIN_DOWNLOADS)

    def tools(self, request: HttpRequest) -> list[str]:
        return [anchor(self.url(request, Domain, "files"), _("Upload and download"))]

    def overview_page(self, request: HttpRequest, pk: int) -> HttpResponse:
        return self.refusable(self._overview, request, pk)

    def _overview(self, request: HttpRequest, pk: int) -> HttpResponse:
        domain, stored = self.viewable(request, pk), Stored(Domain, [pk])
        may_restart = may(request, "consuasor_advice.change_domain")
        if request.method == "POST":
            require(may_restart)
            stored.hold(request.POST.get("seen", ""))
            services.restart_trial(domain)
            self.log_change(request, domain, [{"changed": {"fields": ["trial"]}}])
            self.message_user(request, _("A new trial has started. The last one is among the past trials."))
            return HttpResponseRedirect(request.path)
        funnel = queries.funnel(domain)
        ontologies = [(_("Actions"), domain.actions), (_("Goals"), domain.goals)]
        return self.page(
            request,
            "consuasor_advice/domain",
            domain.name,
            domain=domain,
            trial=trials.shown(queries.holdout(domain)),
            past_trials=list(map(trials.shown, queries.past_trials(domain)[:SHOWN_TRIALS])),
            seen=stored.state_of([domain]),
            may_restart=may_restart,
            funnel=funnel,
            funnel_chart=wording.funnel_chart(funnel),
            ontologies=[
                (role, anchor(self.url(request, Ontology, "change", each.pk), each))
                for role, each in ontologies
                if each
            ],
            score_url=score_url(self, request, domain),
            files_url=self.url(request, Domain, "files", of=domain.pk),
            settings_url=self.url(request, Domain, "change", domain.pk),
            experiences_url=self.url(request, Experience, "changelist", domain__id__exact=domain.pk),
            **(self._leaderboard(request, domain) if self.url(request, Adviser, "changelist") else {}),
        )

    def _leaderboard(self, request: HttpRequest, domain: Domain) -> dict[str, Any]:
        shown = page_of(request, queries.leaderboard(domain))
        names = person_names(each.adviser for each in shown)
        ids = Adviser.objects.filter(domain=domain, key__in=list(names)).values_list("key", "pk")
        urls = {key: self.url(request, Adviser, "change", pk) for key, pk in ids}
        rows = [
            (place, anchor(urls.get(each.adviser, ""), names[each.adviser]), each, wording.trend(each))
            for place, each in enumerate(shown, shown.start_index())
        ]
        return {
            "page": shown,
            "leaderboard": rows,
            "lacks_news": any(each.causality is None for each in shown),
        }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Domain]:
        return Domain.objects.select_related("actions", "goals")

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        for row in rows:
            scoring = score_url(self, request, row)
            row.links = (
                anchor(self.url(request, Domain, "overview", row.pk), row.name),
                scoring and anchor(scoring, _("Score a piece of advice")),
                anchor(self.url(request, Domain, "change", row.pk), _("Settings")),
            )

    @admin.display(description=_("domain"))
    def overview(self, domain: Any) -> Any:
        return domain.links[0]

    @admin.display(description=_("try it"))
    def score(self, domain: Any) -> Any:
        return domain.links[1]

    @admin.display(description=_("settings"))
    def settings(self, domain: Any) -> Any:
        return domain.links[2]

    def deleted_too(self, rows: QuerySet[Domain]) -> list[QuerySet[Any]]:
        return [model.objects.filter(domain__in=rows) for model in (Adviser, Experience)]

    def remove(self, rows: QuerySet[Domain]) -> None:
        for domain in rows:
            services.delete_domain(domain)

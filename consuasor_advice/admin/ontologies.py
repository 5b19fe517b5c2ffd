"""The ontology browser, and the site's own similarity overrides."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from consuasor_advice import queries, services
from consuasor_advice.admin import pickers
from consuasor_advice.admin.files import ONTOLOGY_DOWNLOADS, ONTOLOGY_UPLOADS
from consuasor_advice.models import Ontology, Override, Term
from consuasor_advice.queries.ontologies import labels
from tribe_trust.common.admin.base import DetailAdmin, ServiceAdmin, anchor, may, page_of, require
from tribe_trust.common.admin.conflicts import Stored, Subjects
from tribe_trust.common.admin.files import files_page
from tribe_trust.common.admin.forms import ServiceForm, refuse
from tribe_trust.common.db import bulk
from tribe_trust.common.keys import key_fault
from tribe_trust.common.limits import KEY_LENGTH
from tribe_trust.exceptions import InvalidRows, NotFound, TrustError

SHOWN_OVERRIDES = 20
OVERRIDES_CHANGED = [{"changed": {"fields": ["overrides"]}}]
PICKER = forms.TextInput(attrs={"list": "known-term"})


class OntologyForm(ServiceForm):
    def write(self) -> Ontology:
        return services.ensure_ontology(self.cleaned_data["name"])


class OverrideForm(forms.Form):
    term = forms.CharField(label=_("Term"), max_length=KEY_LENGTH, widget=PICKER)
    other = forms.CharField(label=_("Other term"), max_length=KEY_LENGTH, widget=PICKER)
    kind = forms.ChoiceField(
        label=_("What to set"),
        choices=[
            (Override.Relation.SIMILARITY, _("How alike they are")),
            (Override.Relation.EMPOWERMENT, _("How far doing it shows that one can do the other")),
        ],
    )
    value = forms.FloatField(
        label=_("Value"), min_value=0, max_value=1, help_text=_("From 0, not at all, to 1, entirely.")
    )

    def saved_in(self, ontology: Ontology) -> bool:
        if self.is_valid():
            table = {name: [self.cleaned_data[name]] for name in ("term", "other", "value")}
            try:
                services.set_overrides(ontology, table, self.cleaned_data["kind"])
            except InvalidRows as error:
                self.add_error(error.field if error.field in self.fields else None, error.problems[0].cause)
            except TrustError as error:
                refuse(self, error)
        return self.is_valid()


@admin.register(Ontology)
class OntologyAdmin(DetailAdmin):
    form = OntologyForm
    about = _("An ontology is a tree of actions or goals. With it, lessons on running count for jogging.")
    when_empty = _(
        "Add an ontology, and then upload its terms. Without one, only identical plans count as alike."
    )
    list_display = ("name", "size", "changed_at")

    def get_urls(self) -> list[URLPattern]:
        return [self.route("files/", self.files, "files"), *super().get_urls()]

    def files(self, request: HttpRequest) -> HttpResponseBase:
        return files_page(self, request, ONTOLOGY_UPLOADS, ONTOLOGY_DOWNLOADS)

    def tools(self, request: HttpRequest) -> list[str]:
        return [anchor(self.url(request, Ontology, "files"), _("Upload and download"))]

    def detail(self, request: HttpRequest, ontology: Ontology) -> HttpResponse:
        may_set = may(request, "consuasor_advice.add_override", "consuasor_advice.change_override")
        may_remove = may(request, "consuasor_advice.delete_override")
        key, search = (
            text if key_fault(text := request.GET.get(name, "")) is None else "" for name in ("term", "q")
        )
        term = ontology.terms.filter(key=key).first() if key else None
        form = OverrideForm(initial={"term": term and pickers.name_of(ontology, term.key, term.label)})
        # An ontology's version changes with its overrides.
        subjects = Stored(Ontology, [ontology.pk])
        if "remove" in request.POST:
            require(may_remove)
            subjects.hold(request.POST.get("seen", ""))
            return self._remove_override(request, ontology)
        if request.method == "POST":
            require(may_set)
            subjects.hold(request.POST.get("seen", ""))
            form = OverrideForm(request.POST)
            if form.saved_in(ontology):
                return self._changed(
                    request, ontology, _("The override was saved. Scores will follow shortly.")
                )
        if search:
            listed = ontology.terms.filter(Q(key__icontains=search) | Q(label__icontains=search)).order_by(
                "key"
            )
        else:
            listed = queries.children(ontology, term.key if term else "")
        overrides_url = self.url(request, Override, "changelist", ontology__id__exact=ontology.pk)
        overrides = (
            ontology.overrides.filter(Q(term=key) | Q(other=key)) if term else ontology.overrides.all()
        )
        shown = list(overrides.order_by("-id")[:SHOWN_OVERRIDES]) if overrides_url else []
        neighbours = queries.neighbours(ontology, term.key) if term else []
        named = labels(ontology, [*_terms_of(shown), *(row["other"] for row in neighbours)])
        return self.page(
            request,
            "consuasor_advice/ontology",
            ontology.name,
            ontology=ontology,
            seen=subjects.state_of([ontology]),
            search=search,
            page=page_of(request, listed),
            term=term,
            parents=term and queries.parents(ontology, term.key),
            neighbours=[row | {"name": named.get(row["other"], row["other"])} for row in neighbours],
            form=may_set and form,
            may_remove=may_remove,
            known={"term": pickers.terms(ontology)} if may_set else {},
            overrides=_named(shown, named),
            overrides_url=overrides_url,
            files_url=self.url(request, Ontology, "files", of=ontology.pk),
        )

    def _remove_override(self, request: HttpRequest, ontology: Ontology) -> HttpResponse:
        overrides = self.admin_site.get_model_admin(Override)
        override = overrides.get_object(request, request.POST["remove"])
        if override is None or override.ontology != ontology:
            raise NotFound(self.when_gone)
        overrides.delete_model(request, override)
        return self._changed(request, ontology, _("The override was removed. Scores will follow shortly."))

    def _changed(self, request: HttpRequest, ontology: Ontology, message: Any) -> HttpResponse:
        self.log_change(request, ontology, OVERRIDES_CHANGED)
        self.message_user(request, message)
        return HttpResponseRedirect(request.get_full_path())

    def deleted_too(self, rows: QuerySet[Ontology]) -> list[QuerySet[Any]]:
        return [model.objects.filter(ontology__in=rows) for model in (Term, Override)]

    def remove(self, rows: QuerySet[Ontology]) -> None:
        for ontology in rows:
            services.delete_ontology(ontology)


def _terms_of(overrides: list[Override]) -> list[str]:
    return [key for each in overrides for key in (each.term, each.other)]


def _named(overrides: list[Any], named: dict[str, str]) -> list[Any]:
    """Gives each override the `names` of its two terms."""
    for each in overrides:
        each.names = named.get(each.term, each.term), named.get(each.other, each.other)
    return overrides


@admin.register(Override)
class OverrideAdmin(ServiceAdmin):
    about = _("Values that replace what an ontology's tree says about two terms.")
    when_empty = _("Open an ontology and choose a term to set one.")
    in_index = False
    list_select_related = ("ontology",)
    list_display = ("first", "second", "kind", "value", "ontology")
    list_display_links = None
    list_filter = ("ontology", "kind")
    search_fields = ("term", "other")

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        for ontology in {each.ontology for each in rows}:
            own = [each for each in rows if each.ontology == ontology]
            _named(own, labels(ontology, _terms_of(own)))

    @admin.display(description=_("term"))
    def first(self, override: Any) -> Any:
        return override.names[0]

    @admin.display(description=_("other term"))
    def second(self, override: Any) -> Any:
        return override.names[1]

    def subjects(self, *ids: int) -> Subjects:
        """Their ontologies, which are locked and logged wherever an override is changed."""
        chosen = (Override.objects.filter(pk__in=chunk) for chunk in bulk.chunks(ids))
        return Stored(
            Ontology, list({pk for rows in chosen for pk in rows.values_list("ontology", flat=True)})
        )

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for ontology in {each.ontology for each in queryset}:
            self.log_change(request, ontology, OVERRIDES_CHANGED)
        return super().log_deletions(request, queryset)

    def remove(self, rows: QuerySet[Override]) -> None:
        for each in list(rows.select_related("ontology")):
            services.remove_override(each.ontology, each.term, each.other, each.kind)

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
from tribe_trust.common.admin.files import files_page
from tribe_trust.common.admin.forms import ServiceForm, refuse
from tribe_trust.common.keys import key_fault
from tribe_trust.common.limits import KEY_LENGTH
from tribe_trust.exceptions import InvalidRows, NotFound, TrustError

SHOWN_OVERRIDES = 20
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
        if "remove" in request.POST:
            require(may_remove)
            return self._remove_override(request, ontology)
        if request.method == "POST":
            require(may_set)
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
        return self.page(
            request,
            "consuasor_advice/ontology",
            ontology.name,
            ontology=ontology,
            search=search,
            page=page_of(request, listed),
            **(_around(ontology, term) if term else {}),
            form=may_set and form,
            may_remove=may_remove,
            known={"term": pickers.terms(ontology)} if may_set else {},
            overrides=_labelled(list(overrides.select_related("ontology").order_by("-id")[:SHOWN_OVERRIDES]))
            if overrides_url
            else (),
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
        self.log_change(request, ontology, [{"changed": {"fields": ["overrides"]}}])
        self.message_user(request, message)
        return HttpResponseRedirect(request.get_full_path())

    def deleted_too(self, rows: QuerySet[Ontology]) -> list[QuerySet[Any]]:
        return [model.objects.filter(ontology__in=rows) for model in (Term, Override)]

    def remove(self, rows: QuerySet[Ontology]) -> None:
        for ontology in rows:
            services.delete_ontology(ontology)


def _labelled(overrides: list[Any]) -> list[Any]:
    """Gives each override the `names` of its two terms."""
    for ontology in {each.ontology for each in overrides}:
        own = [each for each in overrides if each.ontology == ontology]
        named = labels(ontology, (key for each in own for key in (each.term, each.other)))
        for each in own:
            each.names = named.get(each.term, each.term), named.get(each.other, each.other)
    return overrides


def _around(ontology: Ontology, term: Term) -> dict[str, Any]:
    neighbours = queries.neighbours(ontology, term.key)
    named = {each.key: each for each in ontology.terms.filter(key__in=[row["other"] for row in neighbours])}
    return {
        "term": term,
        "parents": queries.parents(ontology, term.key),
        "neighbours": [row | {"name": named.get(row["other"], row["other"])} for row in neighbours],
    }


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
        _labelled(rows)

    @admin.display(description=_("term"))
    def first(self, override: Any) -> Any:
        return override.names[0]

    @admin.display(description=_("other term"))
    def second(self, override: Any) -> Any:
        return override.names[1]

    def remove(self, rows: QuerySet[Override]) -> None:
        for each in list(rows.select_related("ontology")):
            services.remove_override(each.ontology, each.term, each.other, each.kind)

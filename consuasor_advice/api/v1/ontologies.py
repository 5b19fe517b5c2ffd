"""Ontologies, similarity and overrides."""

from typing import Any

from django.db.models import Q

from consuasor_advice import limits, queries, services
from consuasor_advice.api import permissions
from consuasor_advice.api.v1.shared import AdviceView
from consuasor_advice.models import Ontology, Override
from consuasor_advice.queries.ontologies import key_of
from tribe_trust.common.api.fields import Choice, Flag, In, Key, Number, Out, Rows, Text, Time, Whole
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import ListPagination, PageQuery
from tribe_trust.exceptions import Conflict

TAG = "Ontologies"
VIEW = permissions.VIEW_ONTOLOGIES


class TermIn(In):
    term = Key()
    parent: Any = Key(
        required=False, allow_null=True, help_text="None for a root. Give one row for each parent."
    )
    label: Any = Text(required=False, allow_null=True, allow_blank=True)


class TermsIn(In):
    terms = Rows(TermIn(), max_length=limits.PARENT_LINKS)
    drop = Flag(default=False, help_text="Confirms that terms may leave the ontology.")
    example = {"terms": [{"term": "sport"}, {"term": "run", "parent": "sport", "label": "Running"}]}


class TermsQuery(PageQuery):
    term = Key(required=False, help_text="Only this term's rows.")
    parent: Any = Key(required=False, help_text="Only the terms directly under this one.")


class PairQuery(In):
    term = Key()
    other = Key()


class NeighboursQuery(PageQuery):
    term = Key()


class OverrideIn(PairQuery):
    value = Number(min_value=0, max_value=1)


class KindIn(In):
    kind = Choice(Override.Relation.values, default=Override.Relation.SIMILARITY.value)


class OverridesIn(KindIn):
    overrides = Rows(OverrideIn())
    example = {"kind": "similarity", "overrides": [{"term": "run", "other": "run", "value": 1}]}


class OverrideQuery(KindIn, PairQuery):
    pass


class OverridesQuery(PageQuery):
    term = Key(required=False, help_text="Only the pairs with this term.")


class OntologyOut(Out):
    name = Key()
    size = Whole(help_text="How many terms it has. With none, it takes any key.")
    changed_at = Time()


class TermOut(Out):
    term = Key()
    parent: Any = Text(allow_blank=True, help_text="Empty for a root.")
    label: Any = Text(allow_blank=True)


class SimilarityOut(Out):
    similarity = Number()
    empowerment = Number(help_text="How far being able to do `term` implies being able to do `other`.")


class NeighbourOut(SimilarityOut):
    other = Key()
    overridden = Flag()


class OverrideOut(Out):
    kind = Choice(Override.Relation.values)
    term = Key()
    other = Key()
    value = Number()


class Ontologies(AdviceView):
    @operation(name="list_ontologies", tag=TAG, query=PageQuery, reply=OntologyOut, paged=True, needs=VIEW)
    def get(self, query: dict[str, Any]) -> list[Any]:
        """List the ontologies."""
        return self.page(Ontology.objects.order_by("name"))


class Terms(AdviceView):
    @operation(name="list_terms", tag=TAG, query=TermsQuery, reply=TermOut, paged=True, needs=VIEW)
    def get(self, ontology: str, query: dict[str, Any]) -> list[Any]:
        """List an ontology's terms, with one row for each parent."""
        stored = queries.get_ontology(ontology)
        wanted = {name: key_of(stored, query[name]) for name in ("term", "parent") if name in query}
        return self.page(queries.links(stored).filter(**wanted).order_by("term", "parent"))

    @operation(
        name="save_ontology", tag=TAG, body=TermsIn, reply=OntologyOut, needs=permissions.CHANGE_ONTOLOGY
    )
    def put(self, ontology: str, body: dict[str, Any]) -> Ontology:
        """Create or replace an ontology. Experiences and overrides are kept.

        Creating one also needs `consuasor_advice.add_ontology`.
        """
        if not Ontology.objects.filter(name=ontology).exists():
            self.require(permissions.ADD_ONTOLOGY)
        table = body["terms"]
        try:
            return services.save_ontology(
                ontology, {"parent": [None] * len(table["term"]), **table}, drop=body["drop"]
            )
        except Conflict as error:
            raise Conflict(f'{error} Confirm with "drop": true') from None


class Similarity(AdviceView):
    @operation(name="get_similarity", tag=TAG, query=PairQuery, reply=SimilarityOut, needs=VIEW)
    def get(self, ontology: str, query: dict[str, Any]) -> dict[str, float]:
        """Get how alike two terms, or two sets of terms, are."""
        return {
            "similarity": queries.similarity(ontology, **query),
            "empowerment": queries.empowerment(ontology, **query),
        }


class Neighbours(AdviceView):
    pagination_class = ListPagination

    @operation(
        name="list_neighbours", tag=TAG, query=NeighboursQuery, reply=NeighbourOut, paged=True, needs=VIEW
    )
    def get(self, ontology: str, query: dict[str, Any]) -> list[Any]:
        """List the terms most like one term."""
        return self.page(queries.neighbours(ontology, query["term"]))


class Overrides(AdviceView):
    @operation(
        name="list_overrides", tag=TAG, query=OverridesQuery, reply=OverrideOut, paged=True, needs=VIEW
    )
    def get(self, ontology: str, query: dict[str, Any]) -> list[Any]:
        """List the site's own values."""
        stored = queries.get_ontology(ontology)
        found = stored.overrides.all()
        if term := key_of(stored, query.get("term", "")):
            found = found.filter(Q(term=term) | Q(other=term))
        return self.page(found.order_by("term", "other", "kind"))

    @operation(name="set_overrides", tag=TAG, body=OverridesIn, needs=permissions.CHANGE_OVERRIDE)
    def post(self, ontology: str, body: dict[str, Any]) -> None:
        """Set the site's own value for pairs of terms."""
        services.set_overrides(ontology, body["overrides"], body["kind"])

    @operation(name="remove_override", tag=TAG, query=OverrideQuery, needs=permissions.DELETE_OVERRIDE)
    def delete(self, ontology: str, query: dict[str, Any]) -> None:
        """Go back to what the hierarchy says about a pair."""
        services.remove_override(ontology, **query)

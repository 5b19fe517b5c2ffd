"""What a form suggests as one types. Each maps the text to enter to a hint beside it."""

from consuasor_advice.models import Adviser, Domain, Goal, Ontology, Plan
from consuasor_advice.queries.vocabularies import vocabulary
from consuasor_advice.sets import NOTHING

# They travel in the page. Any other term can still be typed, or found by the ontology's search.
MOST = 3000


def name_of(ontology: Ontology | None, key: str, label: str) -> str:
    """The term's label if that leads back to it, or else its key."""
    return label if label and vocabulary(ontology).keyed(label) == key else key


def terms(ontology: Ontology | None) -> dict[str, str]:
    listed = ontology.terms.order_by("key").values_list("key", "label")[:MOST] if ontology else ()
    named = ((name_of(ontology, key, label), label) for key, label in listed)
    return {name: "" if name == label else label for name, label in named}


def keys(
    model: type[Adviser | Goal | Plan], domain: Domain, ontology: Ontology | None = None
) -> dict[str, str]:
    """The ontology's terms or, without any, the keys that the domain has seen."""
    if ontology and ontology.size:
        return terms(ontology)
    seen = model.objects.filter(domain=domain).exclude(key=NOTHING).order_by("key")
    return dict.fromkeys(seen.values_list("key", flat=True)[:MOST], "")

"""Version 1 of the advice API."""

from django.urls import path

from consuasor_advice.api.v1 import advisers, domains, experiences, ontologies, scores, trials
from consuasor_advice.api.v1.examples import examples
from tribe_trust.common.api import people
from tribe_trust.common.api.docs import documented
from tribe_trust.queries import held_about
from tribe_trust.services import erase_person

DOMAIN = "domains/<str:domain>/"
ONTOLOGY = "ontologies/<str:ontology>/"
ADVISER = "<trust_key:adviser>/"

urlpatterns = documented(
    [
        path("domains/", domains.Domains.as_view(), name="domains"),
        path(DOMAIN, domains.OneDomain.as_view(), name="domain"),
        path(f"{DOMAIN}score/", scores.Score.as_view(), name="score"),
        path(f"{DOMAIN}rerank/", scores.Rerank.as_view(), name="rerank"),
        path("shown/", experiences.Shown.as_view(), name="shown"),
        path("stages/", experiences.Stages.as_view(), name="stages"),
        path("guests/", experiences.Guests.as_view(), name="guests"),
        path(f"{DOMAIN}my-experiences/", experiences.MyExperiences.as_view(), name="my-experiences"),
        path(f"{DOMAIN}experiences/", experiences.Experiences.as_view(), name="experiences"),
        path(f"{DOMAIN}funnel/", advisers.Funnel.as_view(), name="funnel"),
        path(f"{DOMAIN}holdout/", trials.Holdout.as_view(), name="holdout"),
        path(f"{DOMAIN}past-trials/", trials.PastTrials.as_view(), name="past-trials"),
        path(f"{DOMAIN}advisers/", advisers.Advisers.as_view(), name="advisers"),
        path(f"{DOMAIN}advisers/{ADVISER}", advisers.OneAdviser.as_view(), name="adviser"),
        path(f"{DOMAIN}drift/{ADVISER}", advisers.Drift.as_view(), name="drift"),
        path(f"{DOMAIN}promises/{ADVISER}", advisers.Promises.as_view(), name="promises"),
        path(f"{DOMAIN}comparison/", advisers.Comparison.as_view(), name="comparison"),
        path("ontologies/", ontologies.Ontologies.as_view(), name="ontologies"),
        path(f"{ONTOLOGY}terms/", ontologies.Terms.as_view(), name="terms"),
        path(f"{ONTOLOGY}similarity/", ontologies.Similarity.as_view(), name="similarity"),
        path(f"{ONTOLOGY}neighbours/", ontologies.Neighbours.as_view(), name="neighbours"),
        path(f"{ONTOLOGY}overrides/", ontologies.Overrides.as_view(), name="overrides"),
        *people.routes(held_about, erase_person),
    ],
    "Advice API",
    "Score and rank advice by what people accepted, did and achieved. An *adviser* offers an *advisee* a "
    "*plan* for a *goal*. A plan or goal is a set of terms, written `a|b`, and `-` is nothing.",
    examples,
)

"""Version 1 of the trust API."""

from django.urls import path

from tribe_trust.api.v1 import (
    appeals,
    authors,
    evidence,
    explanations,
    groups,
    health,
    members,
    moderation,
    opinions,
    results,
    risks,
    sources,
    topics,
    verdicts,
)
from tribe_trust.api.v1.examples import examples
from tribe_trust.common.api import people
from tribe_trust.common.api.docs import documented
from tribe_trust.queries import held_about
from tribe_trust.services import erase_person

TOPIC = "topics/<str:topic>/"
PROPOSITION = "<trust_key:proposition>/"

urlpatterns = documented(
    [
        path("topics/", topics.Topics.as_view(), name="topics"),
        path(TOPIC, topics.OneTopic.as_view(), name="topic"),
        path(f"{TOPIC}propositions/", topics.Propositions.as_view(), name="propositions"),
        path(f"{TOPIC}my-opinions/", opinions.MyOpinions.as_view(), name="my-opinions"),
        path(f"{TOPIC}my-opinions/{PROPOSITION}", opinions.MyOpinion.as_view(), name="my-opinion"),
        path(f"{TOPIC}my-weights/", appeals.MyWeights.as_view(), name="my-weights"),
        path(f"{TOPIC}my-appeal/", appeals.MyAppeal.as_view(), name="my-appeal"),
        path(f"{TOPIC}opinions/", opinions.Opinions.as_view(), name="opinions"),
        path(f"{TOPIC}results/", results.Results.as_view(), name="results"),
        path(f"{TOPIC}results/{PROPOSITION}", results.OneResult.as_view(), name="result"),
        path(f"{TOPIC}explanations/{PROPOSITION}", explanations.Explanation.as_view(), name="explanation"),
        path(f"{TOPIC}weights/{PROPOSITION}", explanations.Weights.as_view(), name="weights"),
        path(f"{TOPIC}verdicts/", verdicts.Verdicts.as_view(), name="verdicts"),
        path(f"{TOPIC}verdicts/{PROPOSITION}", verdicts.OneVerdict.as_view(), name="verdict"),
        path(f"{TOPIC}upheld-cases/", moderation.UpheldCases.as_view(), name="upheld-cases"),
        path("digest/", moderation.Digest.as_view(), name="digest"),
        path("moderation-report/", moderation.Report.as_view(), name="moderation-report"),
        path("me/standing/", members.MyStanding.as_view(), name="my-standing"),
        path("me/notices/", members.MyNotices.as_view(), name="my-notices"),
        path("scoring/", members.Scoring.as_view(), name="scoring"),
        path("me/trust/", sources.MyTrust.as_view(), name="my-trust"),
        path(f"{TOPIC}my-tier/", sources.MyTier.as_view(), name="my-tier"),
        path(f"{TOPIC}authors/", authors.Authors.as_view(), name="authors"),
        path(f"{TOPIC}sources/", sources.Sources.as_view(), name="sources"),
        path(f"{TOPIC}risks/", risks.Risks.as_view(), name="risks"),
        path(f"{TOPIC}risk-report/", risks.RiskReport.as_view(), name="risk-report"),
        path(f"{TOPIC}groups/", groups.Groups.as_view(), name="groups"),
        path(f"{TOPIC}groups/<int:group>/", groups.OneGroup.as_view(), name="group"),
        path(f"{TOPIC}groups/<int:group>/decisions/", groups.Decisions.as_view(), name="group-decisions"),
        path(f"{TOPIC}groups/<int:group>/members/", groups.Members.as_view(), name="members"),
        path("standing/", sources.Standing.as_view(), name="standing"),
        path("traits/", evidence.Traits.as_view(), name="traits"),
        path("identifiers/", evidence.Identifiers.as_view(), name="identifiers"),
        *people.routes(held_about, erase_person),
        path("health/", health.Health.as_view(), name="health"),
    ],
    "Trust API",
    "Cast opinions, and read what is true, how sure that is, and whom to trust. "
    "A *topic* is a family of *propositions* with the same answers or scale. A *source* gives opinions.",
    examples,
)

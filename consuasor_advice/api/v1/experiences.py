"""Recording what became of advice, and reading it back."""

from typing import Any

from django.db.models import QuerySet

from consuasor_advice import limits, queries, services, tokens
from consuasor_advice.api import permissions
from consuasor_advice.api.v1.shared import AdviceView, OfferOut, Prior, Stage, Value
from consuasor_advice.models import Experience
from consuasor_advice.models.facts import Arm, Team
from tribe_trust.common.api.fields import (
    USER_KEY,
    Choice,
    Flag,
    In,
    Key,
    Many,
    Mixed,
    Number,
    Out,
    RecordedOut,
    Rows,
    Text,
    Time,
    Whole,
)
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import PageQuery
from tribe_trust.common.recording import Recorded

TAG = "Experiences"
STAGE = "True or yes is as advised, false, no or `-` is nothing, and null is not known yet."
EARNED = "What it did earn, if that is not its value times its success."


class Report(Mixed):
    types = (bool, str, int)


class StagesIn(In):
    token = Text(max_length=limits.TOKEN_LENGTH)
    committed = Report(required=False, help_text="True if accepted, false if declined, or another plan.")
    executed = Report(required=False, help_text="True if done as advised, false if not, or another plan.")
    outcome = Report(required=False, help_text="True if the goal was reached, false if not, or another goal.")
    value = Value("What the advice has earned in all. Only for trusted back ends.")
    example = {"token": "...", "committed": True}


class ShownIn(In):
    tokens = Many(Text(max_length=limits.TOKEN_LENGTH), max_length=limits.OFFERS)
    example = {"tokens": ["..."]}


class ExperienceIn(In):
    adviser = Key()
    advisee = Key(help_text=USER_KEY)
    goal = Key()
    plan = Key()
    committed = Report(required=False, allow_null=True, help_text=STAGE)
    executed = Report(required=False, allow_null=True, help_text=STAGE)
    outcome = Report(required=False, allow_null=True, help_text=STAGE)
    time = Time(required=False, allow_null=True, help_text="When the advice was given. By default, now.")
    id = Key(required=False, allow_null=True, help_text="Your own key for this experience.")
    prior = Prior()
    value = Value()
    earned = Value(EARNED)


class ExperiencesIn(In):
    experiences = Rows(ExperienceIn())
    example = {"experiences": [{"adviser": "coach", "advisee": "ann", "goal": "fit", "plan": "run"}]}


class GuestIn(In):
    guest = Key(help_text="The key under which they got advice before they signed in.")
    advisee = Key(help_text=USER_KEY)
    example = {"guest": "visitor-17", "advisee": "user:7"}


class MergedOut(Out):
    experiences = Whole(help_text="How many became the advisee's.")


class MyExperiencesQuery(PageQuery):
    adviser = Key(required=False, help_text="Only this adviser's.")
    has_outcome = Flag(required=False, help_text="Only those whose outcome was, or was not, reported.")


class ExperiencesQuery(MyExperiencesQuery):
    advisee = Key(required=False, help_text="Only this advisee's.")
    id = Key(required=False, help_text="Only the one with this id.")


class ExperienceOut(OfferOut):
    id = Key(source="key")
    committed = Stage()
    executed = Stage()
    outcome = Stage()
    time = Time(source="timestamp")


class LoggedExperienceOut(ExperienceOut):
    prior = Prior()
    place = Whole(allow_null=True, help_text="Where it was in the site's list, from 1.")
    rank = Whole(allow_null=True, help_text="Where the method put it.")
    position = Whole(allow_null=True, help_text="Where it was in the list that was returned.")
    chance = Number(allow_null=True, help_text="The probability of that position, if it was random.")
    arm = Choice(Arm.values, allow_null=True)
    team = Choice(Team.values, allow_null=True, help_text="Which order picked it for an interleaved list.")
    value = Value()
    earned = Value(EARNED)
    merit = Number(allow_null=True, help_text="In shadow mode, its trust or expected value at the time.")
    forgone = Number(allow_null=True, help_text="The same of the method's pick for its position.")


class MyExperienceOut(ExperienceOut):
    token = Text(help_text="To report its remaining stages.")


def filtered(found: QuerySet[Experience], query: dict[str, Any]) -> QuerySet[Experience]:
    if "has_outcome" in query:
        found = found.filter(outcome__isnull=not query["has_outcome"])
    return found.filter(key=query["id"]) if "id" in query else found


class TokenView(AdviceView):
    @property
    def only_for(self) -> str | None:
        """The advisee whose tokens the caller may use, or None for anyone's."""
        return None if self.is_backend else self.me


class Shown(TokenView):
    @operation(name="record_shown", tag=TAG, body=ShownIn, reply=RecordedOut)
    def post(self, body: dict[str, Any]) -> Recorded:
        """Say that offers were shown, so that silence about them will count as failure.

        The tokens must be the caller's own, unless they have `consuasor_advice.advise_for_others`.
        """
        return services.record_shown(body["tokens"], advisee=self.only_for)


class Stages(TokenView):
    @operation(name="record_stages", tag=TAG, body=StagesIn, reply=RecordedOut)
    def post(self, body: dict[str, Any]) -> Recorded:
        """Record what became of an offer, in any order. Saying the same again changes nothing.

        Without `consuasor_advice.advise_for_others`, the token must be the caller's own, a known stage
        cannot be changed, and another plan or goal must be one that the domain knows.

        The token in this page's example stands for no advice, so it records nothing.
        """
        if body.get("value") is not None:
            self.require(permissions.ADVISE_FOR_OTHERS)
        return services.record_stages(**body, advisee=self.only_for)


class Guests(AdviceView):
    @operation(
        name="merge_guest", tag=TAG, body=GuestIn, reply=MergedOut, needs=permissions.ADVISE_FOR_OTHERS
    )
    def post(self, body: dict[str, Any]) -> dict[str, int]:
        """Make a guest's experiences and tokens an advisee's, in every domain."""
        return {"experiences": services.merge_guest(**body)}


class MyExperiences(AdviceView):
    @operation(
        name="list_my_experiences", tag=TAG, query=MyExperiencesQuery, reply=MyExperienceOut, paged=True
    )
    def get(self, domain: str, query: dict[str, Any]) -> list[Any]:
        """List the advice that I was given, newest first."""
        within = queries.get_domain(domain)
        mine = queries.experiences(within, advisee=self.me, adviser=query.get("adviser"))
        found = self.page(filtered(mine, query).order_by("-id"))
        for row, token in zip(found, tokens.issue(within, map(tokens.payload_of, found)), strict=True):
            row.token = token
        return found


class Experiences(AdviceView):
    @operation(
        name="list_experiences",
        tag=TAG,
        query=ExperiencesQuery,
        reply=LoggedExperienceOut,
        paged=True,
        needs=permissions.VIEW_EXPERIENCES,
    )
    def get(self, domain: str, query: dict[str, Any]) -> list[Any]:
        """List everyone's experiences, newest first."""
        found = queries.experiences(domain, advisee=query.get("advisee"), adviser=query.get("adviser"))
        return self.page(filtered(found, query).order_by("-id"))

    @operation(
        name="record_experiences",
        tag=TAG,
        body=ExperiencesIn,
        reply=RecordedOut,
        needs=permissions.ADVISE_FOR_OTHERS,
    )
    def post(self, domain: str, body: dict[str, Any]) -> Recorded:
        """Record experiences in bulk: all or none, and only once however often the request is sent.

        A new domain is created. Give each row an `id` or a `time`: a row with neither is taken for a
        repeat if an earlier request was the same up to that row.
        """
        return services.record_experiences(domain, body["experiences"])

"""What reranking gains over the site's own order."""

from typing import Any

from consuasor_advice import queries, services
from consuasor_advice.api import permissions
from consuasor_advice.api.v1.shared import AdviceView
from consuasor_advice.models import Domain
from consuasor_advice.queries.trials import TrialReport
from tribe_trust.common.api.fields import Choice, Flag, Number, Out, Time, Whole
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import ListPagination, PageQuery

TAG = "Trials"
VIEW = permissions.VIEW_ADVISERS
MEASURES = ["committed", "executed", "achieved", "value"]


class StageGainOut(Out):
    stage = Choice(MEASURES)
    reranked = Number(help_text="The share of reranked advice that reached the stage, or value per person.")
    site = Number(help_text="The same under the site's order.")
    gain = Number(help_text="The first less the second.")
    low = Number(help_text="With `high`, a 95% interval for `gain`.")
    high = Number()
    call = Choice(["better", "worse"], allow_null=True, help_text="Null if too close, and in shadow mode.")
    more_people = Whole(allow_null=True, help_text="About how many more a call will take, if that is known.")


class HoldoutOut(Out):
    method = Choice(Domain.Method.values)
    mode = Choice(Domain.Mode.values)
    rank_by = Choice(Domain.RankBy.values)
    share = Number(help_text="The share of people who keep the site's order.")
    since = Time(allow_null=True, help_text="Null if nothing is being measured.")
    until = Time(allow_null=True)
    falls_back = Flag(help_text="Reranking was losing, so everyone gets the site's order.")
    fell_back = Time(allow_null=True, help_text="When that began.")
    lost_at = Choice(MEASURES, allow_null=True, help_text="What it was losing on.")
    resumed = Time(allow_null=True, help_text="When late news showed it to be winning after all.")
    people = Whole()
    reranked_people = Whole()
    held_out_people = Whole()
    stages = StageGainOut(many=True)
    value = StageGainOut(allow_null=True, help_text="Per person. Null if no offer had a value.")


class Holdout(AdviceView):
    shows_scores = True

    @operation(name="get_holdout", tag=TAG, reply=HoldoutOut, needs=VIEW)
    def get(self, domain: str) -> TrialReport:
        """Get what reranking gains over the site's own order in the present trial."""
        return queries.holdout(domain)

    @operation(name="restart_trial", tag=TAG, needs=permissions.CHANGE_DOMAIN)
    def delete(self, domain: str) -> None:
        """Measure the gain afresh from now, which ends a fallback. The trial so far is kept."""
        services.restart_trial(domain)


class PastTrials(AdviceView):
    shows_scores = True
    pagination_class = ListPagination

    @operation(name="list_past_trials", tag=TAG, query=PageQuery, reply=HoldoutOut, paged=True, needs=VIEW)
    def get(self, domain: str, query: dict[str, Any]) -> list[Any]:
        """List the trials that are over, newest first."""
        return self.page(queries.past_trials(domain))

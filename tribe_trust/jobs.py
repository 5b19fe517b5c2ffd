"""This app's own jobs."""

from tribe_trust.common.jobs.queue import Job, register

PROPOSITION = "proposition"
REFIT = "refit"
REFIT_STEP = "refit-step"
REFIT_SHARD = "refit-shard"

register(Job(name=PROPOSITION, run="tribe_trust.services.live.revise_propositions", batch=500))
register(
    Job(
        name=REFIT,
        run="tribe_trust.services.shared_refit.begin",
        schedule="tribe_trust.services.staleness.schedule_refits",
    )
)
register(Job(name=REFIT_STEP, run="tribe_trust.services.shared_refit.advance"))
register(Job(name=REFIT_SHARD, run="tribe_trust.services.shared_refit.answer"))

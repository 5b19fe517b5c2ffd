"""This app's own jobs."""

from tribe_trust.common.jobs.queue import Job, register

PROPOSITION = "proposition"
REFIT = "refit"

register(Job(name=PROPOSITION, run="tribe_trust.services.live.revise_propositions", batch=500))
register(
    Job(
        name=REFIT,
        run="tribe_trust.services.refit.refit_topics",
        schedule="tribe_trust.services.staleness.schedule_refits",
    )
)

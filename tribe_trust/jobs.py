"""This app's own jobs. Each computes outside any transaction, and then writes in short ones."""

from tribe_trust.common.jobs.queue import Job, register

PROPOSITION = "proposition"
REFIT = "refit"
SYNC = "sync"
EXPIRY = "expiry"
BAN_END = "ban_end"
MAIL = "mail"
# Its targets are the streams of `Event`.
SIGNAL = "signal"

register(
    Job(
        name=PROPOSITION,
        run="tribe_trust.services.live.revise_propositions",
        size="tribe_trust.queries.sizes.of_propositions",
        batch=250,
        atomic=False,
    )
)
register(
    Job(
        name=REFIT,
        run="tribe_trust.services.refit.refit_topics",
        schedule="tribe_trust.services.scheduling.schedule_refits",
        check="tribe_trust.services.scheduling.check_changed_topics",
        size="tribe_trust.queries.sizes.of_topics",
        atomic=False,
    )
)
register(
    Job(
        name=SYNC,
        run="tribe_trust.binding.sync.schedule.sync_topics",
        schedule="tribe_trust.binding.sync.schedule.schedule_syncs",
        size="tribe_trust.binding.sync.schedule.rows_to_sync",
        declared="tribe_trust.binding.sync.schedule.bound_topics",
        routine=True,
        atomic=False,
    )
)
register(Job(name=SIGNAL, run="tribe_trust.services.events.deliver", batch=100, routine=True, atomic=False))
register(Job(name=MAIL, run="tribe_trust.pages.mail.mail_notices", batch=20, routine=True, atomic=False))
register(
    Job(
        name=BAN_END,
        run="tribe_trust.services.ban_ends.end_bans",
        schedule="tribe_trust.services.ban_ends.schedule_ban_ends",
        batch=250,
        routine=True,
        atomic=False,
    )
)
register(
    Job(
        name=EXPIRY,
        run="tribe_trust.services.identifiers.delete_expired",
        schedule="tribe_trust.services.identifiers.schedule_expiry",
        routine=True,
        atomic=False,
    )
)

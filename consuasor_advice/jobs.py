"""This app's jobs. They run on `tribe_trust`'s queue."""

from tribe_trust.common.jobs import Job, register

LEARN = "advice-learn"
EXPIRE = "advice-expire"
TUNE = "advice-tune"
REBUILD = "advice-rebuild"
REBUILD_SHARE = "advice-rebuild-share"
REBUILD_MERGE = "advice-rebuild-merge"
REBUILD_STEP = "advice-rebuild-step"

SERVICES = "consuasor_advice.services"

register(Job(name=REBUILD, run=f"{SERVICES}.rebuilding.begin", batch=4))
register(Job(name=LEARN, run=f"{SERVICES}.learning.learn", batch=100))
register(Job(name=EXPIRE, run=f"{SERVICES}.upkeep.expire", batch=4, schedule=f"{SERVICES}.upkeep.schedule"))
register(Job(name=TUNE, run=f"{SERVICES}.upkeep.tune"))
register(Job(name=REBUILD_SHARE, run=f"{SERVICES}.rebuilding.count_share"))
register(Job(name=REBUILD_MERGE, run=f"{SERVICES}.rebuilding.merge_part"))
register(Job(name=REBUILD_STEP, run=f"{SERVICES}.rebuilding.advance", batch=4))

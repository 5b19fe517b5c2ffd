"""This app's jobs. They run on `tribe_trust`'s queue."""

from tribe_trust.common.jobs import Job, register

PREFIX = "advice-"
# Learns one person's own effects again. Its targets are advisees.
LEARN = f"{PREFIX}person"
# Fits a whole domain.
REFIT = f"{PREFIX}refit"

SERVICES = "consuasor_advice.services"

register(Job(name=LEARN, run=f"{SERVICES}.learning.learn", batch=50))
register(Job(name=REFIT, run=f"{SERVICES}.refitting.refit", schedule=f"{SERVICES}.upkeep.schedule"))

"""Wrote the files beside it. It runs only in a checkout of release 8b89788, on an empty database:

python manage.py migrate
OUT=<this folder> python manage.py shell --command "exec(open('<this file>').read(), {})"
"""

import json
import os
import random
from pathlib import Path

from django.core.management import call_command

from consuasor_advice import services as advice
from consuasor_advice.exchange.facts import export_facts as advice_facts
from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.exchange.facts import export_facts
from tribe_trust.models import Group

START, DAY, out, rng = 1.7e9, 86_400, Path(os.environ["OUT"]), random.Random(0)
REGULARS = [f"s{n}" for n in range(6)]

services.create_topic("spam", answers=["yes", "no"], public=True)
services.create_topic("stars", scale=(1, 5), options={"half_life_days": 400})
services.create_topic("posts", kind="vote")
services.create_topic("reports", kind="flag", wrongly_hidden=0.25)
services.create_topic("colour", method="tribe")
for number in range(14):
    key, time = f"p{number}", START + 5 * DAY * number
    services.add_propositions("stars", [key], author=f"seller{number % 2}")
    for place, source in enumerate(REGULARS):
        services.cast("stars", source, key, rng.choice([4, 4.5, 5]), time=time + 3600 * place)
        if number < 3:
            services.cast("spam", source, key, "no" if source == "s0" else "yes", time=time)
            services.add_propositions("posts", [key], author=("s1", "writer", "s2")[number])
            services.cast("posts", source, key, rng.choice(["yes", "yes", "no"]), time=time + 60 * place)
        if number < 3 and place < 3:
            services.add_propositions("reports", [key], author="spammer")
            services.cast("reports", source, key, "yes", time=time)
for number in range(14):
    services.cast("stars", f"bomber{number}", "p13", 1, time=START + 80 * DAY + 60 * number)
services.cast("colour", "s1", "007", "grün", time=START)
services.cast("spam", "s1", "p0", "no", time=START + 1e6)
services.cast("spam", "counter", "p1", positive=7, negative=1, time=START)
services.withdraw("spam", "s2", "p2")
services.settle("spam", "p0", "yes", by="moderator", reason="checked", time=START + 5e5)
services.settle("reports", "p0", "yes", by="moderator", time=START + DAY)
services.settle("reports", "p1", "no", by="moderator", time=START + 6 * DAY)
services.vouch("s3")
services.undo(services.ban("s4", by="moderator"))
services.ban("s0", "bomber0", "bomber1", by="moderator", reason="always wrong")
services.clear("stars", "s5", by="moderator", reason="known to us")
services.accept_appeal(services.appeal("spam", "s0", "I meant it"), by="moderator", reason="fair enough")
services.decline_appeal(services.appeal("stars", "bomber0", "Not me"), by="moderator", reason="it was")
services.appeal("stars", "bomber1", "Nor me")
services.cast("spam", "gone", "p1", "no")
services.erase_person("gone")

advice.save_ontology("actions", {"term": ["sport", "run", "swim"], "parent": ["", "sport", "sport"]})
advice.set_overrides("actions", {"term": ["run"], "other": ["swim"], "value": [0.9]})
advice.save_domain("coach", actions="actions", expiry_days=0)
plans = rng.choices(["run", "swim", "run|swim"], k=12)
advice.record_experiences(
    "coach",
    {
        "adviser": [f"a{n % 2}" for n in range(12)],
        "advisee": [f"s{n % 4}" for n in range(12)],
        "goal": ["fit"] * 12,
        "plan": plans,
        "committed": plans,
        "executed": [rng.choice([plan, "-"]) for plan in plans],
        "outcome": rng.choices(["fit", "-"], k=12),
        "time": [START + n for n in range(12)],
    },
)
shown = advice.advise("coach", adviser="a0", advisee="s1", goal="fit", plan="run")
(unshown,) = advice.rerank("coach", [{"plan": "swim", "prior": 0.4}], adviser="a1", advisee="s2", goal="fit")
advice.catch_up()
services.revise()
jobs.drain()
assert {"burst", "own"} <= set(Group.objects.values_list("kind", flat=True))
# The site is stopped with work still pending.
with jobs.postponed():
    services.cast("spam", "last", "p2", "yes", time=START + 2e6)

(out / "tokens.json").write_text(json.dumps([shown, unshown.token], indent=0) + "\n")
(out / "trust.jsonl").write_text("".join(export_facts()))
(out / "advice.jsonl").write_text("".join(advice_facts()))
call_command("dumpdata", "tribe_trust", "consuasor_advice", format="jsonl", output=out / "database.jsonl")

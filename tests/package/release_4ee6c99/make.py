"""Wrote the files beside it. It runs only in a checkout of release 4ee6c99, on an empty database:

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
from tribe_trust import jobs, services
from tribe_trust.exchange.facts import export_facts

START, out, rng = 1.7e9, Path(os.environ["OUT"]), random.Random(0)

services.create_topic("spam", answers=["yes", "no"], public=True)
services.create_topic("stars", scale=(1, 5))
services.create_topic("colour", method="tribe")
for number in range(30):
    source, key, time = f"s{number % 6}", f"p{number // 6}", START + 3600 * number
    services.cast("spam", source, key, "no" if source == "s0" else "yes", time=time)
    if number % 2:
        services.cast("stars", source, key, rng.choice([1, 3.5, 5]), time=time)
    if number % 5 == 0:
        services.cast("colour", source, "007", rng.choice(["red", "grün", "blue"]), time=time)
services.cast("spam", "s1", "p0", "no", time=START + 1e6)
services.cast("spam", "counter", "p1", positive=7, negative=1, time=START)
services.cast("spam", "believer", "p2", belief=0.6, disbelief=0.1, time=START)
services.record_opinions("spam", {"source": ["undated"], "proposition": ["p3"], "answer": ["yes"]})
services.withdraw("spam", "s2", "p4")
services.add_propositions("spam", ["open"])
services.settle("spam", "p0", "yes", by="moderator", reason="checked", time=START + 5e5)
services.settle("stars", "p1", 4, by="moderator")
services.undo(services.settle("spam", "p1", "no", by="moderator"))
services.ban("s0", by="moderator", reason="always wrong")
services.vouch("s3")

advice.save_ontology("actions", {"term": ["sport", "run", "swim"], "parent": ["", "sport", "sport"]})
advice.set_overrides("actions", {"term": ["run"], "other": ["swim"], "value": [0.9]})
advice.save_domain("coach", actions="actions", expiry_days=0)
rows = [
    (
        f"a{n % 2}",
        f"s{n % 4}",
        "fit",
        plan,
        plan,
        rng.choice([plan, "-"]),
        rng.choice(["fit", "-"]),
        START + n,
    )
    for n, plan in enumerate(rng.choices(["run", "swim", "run|swim"], k=12))
]
names = ("adviser", "advisee", "goal", "plan", "committed", "executed", "outcome", "time")
advice.record_experiences("coach", dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))
shown = advice.advise("coach", adviser="a0", advisee="s1", goal="fit", plan="run")
(unshown,) = advice.rerank("coach", ["swim"], adviser="a1", advisee="s2", goal="fit")
advice.catch_up()
services.revise()
# The site is stopped with work still pending.
with jobs.postponed():
    services.cast("spam", "last", "p4", "yes", time=START + 2e6)

(out / "tokens.json").write_text(json.dumps([shown, unshown.token], indent=0) + "\n")
(out / "trust.jsonl").write_text("".join(export_facts()))
(out / "advice.jsonl").write_text("".join(advice_facts()))
call_command("dumpdata", "tribe_trust", "consuasor_advice", format="jsonl", output=out / "database.jsonl")

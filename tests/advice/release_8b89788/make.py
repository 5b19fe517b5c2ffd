"""Wrote the files beside it. It runs only in a checkout of release 8b89788, on an empty database:

python manage.py migrate
OUT=<this folder> python manage.py shell --command "exec(open('<this file>').read(), {})"
"""

import json
import os
from pathlib import Path

from django.core.management import call_command

from consuasor_advice import queries, services
from consuasor_advice.exchange.facts import export_facts

out, asking = Path(os.environ["OUT"]), {"adviser": "site", "goal": "kept"}
offers = [{"plan": "hat", "prior": 0.25}, {"plan": "cap", "prior": 7.5}]

# Reranking puts the cap first, and everyone wants the hat.
services.save_domain("shop", holdout=0.5, expiry_days=0)
firsts = [services.rerank("shop", offers, advisee=f"u{n}", **asking)[0] for n in range(30)]
unused = services.rerank("shop", offers, advisee="ann", **asking)
for first in firsts:
    services.record_stages(first.token, committed=first.plan == "hat")
services.catch_up()
assert queries.holdout("shop").falls_back

tokens = {
    "recorded": next(each.token for each in firsts if each.plan == "hat"),
    "unused": next(each.token for each in unused if each.plan == "cap"),
    "advised": services.advise("shop", advisee="bob", plan="hat", **asking),
}
(out / "tokens.json").write_text(json.dumps(tokens, indent=0) + "\n")
(out / "advice.jsonl").write_text("".join(export_facts()))
names = ("domain", "plan", "goal", "adviser", "advisee", "experience", "fit")
models = [f"consuasor_advice.{name}" for name in names]
call_command("dumpdata", *models, format="jsonl", output=out / "database.jsonl")

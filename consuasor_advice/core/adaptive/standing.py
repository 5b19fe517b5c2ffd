"""An adviser's overall record, whoever they advised and whatever the plan."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from consuasor_advice.core.adaptive import cells as c
from consuasor_advice.core.adaptive.cells import Fetch, Kind
from consuasor_advice.core.adaptive.estimates import Estimate
from consuasor_advice.core.adaptive.records import (
    RECORD_STRENGTH,
    idle_success,
    overall,
    usual_rate,
    usual_success,
)
from consuasor_advice.core.arrays import places


def standing(names: Sequence[str], fetch: Fetch) -> dict[str, Any]:
    """Trust is the expected success of the adviser's next advice, pooled towards everyone's."""
    owners = sorted(set(names))
    found = fetch({Kind.EVERYONE: [""], Kind.ADVISER: owners})
    own = found[Kind.ADVISER].totals()[places(owners, names)]
    everyone = found[Kind.EVERYONE].totals()[np.zeros(len(names), np.intp)]

    def pooled(prior: Estimate, hits: int, weight: int) -> Estimate:
        return prior.pooled(own[:, hits], own[:, weight], RECORD_STRENGTH)

    compliance, honour = (
        pooled(usual_rate(everyone, stage), stage * c.STAGE + c.KEPT, stage * c.STAGE + c.ASKED)
        for stage in range(2)
    )
    declines, gives_up = (
        pooled(overall(everyone, first + c.DROPPED, first + c.ASKED, 0.1), first + c.DROPPED, first + c.ASKED)
        for first in (0, c.STAGE)
    )
    causality = pooled(usual_success(everyone), c.DONE_SUCCESS, c.DONE)
    idle = idle_success(everyone, own)
    trust = declines.either(idle, gives_up.either(idle, causality))
    low, high = trust.interval()
    factors = {"compliance": compliance.mean, "honour": honour.mean, "causality": causality.mean}
    return {
        "adviser": list(names),
        "weight": own[:, c.ASKED],
        **factors,
        "trust": trust.mean,
        "low": low,
        "high": high,
    }

"""Ids for experiences that come without one, such that the same table always gets the same ids.

Equal rows are separate experiences, as when one hospital gives two patients the same advice.
"""

import re
from collections import Counter
from hashlib import blake2b

import numpy as np

from consuasor_advice.columns import OFFER_FIELDS
from consuasor_advice.queries.recorded import PARTS
from tribe_trust.common.db.bulk import Columns

# The key of a row that had neither id nor time.
UNTIMED_KEY = re.compile(r"[0-9a-f]{32}")


class RowKeys:
    """A row with a time is the nth of its offer at that time. Any other is known by all the rows up to it."""

    def __init__(self) -> None:
        self._chain = blake2b(digest_size=16)
        # Sorted fingerprints of the timed rows so far, at eight bytes a row.
        self._seen = np.zeros(0, np.uint64)

    def fill(self, columns: Columns) -> list[str]:
        keys, timed = list(columns["id"]), {}
        for row, (time, *parts) in enumerate(
            zip(columns["time"], *map(columns.__getitem__, PARTS), strict=True)
        ):
            if keys[row]:
                continue
            if time is None:
                self._chain.update("\0".join([*parts, ""]).encode())
                keys[row] = self._chain.hexdigest()
            else:
                text = "\0".join([*parts[: len(OFFER_FIELDS)], repr(time)])
                timed[row] = blake2b(text.encode(), digest_size=16).digest()
        prints = np.frombuffer(b"".join(timed.values()), np.uint64)[::2]
        earlier = np.searchsorted(self._seen, prints, "right") - np.searchsorted(self._seen, prints)
        here: Counter[bytes] = Counter()
        for (row, digest), before in zip(timed.items(), earlier.tolist(), strict=True):
            here[digest] += 1
            keys[row] = f"{digest.hex()}-{before + here[digest]}"
        self._seen = np.sort(np.concatenate([self._seen, prints]), kind="stable")
        return keys

"""Pending work. A write marks what it made stale in its own transaction, and a worker drains the marks.

`queue` runs the jobs, in the same way for every kind of worker. `dispatch` stores marks and tells the
site's worker of them: the thread in `embedded` with its `children`, or Celery through `waking`.
"""

from tribe_trust.common.jobs.dispatch import mark, resume, wake, works_at_once
from tribe_trust.common.jobs.queue import Job, batches_due, drain, is_behind, postponed, register, schedule

__all__ = [
    "Job",
    "batches_due",
    "drain",
    "is_behind",
    "mark",
    "postponed",
    "register",
    "resume",
    "schedule",
    "wake",
    "works_at_once",
]

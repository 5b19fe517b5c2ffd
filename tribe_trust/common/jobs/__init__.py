"""Pending work. A write marks what it made stale in its own transaction; workers drain the marks."""

from tribe_trust.common.jobs.dispatch import mark
from tribe_trust.common.jobs.queue import Job, batches_due, drain, postponed, register, schedule

__all__ = ["Job", "batches_due", "drain", "mark", "postponed", "register", "schedule"]

from django.conf import settings
from django.db import models

from tribe_trust.binding import bind


class Report(models.Model):  # noqa: DJ008
    """Plain columns only: the subject is a bare key, and the user is a number."""

    reporter = models.IntegerField()
    address = models.CharField(max_length=200, db_index=True)
    kind = models.CharField(max_length=10, choices=[("safe", "Safe"), ("scam", "Scam"), ("spam", "Spam")])


reports = bind(
    Report,
    topic="addresses",
    source="reporter",
    source_model=settings.AUTH_USER_MODEL,
    subject="address",
    answer="kind",
    public=True,
)

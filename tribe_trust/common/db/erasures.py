"""The table in which each app notes that it erased a person."""

from hashlib import sha256

from django.db import models

from tribe_trust.common.db.primary import Table


class BaseErasure(Table):
    """It holds a digest and the time, and not the person's key."""

    digest = models.CharField(max_length=64, primary_key=True)
    timestamp = models.FloatField()

    class Meta:
        abstract = True
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest

    @staticmethod
    def digest_of(key: str) -> str:
        return sha256(key.encode()).hexdigest()

from django.conf import settings
from django.db import models
from django.utils import timezone


class Suggestion(models.Model):
    """Keeps a recommendation's token until its outcome is known, which can be weeks after the visit."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    product = models.ForeignKey("catalogue.Product", models.CASCADE, related_name="+")
    token = models.TextField()
    shown = models.DateTimeField(default=timezone.now)
    line = models.ForeignKey("order.Line", models.CASCADE, null=True, related_name="+")

    def __str__(self):
        return f"{self.product} for {self.user}"

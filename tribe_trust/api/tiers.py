"""Gates the host's own DRF views on a member's record."""

from typing import ClassVar

from django.utils.translation import gettext_lazy as _
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.views import APIView

from tribe_trust import queries
from tribe_trust.common.api.permissions import is_member
from tribe_trust.models import Tier


class HasTier(BasePermission):
    """`permission_classes = [HasTier.on("liked", Tier.ESTABLISHED)]`"""

    topic: ClassVar[str]
    tier: ClassVar[Tier]
    message = _("This needs a longer record on this site.")

    @classmethod
    def on(cls, topic: str, tier: Tier) -> "type[HasTier]":
        return type(cls.__name__, (cls,), {"topic": topic, "tier": Tier(tier)})

    def has_permission(self, request: Request, view: APIView) -> bool:
        return is_member(request) and queries.tier(self.topic, request.user) >= self.tier

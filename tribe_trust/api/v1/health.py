"""Whether scores are keeping up."""

from typing import Any

from rest_framework import serializers

from tribe_trust import queries
from tribe_trust.common.api.base import ApiView
from tribe_trust.common.api.fields import Flag, Key, Number, Out, Text, Time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.permissions import VIEW_HEALTH


class FailureOut(Out):
    job = Text()
    target = serializers.IntegerField()
    failures = serializers.IntegerField()
    error = Text(allow_blank=True)


class RefitOut(Out):
    name = Key()
    last_refit = Time(allow_null=True)
    seconds = Number()
    opinions = serializers.IntegerField()
    refitting = Flag()


class BindingOut(Out):
    topic = Key()
    finished_at = Time(allow_null=True, help_text="When it was last synced in full.")
    bad_rows = serializers.IntegerField()
    fault = Text(allow_blank=True)


class HealthOut(Out):
    healthy = Flag(
        help_text="False if a job, a receiver or a binding is failing, or no worker drains the backlog."
    )
    worker = Text()
    backlog = serializers.IntegerField()
    backlog_by_job = serializers.DictField(child=serializers.IntegerField())
    oldest_stale_seconds = Number(allow_null=True)
    undelivered_signals = serializers.IntegerField()
    oldest_undelivered_seconds = Number(allow_null=True)
    failing = serializers.IntegerField()
    failures = FailureOut(many=True, help_text="The worst of them.")
    bindings = BindingOut(many=True)
    topics = RefitOut(many=True)


class Health(ApiView):
    @operation(name="get_health", tag="Health", reply=HealthOut, needs=VIEW_HEALTH)
    def get(self) -> dict[str, Any]:
        """Report the backlog, the oldest stale result, the last refits and failures, for both apps.

        The status is 200 either way, since the site still answers; alert on `healthy`.
        """
        return dict(queries.health())

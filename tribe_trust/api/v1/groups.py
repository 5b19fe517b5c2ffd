"""What the detectors found: groups, their history, their members, and decisions on them."""

from typing import Any

from django.utils.translation import gettext
from rest_framework import serializers

from tribe_trust import services
from tribe_trust.api.v1.shared import ReasonIn, TopicView
from tribe_trust.api.v1.sources import ChangedOut, SourceOut
from tribe_trust.common import limits
from tribe_trust.common.api.fields import Choice, Flag, Key, Many, Number, Out, Text, Time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.api.paging import PageQuery
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.permissions import MODERATE, VIEW_GROUPS, VIEW_LOG, VIEW_OPINIONS
from tribe_trust.exceptions import InvalidInput, NotFound
from tribe_trust.models import Group
from tribe_trust.queries.groups import Happening, evidence_sentences, group_history, shown_evidence
from tribe_trust.services.group_decisions import DECISIONS

TAG = "Groups"
LISTED_PROPOSITIONS = 100


class GroupOut(Out):
    id = serializers.IntegerField()
    kind = Key(help_text="Such as `ring` or `burst`. A later release may add kinds.")
    title = Text()
    about = Text(allow_blank=True, help_text="What this kind of finding means.")
    accuses = Flag(help_text="If not, it has no members, and only draws attention to a proposition.")
    size = serializers.IntegerField()
    strength = Number(help_text="How many times less likely it is by chance, as a power of ten.")
    evidence = serializers.DictField(
        child=Number(allow_null=True), help_text="What would betray votes needs `view_opinion`."
    )
    reasons = serializers.ListField(child=Text(), help_text="The evidence, as sentences.")
    found_at = Time()
    ended_at = Time(allow_null=True, help_text="Null while refits still find it.")


class HappeningOut(Out):
    what = Key(help_text="`found`, `grew`, `shrank`, `ended`, `returned`, or an action such as `ban`.")
    size = serializers.IntegerField(help_text="The group's size then, or the accounts that were acted on.")
    time = Time()
    undone = Flag(help_text="This action was undone later.")
    is_undo = Flag(help_text="This action undid an earlier one.")
    by = Text(
        allow_null=True, allow_blank=True, help_text="Others' names and reasons need `view_auditentry`."
    )
    reason = Text(allow_null=True, allow_blank=True)


class GroupDetailOut(GroupOut):
    propositions = serializers.ListField(
        child=Key(),
        allow_null=True,
        help_text=f"Up to {LISTED_PROPOSITIONS} on which it acted. If it accuses, they need `view_opinion`.",
    )
    history = HappeningOut(many=True, help_text="Latest first.")


class GroupsQuery(PageQuery):
    kind = Key(required=False)
    status = Choice(["current", "ended", "all"], default="current")


class DecisionIn(ReasonIn):
    decision = Choice(DECISIONS)
    spare = Many(Key(), required=False, help_text="Members to clear on this topic instead.")
    message = Text(required=False, max_length=limits.REASON_LENGTH, help_text="What the banned are told.")
    until = Time(required=False, help_text="For a ban: when it ends by itself.")
    example = {"decision": "ban", "spare": ["user:7"], "reason": "One person's accounts"}


class GroupView(TopicView):
    def group(self, topic: str, group: int) -> Group:
        for found in self.topic(topic).groups.filter(pk=group):
            return found
        raise NotFound(f"Topic {topic!r} has no group {group}")

    def described(self, group: Group) -> dict[str, Any]:
        wording, revealing = group.wording, self.can(VIEW_OPINIONS)
        return vars(group) | {
            "title": str(group),
            "about": wording.about and gettext(wording.about),
            "accuses": wording.accuses,
            "evidence": shown_evidence(group, revealing=revealing),
            "reasons": evidence_sentences(group, revealing=revealing),
        }


class Groups(GroupView):
    shows_scores = True

    @operation(name="list_groups", tag=TAG, query=GroupsQuery, reply=GroupOut, paged=True, needs=VIEW_GROUPS)
    def get(self, topic: str, query: dict[str, Any]) -> list[Any]:
        """List the groups that the last refit found, or those that have ended, largest first."""
        from tribe_trust.core.detectors import WORDINGS

        rows = self.topic(topic).groups.all()
        if "kind" in query:
            rows = rows.filter(kind=query["kind"])
            if query["kind"] not in WORDINGS and not rows.exists():
                raise InvalidInput(f"kind must be one of {', '.join(WORDINGS)}", "kind")
        if query["status"] != "all":
            rows = rows.filter(ended_at__isnull=query["status"] == "current")
        return [self.described(each) for each in self.page(rows.order_by("-size", "id"))]


class OneGroup(GroupView):
    shows_scores = True

    @operation(name="get_group", tag=TAG, reply=GroupDetailOut, needs=VIEW_GROUPS)
    def get(self, topic: str, group: int) -> dict[str, Any]:
        """Get a group, with where it acted, how it changed and what moderators decided."""
        found, keys = self.group(topic, group), None
        if self.can(VIEW_OPINIONS) or not found.wording.accuses:
            visible = self.allowed(found.propositions.order_by("key"), "key", found.topic)
            keys = list(visible.values_list("key", flat=True)[:LISTED_PROPOSITIONS])
        history = [self._happened(each) for each in group_history(found)]
        return self.described(found) | {"propositions": keys, "history": history}

    def _happened(self, happening: Happening) -> dict[str, Any]:
        entry = happening.entry
        readable = entry if entry and (entry.actor == self.me or self.can(VIEW_LOG)) else None
        return vars(happening) | {
            "undone": bool(entry and entry.undone),
            "is_undo": bool(entry and entry.reverses),
            "by": readable and readable.actor,
            "reason": readable and readable.reason,
        }


class Members(GroupView):
    shows_scores = True

    @operation(
        name="list_group_members", tag=TAG, query=PageQuery, reply=SourceOut, paged=True, needs=VIEW_GROUPS
    )
    def get(self, topic: str, group: int, query: dict[str, Any]) -> list[Any]:
        """List the accounts of a group."""
        return self.page(self.group(topic, group).members.order_by("id"))


class Decisions(GroupView):
    @operation(name="decide_group", tag=TAG, body=DecisionIn, reply=ChangedOut, needs=MODERATE)
    def post(self, topic: str, group: int, body: dict[str, Any]) -> dict[str, bool]:
        """Ban a group's members, mark them fake, or dismiss the group as harmless.

        Members who are banned, marked, vouched for or cleared already are left out.
        """
        if "until" in body:
            body["until"] = as_datetime(body["until"])
        entry = services.decide_group(self.group(topic, group), **body, by=self.me)
        return {"changed": entry is not None}

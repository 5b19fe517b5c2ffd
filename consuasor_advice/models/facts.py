"""What was advised, and what came of it. Everything else can be rebuilt from these rows."""

import math
import secrets
import time
from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from consuasor_advice.conf import settings
from consuasor_advice.limits import DAYS, LOGGED
from consuasor_advice.models.ontologies import Ontology
from tribe_trust.common.clock import as_datetime
from tribe_trust.common.constraints import between
from tribe_trust.common.db.erasures import BaseErasure
from tribe_trust.common.db.imports import layers_column
from tribe_trust.common.limits import KEY_LENGTH, TIME
from tribe_trust.models import Source

LOG_FIELDS = (*LOGGED, "arm", "team")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


class Domain(models.Model):
    """A field of advice, with its own plans, goals and advisers."""

    class Method(models.TextChoices):
        ADAPTIVE = "adaptive", _("Adaptive")
        CONSUASOR = "consuasor", _("CONSUASOR as published")

    class Mode(models.TextChoices):
        ON = "on", _("Rerank")
        SHADOW = "shadow", _("Shadow: learn, and keep the site's order")
        INTERLEAVE = "interleave", _("Interleave: mix both orders in each list, to see which is better")

    class RankBy(models.TextChoices):
        TRUST = "trust", _("The chance of success")
        VALUE = "value", _("Expected value")

    name = models.CharField(_("name"), max_length=KEY_LENGTH, unique=True)
    actions = models.ForeignKey(
        Ontology,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="action_domains",
        verbose_name=_("actions"),
    )
    goals = models.ForeignKey(
        Ontology, models.PROTECT, null=True, blank=True, related_name="goal_domains", verbose_name=_("goals")
    )
    method = models.CharField(_("method"), max_length=20, choices=Method, default=Method.ADAPTIVE)
    expiry_days = models.FloatField(
        _("days until advice expires"),
        null=True,
        blank=True,
        help_text=_("After this long, silence counts as failure. 0 is never; empty is the site's default."),
    )
    mode = models.CharField(_("mode"), max_length=20, choices=Mode, default=Mode.ON)
    rank_by = models.CharField(_("rank by"), max_length=20, choices=RankBy, default=RankBy.TRUST)
    holdout = models.FloatField(
        _("holdout"),
        default=0,
        help_text=_(
            "The share of people, such as 0.1, who keep the site's order so that the gain can be measured."
        ),
    )
    exploration = models.FloatField(
        _("exploration"),
        default=0,
        help_text=_("The share of lists, such as 0.02, that are shuffled so that every offer gets tried."),
    )
    # When the settings that define a trial were last changed, or a new trial was asked for.
    trial_started = models.FloatField(default=0, editable=False)
    # Signs tokens. They are used weeks later, so they must outlive a change of SECRET_KEY.
    secret = models.CharField(max_length=64, default=new_secret, editable=False)

    class Meta:
        verbose_name = _("advice domain")
        verbose_name_plural = _("advice domains")
        ordering = ["name"]
        constraints = [
            models.CheckConstraint(name="consuasor_domain_named", condition=~Q(name="")),
            models.CheckConstraint(
                name="consuasor_domain_expiry",
                condition=Q(expiry_days__isnull=True) | between("expiry_days", 0, DAYS),
            ),
            models.CheckConstraint(
                name="consuasor_domain_shares",
                condition=between("holdout", 0, 1) & between("exploration", 0, 1),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def expiry_seconds(self) -> float:
        days = settings().EXPIRY_DAYS if self.expiry_days is None else self.expiry_days
        return days * 86_400 if days else math.inf

    @property
    def is_measured(self) -> bool:
        return self.mode != Domain.Mode.ON or self.holdout > 0


class Trial(models.Model):
    """A time in which reranking was compared with the site's order, under the same settings."""

    SETTINGS = ("method", "mode", "rank_by", "holdout")

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="trials")
    started = models.FloatField()
    ended = models.FloatField(null=True, blank=True)
    method = models.CharField(max_length=20, choices=Domain.Method)
    mode = models.CharField(max_length=20, choices=Domain.Mode)
    rank_by = models.CharField(max_length=20, choices=Domain.RankBy)
    holdout = models.FloatField()
    # When reranking was stopped, the measure on which it was losing, and when late news cleared it.
    fell_back = models.FloatField(null=True, blank=True)
    lost_at = models.CharField(max_length=20, blank=True)
    resumed = models.FloatField(null=True, blank=True)
    # Derived at each refit, since news of a trial's advice goes on after it has ended.
    result = models.JSONField(default=dict, blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"trial {self.pk}"

    @property
    def falls_back(self) -> bool:
        return self.fell_back is not None and self.resumed is None and self.ended is None


class Keyed(models.Model):
    """Something that a domain knows by a key."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="%(class)s_set", db_index=False)
    key = models.CharField(_("key"), max_length=KEY_LENGTH)

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(name="consuasor_%(class)s_key", fields=["domain", "key"]),
            models.CheckConstraint(name="consuasor_%(class)s_keyed", condition=~Q(key="")),
        ]

    def __str__(self) -> str:
        return self.key


class Plan(Keyed):
    """A set of actions, such as `a|b`, or `-` for nothing. Its terms are text, so it outlives an ontology."""

    class Meta(Keyed.Meta):
        verbose_name = _("plan")
        verbose_name_plural = _("plans")
        default_permissions = ("view",)


class Goal(Keyed):
    """A set of goal terms, written like a plan. Outcomes are goals too."""

    class Meta(Keyed.Meta):
        verbose_name = _("goal")
        verbose_name_plural = _("goals")
        default_permissions = ("view",)


class Adviser(Keyed):
    """A person or a recommender."""

    source = models.ForeignKey(
        Source, models.SET_NULL, null=True, blank=True, related_name="advisers", verbose_name=_("source")
    )

    class Meta(Keyed.Meta):
        verbose_name = _("adviser")
        verbose_name_plural = _("advisers")


class Advisee(Keyed):
    """Whoever gets advice. A user's key is `user:` and their primary key."""

    class Meta(Keyed.Meta):
        default_permissions = ()


def part(model: type[Keyed], name: Any, *, stage: bool = False) -> "models.ForeignKey[Keyed, Keyed]":
    """The services keep these links whole. Checking seven of them per row would double an import's time."""
    return models.ForeignKey(
        model,
        models.DO_NOTHING,
        null=stage,
        blank=stage,
        related_name="+",
        verbose_name=name,
        db_index=False,
        db_constraint=False,
    )


class ExperienceQuerySet(models.QuerySet["Experience"]):
    def latest_in(self, domain: Domain | int) -> "ExperienceQuerySet":
        """Newest first, by the partial index."""
        return self.filter(domain=domain, id__gt=0).order_by("-id")


class Arm(models.TextChoices):
    """Which order a list was given."""

    RERANKED = "reranked"
    EXPLORED = "explored"
    HOLDOUT = "holdout"
    SHADOW = "shadow"
    FALLBACK = "fallback"
    INTERLEAVED = "interleaved"


class Team(models.TextChoices):
    """Which order picked an offer for an interleaved list."""

    RERANKED = "reranked"
    SITE = "site"


class Experience(models.Model):
    """Advice that was given. A stage is null until it is known, and `-` if nothing came of it."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="experiences", db_index=False)
    key = models.CharField(_("id"), max_length=KEY_LENGTH)
    adviser = part(Adviser, _("adviser"))
    advisee = part(Advisee, _("advisee"))
    goal = part(Goal, _("goal"))
    plan = part(Plan, _("plan"))
    committed = part(Plan, _("committed to"), stage=True)
    executed = part(Plan, _("executed"), stage=True)
    outcome = part(Goal, _("outcome"), stage=True)
    # When the advice was given or, failing that, first recorded.
    timestamp = models.FloatField()
    # The site's own score. Then, from 1: where the site had the offer, where the method put it, and where
    # it was shown. `chance` is how likely that last was, if it was left to chance.
    prior = models.FloatField(_("prior"), null=True, blank=True)
    place = models.IntegerField(null=True, blank=True)
    rank = models.IntegerField(null=True, blank=True)
    position = models.IntegerField(null=True, blank=True)
    chance = models.FloatField(null=True, blank=True)
    arm = models.CharField(max_length=20, choices=Arm, null=True, blank=True)  # noqa: DJ001
    team = models.CharField(max_length=20, choices=Team, null=True, blank=True)  # noqa: DJ001
    # What the offer earns if it succeeds, and what the site has said that it did earn.
    value = models.FloatField(_("value"), null=True, blank=True)
    earned = models.FloatField(_("earned"), null=True, blank=True)
    # In shadow mode: the offer's trust or expected value, and that of the method's pick for its position.
    merit = models.FloatField(null=True, blank=True)
    forgone = models.FloatField(null=True, blank=True)
    imports = layers_column()

    objects = ExperienceQuerySet.as_manager()

    class Meta:
        verbose_name = _("experience")
        verbose_name_plural = _("experiences")
        permissions = [("advise_for_others", _("Can rerank and record advice for any advisee"))]
        indexes = [
            # Partial, or on stale statistics PostgreSQL would use it to find a key, by scanning the domain.
            models.Index(name="consuasor_experience_walk", fields=["domain", "id"], condition=Q(id__gt=0)),
            models.Index(name="consuasor_experience_advisee", fields=["advisee", "id"]),
            models.Index(name="consuasor_experience_adviser", fields=["adviser", "id"]),
            models.Index(
                name="consuasor_experience_executed",
                fields=["executed", "id"],
                condition=Q(executed__isnull=False),
            ),
            models.Index(
                name="consuasor_experience_open",
                fields=["domain", "timestamp"],
                condition=Q(outcome__isnull=True),
            ),
        ]
        constraints = [
            models.UniqueConstraint(name="consuasor_experience_key", fields=["domain", "key"]),
            models.CheckConstraint(name="consuasor_experience_time", condition=between("timestamp", 0, TIME)),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def time(self) -> datetime | None:
        return as_datetime(self.timestamp)

    @property
    def expired(self) -> bool:
        """Whether its stages that are still unknown count as failed. Late news corrects that."""
        return self.timestamp < time.time() - self.domain.expiry_seconds


class Promise(models.Model):
    """One outcome's share of what an adviser promises for a goal. With none, the goal itself is promised."""

    adviser = models.ForeignKey(Adviser, models.CASCADE, related_name="promises", db_index=False)
    goal = models.ForeignKey(Goal, models.CASCADE, related_name="+", verbose_name=_("goal"))
    outcome = models.ForeignKey(Goal, models.CASCADE, related_name="+", verbose_name=_("outcome"))
    probability = models.FloatField(_("probability"))

    class Meta:
        verbose_name = _("promise")
        verbose_name_plural = _("promises")
        constraints = [
            models.UniqueConstraint(name="consuasor_promise_once", fields=["adviser", "goal", "outcome"]),
            models.CheckConstraint(name="consuasor_promise_share", condition=between("probability", 0, 1)),
        ]

    def __str__(self) -> str:
        return f"{self.outcome}: {self.probability:g}"


class Merge(models.Model):
    """A guest's history became an advisee's. Tokens that the guest got until then are that advisee's too."""

    guest = models.CharField(max_length=KEY_LENGTH, db_index=True)
    advisee = models.CharField(max_length=KEY_LENGTH, db_index=True)
    timestamp = models.FloatField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.guest} is {self.advisee}"


class Erasure(BaseErasure):
    """Voids the tokens from before a person was erased, which would bring them back."""

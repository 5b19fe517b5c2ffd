"""What was said and decided. Everything else can be rebuilt from these rows."""

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.clock import UNKNOWN_TIME, as_datetime
from tribe_trust.common.constraints import between
from tribe_trust.common.db.erasures import BaseErasure
from tribe_trust.common.db.imports import layers_column
from tribe_trust.common.db.primary import Rows, Table
from tribe_trust.fields import BELIEF, EVIDENCE, NUMBER_FIELDS, VALUE_FIELDS

if TYPE_CHECKING:
    from tribe_trust.core.kinds import Kind


def finite(field: str) -> Q:
    return between(field, -sys.float_info.max / 2, sys.float_info.max / 2)


def only(*fields: str) -> Q:
    return Q(answer="", **{f"{field}__isnull": True for field in NUMBER_FIELDS if field not in fields})


def stated_value(cells: Sequence[Any]) -> dict[str, Any]:
    """The filled ones of `VALUE_FIELDS`, named as in files and the API, where a rating is an `answer`."""
    filled = {name: cell for name, cell in zip(VALUE_FIELDS, cells, strict=True) if cell not in (None, "")}
    return {"answer": filled["rating"]} if "rating" in filled else filled


BLANK = only()


class Topic(Table):
    """A family of propositions with the same answers and its own source trust."""

    class Method(models.TextChoices):
        ADAPTIVE = "adaptive", _("Adaptive")
        TRIBE = "tribe", _("TRIBE as published")

    name = models.CharField(_("name"), max_length=limits.KEY_LENGTH, unique=True)
    kind = models.CharField(_("kind"), max_length=20, default="choice")
    answers = models.JSONField(_("answers"), default=list, blank=True)
    open_answers = models.BooleanField(
        _("open answers"), default=False, help_text=_("Imports and back ends may bring new answers.")
    )
    scale_low = models.FloatField(_("lowest rating"), null=True, blank=True)
    scale_high = models.FloatField(_("highest rating"), null=True, blank=True)
    method = models.CharField(_("method"), max_length=20, choices=Method, default=Method.ADAPTIVE)
    options = models.JSONField(_("method options"), default=dict, blank=True)
    public = models.BooleanField(_("public"), default=False, help_text=_("Anyone may read the results."))
    secret = models.BooleanField(
        _("secret votes"),
        default=True,
        help_text=_("Members see a result in the API, or a change, only once several are behind it."),
    )
    wrongly_hidden = models.FloatField(
        _("accepted share of wrongly hidden items"),
        null=True,
        blank=True,
        help_text=_("For flags, such as 0.05. If empty, only upheld cases are hidden."),
    )
    reviewed = models.BooleanField(
        _("moderators review ratings"),
        default=False,
        db_default=False,
        help_text=_("For ratings that have a right answer. A moderator's verdict replaces all the others."),
    )
    bound_to = models.CharField(_("bound to"), max_length=limits.KEY_LENGTH, blank=True)

    class Meta:
        verbose_name = _("topic")
        verbose_name_plural = _("topics")
        ordering = ["name"]
        constraints = [
            models.CheckConstraint(name="tribe_trust_topic_named", condition=~Q(name="")),
            models.CheckConstraint(
                name="tribe_trust_topic_scale",
                condition=Q(scale_low__isnull=True, scale_high__isnull=True)
                | finite("scale_low") & finite("scale_high") & Q(scale_low__lt=F("scale_high")),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def scale(self) -> tuple[float, float] | None:
        return (
            None if self.scale_low is None or self.scale_high is None else (self.scale_low, self.scale_high)
        )

    @property
    def is_reviewed(self) -> bool:
        """Votes have no right answer for a moderator to give, and ratings only where the topic says so."""
        return self.reviewed if self.kind == "rating" else self.kind != "vote"

    @property
    def rules(self) -> "Kind":
        """Its kind, with its answers or scale. Distributions follow these answers, with yes before no."""
        from tribe_trust.core.kinds import KINDS  # NumPy must not load with the site

        kind = KINDS[self.kind](answers=tuple(self.answers), open_answers=self.open_answers, scale=self.scale)
        return kind.admitting([]) if self.answers == ["no", "yes"] else kind


class Dashboard(Topic):
    """Gives the moderators' overview its place on the admin's index."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = _("dashboard")


class ModerationReport(Topic):
    """Gives the report on moderation its place on the admin's index."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = _("moderation report")


class Marked(models.TextChoices):
    """What a moderator found an account to be. A fake is always banned too."""

    FAKE = "fake", _("Marked fake")
    GENUINE = "genuine", _("Marked genuine")


class Source(Table):
    """Whoever gives opinions. A user's key is `user:` and their primary key."""

    key = models.CharField(_("key"), max_length=limits.KEY_LENGTH, unique=True)
    vouched = models.BooleanField(_("vouched for"), default=False)
    banned = models.BooleanField(_("banned"), default=False)
    # When the ban ends by itself, in seconds. It means nothing unless the source is banned.
    banned_until = models.FloatField(null=True, blank=True)
    marked = models.CharField(
        _("marked as"), max_length=20, choices=Marked, blank=True, db_default="", default=""
    )

    class Meta:
        verbose_name = _("source")
        verbose_name_plural = _("sources")
        permissions = [
            ("moderate_source", _("Can vouch for, ban and unban sources")),
            ("record_evidence", _("Can record the traits and identifiers of any source")),
            ("export_person", _("Can export all that is held about a person")),
            ("erase_person", _("Can erase a person's data")),
        ]
        indexes = [
            models.Index(
                name="tribe_trust_source_standing", fields=["id"], condition=Q(banned=True) | Q(vouched=True)
            ),
            models.Index(
                name="tribe_trust_source_marked", fields=["marked", "id"], condition=Q(marked__gt="")
            ),
            models.Index(
                name="tribe_trust_source_ban_end",
                fields=["banned_until"],
                condition=Q(banned_until__isnull=False),
            ),
        ]
        constraints = [models.CheckConstraint(name="tribe_trust_source_keyed", condition=~Q(key=""))]

    def __str__(self) -> str:
        return self.key

    @property
    def ban_end(self) -> datetime | None:
        return as_datetime(self.banned_until) if self.banned and self.banned_until else None


class Erasure(BaseErasure):
    """That a person was erased, so that a binding does not bring back what the host's rows still say."""


class Proposition(Table):
    topic = models.ForeignKey(Topic, models.CASCADE, related_name="propositions", db_index=False)
    key = models.CharField(_("key"), max_length=limits.KEY_LENGTH)
    author = models.ForeignKey(
        Source,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="written",
        db_index=False,
        verbose_name=_("author"),
    )
    # What imports have said of its author.
    imports = layers_column()
    # For a binding: the verdict that the host's own fields gave when they were last read, and whether the
    # host has hidden the object. See `binding.sync.decisions`.
    host_verdict = models.CharField(max_length=10, blank=True, db_default="", default="", editable=False)
    host_hidden = models.BooleanField(db_default=False, default=False, editable=False)

    class Meta:
        verbose_name = _("proposition")
        verbose_name_plural = _("propositions")
        permissions = [("settle_proposition", _("Can settle and unsettle propositions"))]
        # Partial, so that PostgreSQL cannot serve a look-up by key from it for a topic it believes empty.
        indexes = [
            models.Index(
                name="tribe_trust_proposition_walk", fields=["topic", "id"], condition=Q(id__isnull=False)
            ),
            models.Index(
                name="tribe_trust_proposition_author",
                fields=["author", "topic"],
                condition=Q(author__isnull=False),
            ),
        ]
        constraints = [
            models.UniqueConstraint(name="tribe_trust_proposition_key", fields=["topic", "key"]),
            models.CheckConstraint(name="tribe_trust_proposition_keyed", condition=~Q(key="")),
        ]

    def __str__(self) -> str:
        return self.key


class Statement(Table):
    """One of: an answer, a rating, evidence, or belief and disbelief. With none, it is an abstention."""

    answer = models.CharField(_("answer"), max_length=limits.KEY_LENGTH, blank=True, db_default="")
    rating = models.FloatField(_("rating"), null=True, blank=True)
    positive = models.FloatField(_("positive evidence"), null=True, blank=True)
    negative = models.FloatField(_("negative evidence"), null=True, blank=True)
    belief = models.FloatField(_("belief"), null=True, blank=True)
    disbelief = models.FloatField(_("disbelief"), null=True, blank=True)
    timestamp = models.FloatField(default=UNKNOWN_TIME)

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                name="%(app_label)s_%(class)s_value",
                condition=Q(**{f"{field}__isnull": True for field in NUMBER_FIELDS})
                | only("rating") & finite("rating")
                | only(*EVIDENCE)
                & between("positive", 0, limits.EVIDENCE)
                & between("negative", 0, limits.EVIDENCE)
                | only(*BELIEF)
                & between("belief", 0, 1)
                & between("disbelief", 0, 1)
                & Q(belief__lte=1 + 2e-9 - F("disbelief")),
            ),
            models.CheckConstraint(
                name="%(app_label)s_%(class)s_time", condition=between("timestamp", UNKNOWN_TIME, limits.TIME)
            ),
        ]

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self.value.items()) or str(_("no answer"))

    @property
    def time(self) -> datetime | None:
        return as_datetime(self.timestamp)

    @property
    def value(self) -> dict[str, Any]:
        return stated_value([getattr(self, name) for name in VALUE_FIELDS])


class OpinionQuerySet(Rows["Opinion"]):
    def stated(self) -> "OpinionQuerySet":
        """Without abstentions and withdrawals."""
        return self.exclude(BLANK)


class Opinion(Statement):
    """A source's latest word on a proposition. A withdrawal stays, blank, so that no older vote revives."""

    proposition = models.ForeignKey(Proposition, models.CASCADE, related_name="opinions", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="opinions", db_index=False)
    imports = layers_column()

    objects = OpinionQuerySet.as_manager()  # type: ignore[misc]

    class Meta(Statement.Meta):
        verbose_name = _("opinion")
        verbose_name_plural = _("opinions")
        permissions = [("write_for_others", _("Can record opinions for any source"))]
        indexes = [models.Index(name="tribe_trust_opinion_recent", fields=["source", "timestamp"])]
        constraints = [
            *Statement.Meta.constraints,
            models.UniqueConstraint(name="tribe_trust_opinion_once", fields=["proposition", "source"]),
        ]


class PastOpinion(Statement):
    """A replaced opinion. Sources are judged by what they said before the verdict."""

    proposition = models.ForeignKey(Proposition, models.CASCADE, related_name="past_opinions", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="past_opinions")

    class Meta(Statement.Meta):
        default_permissions = ()
        constraints = [
            *Statement.Meta.constraints,
            models.UniqueConstraint(
                name="tribe_trust_pastopinion_once", fields=["proposition", "source", "timestamp"]
            ),
        ]


class Verdict(Statement):
    """What a moderator or an outcome established."""

    proposition = models.OneToOneField(Proposition, models.CASCADE, primary_key=True, related_name="verdict")
    # Stands in for an unknown time, so that voting on what is already settled never earns trust.
    recorded = models.FloatField()
    imports = layers_column()

    class Meta(Statement.Meta):
        verbose_name = _("verdict")
        verbose_name_plural = _("verdicts")
        constraints = [
            *Statement.Meta.constraints,
            models.CheckConstraint(name="tribe_trust_verdict_stated", condition=~BLANK),
        ]

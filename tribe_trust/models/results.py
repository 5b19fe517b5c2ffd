"""What is concluded on each proposition. It can be rebuilt from the recorded facts."""

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from tribe_trust.common import limits
from tribe_trust.common.db.primary import Table
from tribe_trust.models.facts import Proposition, Topic


class Status(models.TextChoices):
    SETTLED = "settled", _("Settled")
    DECIDED = "decided", _("Decided")
    CONTESTED = "contested", _("Contested")
    INSUFFICIENT = "insufficient", _("Too little to go on")


def ranking(table: str, column: str, key: str) -> models.Index:
    return models.Index(
        name=f"tribe_trust_{table}_{column.split('_')[-1]}",
        fields=["topic", column, key],
        condition=Q((f"{column}__isnull", False)),
    )


class KindFigures(Table):
    """The columns that only some kinds of topic have, and that members may read. Others have null, or false.

    A field here is all that a kind's new column needs. Storage, exports, REST and bindings follow from it,
    and each number gets an index to rank by. A column that is only for moderators belongs in `Result`.
    """

    points = models.FloatField(
        _("points"), null=True, help_text=_("On a vote topic: the net count of honest votes.")
    )
    common_ground = models.FloatField(
        _("common ground"), null=True, help_text=_("The support in the camp that gives least.")
    )
    hot = models.FloatField(_("hot"), null=True, help_text=_("Orders by points that fade with time."))
    hidden = models.BooleanField(
        _("hidden"), db_default=False, help_text=_("On a flag topic: upheld, or likely enough to be.")
    )

    class Meta:
        abstract = True


KIND_COLUMNS = {field.name: field for field in KindFigures._meta.fields}
KIND_NUMBERS = tuple(name for name, field in KIND_COLUMNS.items() if isinstance(field, models.FloatField))
# The columns to rank by. Each has an index on (topic, column, proposition).
RANKINGS = ("low", "score", *KIND_NUMBERS)


class Figures(KindFigures):
    """A result's columns that members may read."""

    answer = models.CharField(_("answer"), max_length=limits.KEY_LENGTH, blank=True)
    probability = models.FloatField(_("probability"), null=True)
    uncertainty = models.FloatField(_("uncertainty"))
    status = models.CharField(_("status"), max_length=20, choices=Status)
    opinions = models.IntegerField(_("opinions"))
    score = models.FloatField(_("score"), null=True)
    low = models.FloatField(_("low"), null=True)
    high = models.FloatField(_("high"), null=True)
    revised_at = models.DateTimeField(_("as of"))
    # Of the opinions behind these figures, where there is an author or a secret: see `core.fingerprints`.
    fingerprint = models.BinaryField(db_default=b"")

    class Meta:
        abstract = True


class Result(Figures):
    """The conclusion on one proposition. `topic` and `key` repeat the proposition's, to rank by one index.

    On a yes/no topic, `score` is the probability of yes, and `low` and `high` bound it.
    """

    proposition = models.OneToOneField(Proposition, models.CASCADE, primary_key=True, related_name="result")
    topic = models.ForeignKey(Topic, models.CASCADE, related_name="results", db_index=False)
    key = models.CharField(_("proposition"), max_length=limits.KEY_LENGTH)
    # How many of its opinions count, once those that are set aside are taken off.
    counted = models.IntegerField(null=True)
    larger_camp = models.FloatField(_("support in the larger camp"), null=True)
    smaller_camp = models.FloatField(_("support in the smaller camp"), null=True)
    # The score that the reports alone give, also where there is a verdict.
    forecast = models.FloatField(_("forecast"), null=True)
    reporters = models.FloatField(_("reporters"), null=True)
    reopened = models.BooleanField(_("reopened"), db_default=False)
    # What it adds to its author's `Reputation`, before any one voter is bounded. Null with no author.
    weight = models.FloatField(null=True)
    total = models.FloatField(null=True)
    squares = models.FloatField(null=True)
    priority = models.FloatField(_("review priority"), db_default=0)
    # Each write adds one, so that what was computed from older facts never replaces it.
    revision = models.BigIntegerField(db_default=0)
    previous_answer = models.CharField(max_length=limits.KEY_LENGTH, blank=True, db_default="")
    # The answer before a run of flips, each within a week of the last.
    original_answer = models.CharField(max_length=limits.KEY_LENGTH, blank=True, db_default="")
    flipped_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("result")
        verbose_name_plural = _("results")
        default_permissions = ("view",)
        indexes = [
            models.Index(name="tribe_trust_result_key", fields=["topic", "key"]),
            models.Index(
                name="tribe_trust_result_doubtful",
                fields=["topic", "status", "key"],
                # SQLite can match OR against a query, but not IN.
                condition=Q(status="contested") | Q(status="insufficient"),
            ),
            *(ranking("result", name, "proposition") for name in RANKINGS),
            models.Index(name="tribe_trust_result_hidden", fields=["topic", "key"], condition=Q(hidden=True)),
            models.Index(
                name="tribe_trust_result_priority",
                fields=["topic", "priority"],
                condition=Q(priority__isnull=False),
            ),
            models.Index(
                name="tribe_trust_result_flipped",
                fields=["topic", "flipped_at"],
                condition=Q(flipped_at__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.key


class Disclosure(Figures):
    """A result as members may read it on a secret topic. With an empty `status` it is withheld again."""

    result = models.OneToOneField(Result, models.CASCADE, primary_key=True, related_name="disclosure")
    topic = models.ForeignKey(Topic, models.CASCADE, related_name="+", db_index=False)
    # With `fingerprint`, what the next change is measured from. A verdict moves `opinions`, but not this.
    voters = models.IntegerField(db_default=0)
    # Each answer's probability, in the order of `Topic.rules.answers`.
    distribution = models.JSONField(default=list)

    class Meta:
        default_permissions = ()
        indexes = [ranking("shown", name, "result") for name in RANKINGS]

    def __str__(self) -> str:
        return str(self.result)

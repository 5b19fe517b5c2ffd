"""The files that go into and come out of a topic. The readers are heavy, so they load on first use."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from tribe_trust.admin.displays import DISPLAYS
from tribe_trust.admin.subjects import UploadedVerdicts
from tribe_trust.common import limits
from tribe_trust.common.admin.files import Column, Download, Upload
from tribe_trust.common.admin.imports import recorded
from tribe_trust.common.permissions import ADD_TOPIC, RECORD_EVIDENCE, SETTLE, WRITE_FOR_OTHERS
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Import, Topic


def _statements(file: Any, topic: Any, user: Any, **how: Any) -> Any:
    from tribe_trust.exchange.statements import import_statements

    return import_statements(file, topic, by=user, **how)


def _opinions(
    file: Any,
    topic: Topic | None,
    user: Any,
    *,
    new: str,
    kind: str,
    low: float | None,
    high: float | None,
    **how: Any,
) -> Any:
    if not new:
        if kind or low is not None or high is not None:
            raise InvalidInput(
                str(_("A kind or a scale is for a new topic. Name one, or change the topic's settings."))
            )
        return _statements(file, topic, user, **how)
    if not user.has_perm(ADD_TOPIC):
        raise InvalidInput(str(_("You may not add topics. Choose an existing one.")))
    if topic or Topic.objects.filter(name=new).exists():
        raise InvalidInput(str(_("Either choose an existing topic, or name one that does not exist yet.")))
    scale = None if low is None and high is None else (low, high)
    return _statements(file, new, user, kind=kind or None, scale=scale, **how)


def kind_choices() -> list[tuple[str, Any]]:
    return [(name, each.label) for name, each in DISPLAYS.items()]


def _restore(file: Any, topic: object, user: Any, *, options: object, dry_run: bool) -> Any:
    from tribe_trust.exchange.facts import import_facts

    return import_facts(file, by=user, dry_run=dry_run)


def _traits(file: Any, topic: Topic | None, user: Any, **how: Any) -> Any:
    from tribe_trust.exchange.evidence import import_traits

    return import_traits(file, topic, by=user, **how)


def _identifiers(file: Any, topic: object, user: Any, **how: Any) -> Any:
    from tribe_trust.exchange.evidence import import_identifiers

    return import_identifiers(file, by=user, **how)


def _results(table: str, topic: Topic, form: str) -> Iterator[str]:
    from tribe_trust.exchange.results import export_results

    # Risk has a download of its own, behind its own permission.
    return export_results(table, topic, form, risk=False)


def _backup(topic: Topic, form: str) -> Iterator[str]:
    from tribe_trust.exchange.facts import export_facts

    return export_facts(topic)


PROPOSITION = Column(
    "proposition", _("What is judged: any key, such as a post's number."), ["post-1", "post-1", "post-2"]
)
ACCOUNT = Column("source", _("The key that the account votes under."), ["rater-1", "rater-2", "rater-1"])
TIME = Column(
    "time",
    _("Optional. When it was said, in UTC unless a zone is given."),
    ["2024-03-15 18:30", "2024-03-16 09:00", ""],
)
WIDE = forms.ChoiceField(
    label=_("Layout"),
    required=False,
    choices=[
        ("", _("One row for each opinion")),
        ("source", _("One column for each source")),
        ("proposition", _("One column for each proposition")),
    ],
)
NEW_TOPIC = {
    "new": forms.CharField(
        label=_("Name, if they go into a new topic"), required=False, max_length=limits.KEY_LENGTH
    ),
    "kind": forms.ChoiceField(
        label=_("Its kind"),
        required=False,
        choices=lambda: [("", _("A choice, or with a scale a rating")), *kind_choices()],
    ),
    "low": forms.FloatField(label=_("Its lowest rating"), required=False),
    "high": forms.FloatField(label=_("Its highest rating"), required=False),
}
TABLES = (
    Upload(
        name="opinions",
        label=_("Opinions"),
        about=_("What people said, as CSV, Excel or JSON Lines."),
        columns=[
            Column(
                "source", _("Who said it: any key, such as a user name."), ["rater-1", "rater-2", "rater-1"]
            ),
            PROPOSITION,
            Column(
                "answer",
                _("One of the topic's answers, or a number on its scale. Empty is an abstention."),
                ["yes", "no", "yes"],
            ),
            TIME,
        ],
        fields={"wide": WIDE, **NEW_TOPIC},
        permissions=[WRITE_FOR_OTHERS],
        run=_opinions,
    ),
    Upload(
        name="verdicts",
        label=_("Verdicts"),
        about=_("Answers that are known to be right."),
        columns=[
            replace(PROPOSITION, examples=["post-1", "post-2", "post-3"]),
            Column("answer", _("The right answer."), ["yes", "no", "yes"]),
            TIME,
        ],
        permissions=[SETTLE],
        run=partial(_statements, verdicts=True),
        guard=UploadedVerdicts(),
    ),
    Upload(
        name="authors",
        label=_("Authors"),
        about=_("Who wrote or owns each proposition."),
        columns=[
            replace(PROPOSITION, examples=["post-1", "post-2", "post-3"]),
            Column(
                "source", _("Its author, by the key that they vote under."), ["rater-3", "rater-3", "rater-4"]
            ),
        ],
        permissions=[WRITE_FOR_OTHERS],
        run=partial(_statements, authors=True),
    ),
    Upload(
        name="traits",
        label=_("Traits"),
        about=_("What you know of accounts, or of opinions. Only those of opinions need a topic."),
        columns=[
            ACCOUNT,
            Column("proposition", _("Optional. With it, the row is about one opinion."), ["", "", "post-1"]),
            Column(
                "verified",
                _("Any further columns: numbers, yes or no, dates or categories. Empty is unknown."),
                ["yes", "no", "yes"],
            ),
        ],
        permissions=[RECORD_EVIDENCE],
        needs_target=False,
        run=_traits,
    ),
    Upload(
        name="identifiers",
        label=_("Identifiers"),
        about=_("What accounts may share, on every topic. Only hashes are stored, and they expire."),
        columns=[
            ACCOUNT,
            Column("identifier", _("Its type, a colon and its value."), ["device:41", "device:41", "card:7"]),
            Column("time", _("Optional. When it was seen; by default, now."), ["", "", ""]),
        ],
        permissions=[RECORD_EVIDENCE],
        needs_target=False,
        run=_identifiers,
    ),
)
UPLOADS = (
    *(recorded(Import, kind) for kind in TABLES),
    Upload(
        name="backup",
        label=_("A backup"),
        about=_("As downloaded here. It names its own topics."),
        permissions=[],
        run=_restore,
    ),
)
DOWNLOADS = (
    *(
        Download(
            name=name,
            label=label,
            permissions=[f"tribe_trust.view_{model}" for model in models],
            run=partial(_results, name),
        )
        for name, label, *models in (
            ("propositions", _("Results"), "proposition"),
            # Beside the verdicts, hits and misses betray votes.
            ("sources", _("Source trust"), "source", "opinion"),
            ("opinions", _("Opinions and weights"), "opinion"),
            ("authors", _("Reputations"), "reputation"),
            ("risks", _("Risks"), "risk"),
        )
    ),
    Download(name="backup", label=_("Backup"), permissions=[], run=_backup, formats=["jsonl"]),
)

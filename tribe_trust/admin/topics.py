"""A topic's settings."""

import re
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from tribe_trust import services
from tribe_trust.admin.displays import display
from tribe_trust.admin.topic_files import DOWNLOADS, UPLOADS, kind_choices
from tribe_trust.binding import fixed_settings
from tribe_trust.common.admin.base import ServiceAdmin, anchor
from tribe_trust.common.admin.files import files_page
from tribe_trust.common.admin.forms import ServiceForm
from tribe_trust.common.charts import percent
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Dashboard, Opinion, Proposition, Topic, Verdict


class LinesField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 4})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = super().clean(value).splitlines()
        # One answer is no choice, so a single line is a list.
        parts = re.split("[,;]", lines[0]) if len(lines) == 1 else lines
        return [part for part in map(str.strip, parts) if part]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return (self.prepare_value(initial) or "").splitlines() != (data or "").splitlines()


class PercentField(forms.FloatField):
    """A share, which is typed as it is shown everywhere else."""

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:.12g}" if isinstance(value, float) else value

    def to_python(self, value: Any) -> Any:
        number = super().to_python(value)
        return None if number is None else float(f"{number / 100:.12g}")

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value is not None and not 0 < value < 1:
            raise forms.ValidationError(_("Give a percentage above 0 and below 100, such as 5."))


class TopicForm(ServiceForm):
    kind = forms.ChoiceField(
        label=_("Kind"),
        choices=kind_choices,
        widget=forms.RadioSelect,
        required=False,
        help_text=_("It can be changed later, as long as the recorded votes fit."),
    )
    secret = forms.NullBooleanField(
        label=_("Secret votes"), required=False, help_text=Topic._meta.get_field("secret").help_text
    )
    answers = LinesField(
        label=_("Answers"),
        required=False,
        help_text=_(
            "One on each line, or all on one line with commas. The review queue's keys follow this order."
        ),
    )

    wrongly_hidden = PercentField(
        label=_("Accepted share of wrongly hidden items, in %"),
        required=False,
        help_text=_("Such as 5. If empty, only upheld cases are hidden."),
    )

    class Meta:
        # The service fills it in if it is left open, which the model would refuse.
        exclude = ("secret",)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk:
            self.initial.pop("kind", None)
        usual = [] if self.instance.pk else [("unknown", _("As usual: yes, except for up and down votes"))]
        if field := self.fields.get("secret"):
            field.initial = None if usual else self.instance.secret
            field.widget.choices = [*usual, ("true", _("Yes")), ("false", _("No"))]

    def write(self) -> Topic:
        data = self.cleaned_data
        # A field that a binding fixes is not in the form.
        plain = data.keys() & {"open_answers", "method", "public", "wrongly_hidden", "reviewed"}
        settings: dict[str, Any] = {name: data[name] for name in plain}
        settings |= {name: data[name] for name in ("kind", "secret") if data.get(name) not in (None, "")}
        if "options" in data:
            settings["options"] = data["options"] or {}
        # What was left as it stood goes by itself, if a new kind has no use for it.
        if "wrongly_hidden" not in self.changed_data:
            settings.pop("wrongly_hidden", None)
        if {"scale_low", "scale_high"} & set(self.changed_data):
            scale = data["scale_low"], data["scale_high"]
            if scale.count(None) == 1:
                raise InvalidInput(str(_("Give both ends of the scale, or neither.")), "scale_high")
            settings["scale"] = None if None in scale else scale
        # An imported answer may hold spaces or line breaks that this form would not give back.
        if "answers" in self.changed_data:
            settings["answers"] = data["answers"]
        if self.instance.pk:
            return services.configure_topic(self.instance.name, **settings)
        return services.create_topic(data["name"], **settings)


def files_url(page: ServiceAdmin, request: HttpRequest, topic: Topic | None = None) -> str:
    """Empty for a user who may neither view topics nor upload."""
    if not (page.url(request, Topic, "changelist") or any(each.allowed(request) for each in UPLOADS)):
        return ""
    address = reverse("admin:tribe_trust_topic_files", current_app=page.admin_site.name)
    return f"{address}?of={topic.pk}" if topic else address


@admin.register(Topic)
class TopicAdmin(ServiceAdmin):
    form = TopicForm
    about = _(
        "A topic is one question, asked of many things: is this listing a scam? How good is this seller?"
    )
    when_empty = _("Add a topic for the first question that your members vote on.")
    list_display = ("name", "kind", "accepts", "method", "public", "overview")
    search_fields = ("name",)
    fieldsets = (
        (None, {"fields": ("name", "kind", "public", "secret")}),
        (
            _("For a choice"),
            {"description": _("One answer is right: is this spam?"), "fields": ("answers", "open_answers")},
        ),
        (
            _("For a rating"),
            {
                "description": _("Honest people differ: how good is this seller?"),
                "fields": (("scale_low", "scale_high"), "reviewed"),
            },
        ),
        (
            _("For flags"),
            {
                "description": _("The topic's overview shows what each share would have done on past cases."),
                "fields": ("wrongly_hidden",),
            },
        ),
        (_("Advanced"), {"classes": ("collapse",), "fields": ("method", "options", "bound_to")}),
    )

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        if obj is None:
            return ("bound_to",)
        fixed = fixed_settings(obj)
        shown = {"scale": ("scale_low", "scale_high"), "wrongly_hidden": ("wrongly_hidden", "accepted_share")}
        return "name", "bound_to", *(name for each in fixed for name in shown.get(each, (each,)))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if not (obj and obj.bound_to):
            return self.fieldsets
        text = _("This topic follows {model}. What cannot be changed here is set in your code, by bind().")
        about = format_html(str(text), model=obj.bound_to)
        (_title, first), choice, rating, flags, advanced = self.fieldsets
        kind = obj.rules
        if "wrongly_hidden" in fixed_settings(obj):
            flags = flags[0], {**flags[1], "fields": ("accepted_share",)}
        own = [
            part
            for part, used in ((choice, kind.may_be_open), (rating, kind.scale), (flags, kind.hides))
            if used
        ]
        return [(None, {**first, "description": about}), *own, advanced]

    def get_urls(self) -> list[URLPattern]:
        return [self.route("files/", self.files, "files"), *super().get_urls()]

    def files(self, request: HttpRequest) -> HttpResponseBase:
        return files_page(self, request, UPLOADS, DOWNLOADS)

    def tools(self, request: HttpRequest) -> list[str]:
        return [anchor(self.url(request, Topic, "files"), _("Upload and download"))]

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        for row in rows:
            row.overview_url = self.url(request, Dashboard, "change", row.pk)

    @admin.display(description=_("answers"))
    def accepts(self, topic: Topic) -> str:
        return display(topic).accepts()

    @admin.display(description=_("accepted share of wrongly hidden items"))
    def accepted_share(self, topic: Topic) -> str:
        return percent(topic.wrongly_hidden)

    @admin.display(description=_("overview"))
    def overview(self, topic: Any) -> str:
        return anchor(topic.overview_url, _("Overview"))

    def deleted_too(self, rows: QuerySet[Topic]) -> list[QuerySet[Any]]:
        return [
            Proposition.objects.filter(topic__in=rows),
            Opinion.objects.filter(proposition__topic__in=rows),
            Verdict.objects.filter(proposition__topic__in=rows),
        ]

    def remove(self, rows: QuerySet[Topic]) -> None:
        for topic in rows:
            services.delete_topic(topic)

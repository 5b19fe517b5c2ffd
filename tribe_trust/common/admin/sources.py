"""Names a source on the pages of either app."""

from collections.abc import Iterable

from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from tribe_trust.common.admin.base import ServiceAdmin, anchor, badge, person_names
from tribe_trust.models import Marked, Source

NAME_LENGTH = 60


def standing_badge(source: Source) -> str:
    if source.banned:
        return badge(_("Marked fake") if source.marked == Marked.FAKE else _("Banned"), "bad")
    if source.vouched:
        return badge(_("Vouched for"), "good")
    return badge(_("Marked genuine"), "good") if source.marked else ""


def source_links(page: ServiceAdmin, request: HttpRequest, sources: Iterable[Source]) -> dict[int, str]:
    sources = list(sources)
    names = person_names(each.key for each in sources)
    return {
        each.pk: format_html(
            "{} {}",
            anchor(
                page.url(request, Source, "change", each.pk), Truncator(names[each.key]).chars(NAME_LENGTH)
            ),
            standing_badge(each),
        )
        for each in sources
    }

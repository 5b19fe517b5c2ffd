"""Names sources and propositions as a moderator knows them, a page at a time."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from tribe_trust.admin import figures
from tribe_trust.binding import host_objects
from tribe_trust.common.admin.base import ServiceAdmin, anchor, person_names
from tribe_trust.models import AuditEntry, Dashboard, Proposition, Result, Topic

TITLE_LENGTH = 120


def titles(propositions: Iterable[Proposition | Result]) -> dict[int, str]:
    """By id: the host object's name if there is one, or else the key."""
    by_topic = defaultdict(list)
    for each in propositions:
        by_topic[each.topic].append(each)
    found: dict[int, str] = {}
    for topic, rows in by_topic.items():
        hosts = host_objects(topic, [each.key for each in rows])
        found |= {each.pk: title(each.key, hosts.get(each.key)) for each in rows}
    return found


def title(key: str, host: Any) -> str:
    return Truncator(host.label.strip() if host else "").chars(TITLE_LENGTH) or key


def subject_name(entry: AuditEntry) -> str:
    """Of the source or the proposition that a log entry is about."""
    if entry.source:
        return person_names([entry.source.key])[entry.source.key]
    return titles([entry.proposition])[entry.proposition.pk] if entry.proposition else ""


def proposition_links(
    page: ServiceAdmin, request: HttpRequest, propositions: Iterable[Proposition | Result]
) -> dict[int, str]:
    return {pk: proposition_link(page, request, pk, text) for pk, text in titles(propositions).items()}


def proposition_link(page: ServiceAdmin, request: HttpRequest, pk: int, text: str) -> str:
    return anchor(page.url(request, Proposition, "change", pk), text)


def topic_link(page: ServiceAdmin, request: HttpRequest, topic: Topic) -> str:
    return anchor(page.url(request, Dashboard, "change", topic.pk), topic.name)


def topic_crumbs(page: ServiceAdmin, request: HttpRequest, topic: Topic) -> list[str]:
    return [
        anchor(page.url(request, Dashboard, "changelist"), _("Dashboard")),
        topic_link(page, request, topic),
    ]


def flip_rows(page: ServiceAdmin, request: HttpRequest, results: Iterable[Result]) -> list[dict[str, Any]]:
    results = list(results)
    links = proposition_links(page, request, results)
    return [
        {
            "link": links[each.pk],
            "before": each.previous_answer,
            "after": figures.answer(each.answer),
            "when": each.flipped_at,
        }
        for each in results
    ]

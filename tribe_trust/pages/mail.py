"""Emails each notice to its member. It is a job, so a mail server that is down only delays them."""

from typing import Any

from django.core.mail import send_mail
from django.template.loader import render_to_string

from tribe_trust.common.people import people_by_key
from tribe_trust.conf import settings
from tribe_trust.models import Notice
from tribe_trust.pages.notices import in_words


def address_of(person: Any) -> str:
    """Empty for someone who has none, or whose account is closed."""
    if not getattr(person, "is_active", False):
        return ""
    return str(getattr(person, getattr(person, "EMAIL_FIELD", "email"), "") or "")


def mail_notices(ids: list[int]) -> dict[int, str]:
    """Returns the error of each that could not be sent, so that only those are tried again."""
    found = Notice.objects.filter(pk__in=ids).select_related("source", "topic", "proposition__topic")
    notices: list[Any] = list(found.order_by("id"))
    people, errors = people_by_key({each.source.key for each in notices}), {}
    for notice, told in zip(notices, in_words(notices), strict=True):
        if not (address := address_of(people.get(notice.source.key))):
            continue
        context = {"notice": told, "site_url": settings().SITE_URL.rstrip("/")}
        try:
            send_mail(told.title, render_to_string("tribe_trust/mail/notice.txt", context), None, [address])
        except Exception as error:
            errors[notice.pk] = repr(error)
    return errors

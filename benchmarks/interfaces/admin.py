"""Every page of the admin, on the topics and the domain of `admin_pages`, and its actions."""

import re
from functools import partial

from benchmarks import admin_pages
from benchmarks.harness import analyse
from benchmarks.interfaces.cases import Cases, Work, new
from benchmarks.interfaces.imports import Experiences, Opinions
from benchmarks.interfaces.site import DOMAINS, Site
from consuasor_advice.models import Domain
from tribe_trust import queries, services

TRUST = "/admin/tribe_trust"


def cases(site: Site) -> Cases:
    admin_pages.fill(site.size)
    analyse()
    urls = admin_pages.pages()

    def page(address: str) -> Work:
        def send() -> None:
            assert site.client.get(address).status_code == 200, address

        return send

    def action(address: str, **form: object) -> Work:
        """The form carries the state that its page showed."""
        seen = re.search(r'name="seen" value="([^"]*)"', site.client.get(address).text)[1]

        def send() -> None:
            assert (
                site.client.post(address, {"seen": seen, "reason": "Checked", **form}).status_code == 302
            ), address

        return send

    def settle() -> Work:
        topic = site.topic("choice")
        proposition = queries.get_topic(topic.name).propositions.get(key=topic.unsettled("p33"))
        return action(f"{TRUST}/proposition/{proposition.pk}/change/", answer=topic.answer())

    def restore_item() -> Work:
        (item,) = site.hide_items(author := new())
        appeal = services.appeal_case("flag", author, item, "It is my own shop.")
        return action(f"{TRUST}/caseappeal/{appeal.pk}/change/", act="restore")

    def trial(domain: str) -> Work:
        stored = Domain.objects.get(name=site.domain(domain))
        return page(f"/admin/consuasor_advice/domain/{stored.pk}/overview/")

    return {
        **{name: partial(page, address) for name, address in urls.items()},
        **{f"trial, {domain}": partial(trial, domain) for domain in DOMAINS},
        "settle a proposition": settle,
        "mark a group fake": lambda: action(f"{TRUST}/group/{site.new_ring().pk}/change/", mark_fake=""),
        "restore a hidden item": restore_item,
        **Experiences(site).in_admin(),
        **Opinions(site).in_admin(),
    }

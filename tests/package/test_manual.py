"""The manual's guides work in a new site and print what they say, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def test_the_forum_guide(new_site):
    assert "18 of 58 votes count" in new_site.follow("docs/guides/forum.md")
    new_site.shell(
        """
from django.contrib.auth.models import User
from django.test import Client

client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.get(username="member7"))
assert "Cheap watches" in client.get("/trust/").text
client.force_login(User.objects.create_superuser("moderator"))
assert "Burst" in client.get("/admin/tribe_trust/group/").text
"""
    )


def test_the_shop_guide(new_site):
    assert "40 of 40" in new_site.follow("docs/guides/shop.md")


def test_the_recommender_guide(new_site):
    assert "1. stove" in new_site.follow("docs/guides/recommender.md")


def test_the_guide_to_importing(new_site):
    new_site.append("mysite/settings.py", 'INSTALLED_APPS += ["tribe_trust"]')
    new_site.python("manage.py", "migrate")
    assert "4 were removed" in new_site.follow("docs/how-to/import.md")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(link, page)] == []

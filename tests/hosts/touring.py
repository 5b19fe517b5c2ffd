"""Uses the services, the REST API and the admin as a site would, for hosts that mount them at /trust/."""

from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from tribe_trust import queries, services
from tribe_trust.models import Source


def vote_settle_and_erase(client, users, moderator):
    services.create_topic("spam", answers=["yes", "no"])
    services.add_propositions("spam", ["007"])
    topic, json = "/trust/v1/topics/spam/", {"content_type": "application/json"}
    assert client.get(f"{topic}results/").status_code in (401, 403)
    for user in users:
        client.force_login(user)
        assert client.put(f"{topic}my-opinions/007/", {"answer": "yes"}, **json).status_code == 200
    assert client.get(f"{topic}results/").json()["results"][0]["answer"] == "yes"
    refused = client.put(f"{topic}my-opinions/007/", {"answer": "maybe"}, **json)
    assert (refused.status_code, refused.json()["faults"][0]["field"]) == (400, "answer")
    assert client.put(f"{topic}verdicts/007/", {"answer": "no"}, **json).status_code == 403

    client.force_login(moderator)
    assert client.put(f"{topic}verdicts/007/", {"answer": "no"}, **json).status_code == 200
    assert len(client.get(f"{topic}opinions/").json()["results"]) == len(users)
    for page in ("explanations/007/", "weights/007/", "sources/", "../../health/", "../../schema/"):
        assert client.get(urljoin(topic, page)).status_code == 200, page
    services.revise()
    assert (queries.result("spam", "007").answer, queries.source_scores("spam", users[:1]).get().misses) == (
        "no",
        1,
    )

    key = f"user:{users[0].pk}"
    assert services.export_person(users[0])["opinions"][-1]["answer"] == "yes"
    users[0].delete()
    assert not Source.objects.filter(key=key).exists()


class Links(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if tag == "a" and (target := dict(attrs).get("href")):
            self.found.append(target)


def browse_admin(client, moderator, site="/admin/"):
    """Follows the links of our admin pages, one of each shape. Returns all the HTML."""
    client.force_login(moderator)
    waiting, shapes, pages = [site], set(), []
    for url in waiting:
        response = client.get(url, follow=True)
        assert response.status_code == 200, url
        pages.append(response.getvalue().decode())
        for link in Links(pages[-1]).found if "html" in response["Content-Type"] else ():
            link = urljoin(url, link)
            shape = "".join(letter for letter in urlsplit(link).path if not letter.isdigit())
            if link.startswith((f"{site}tribe_trust/", f"{site}consuasor_advice/")) and shape not in shapes:
                shapes.add(shape)
                waiting.append(link)
    assert len(pages) > 10
    return "".join(pages)

"""Both REST APIs, through Django's test client."""

import json
from functools import partial

from benchmarks.interfaces.cases import Cases, Work, for_kinds, new
from benchmarks.interfaces.site import DOMAINS, PROPOSITION, SOURCE, Site
from tribe_trust import services

READS_OF_EACH_KIND = [
    *(f"{name}/{PROPOSITION}/" for name in ("results", "explanations", "weights")),
    "results/?order=-low&mine=true",
]
READS_OF_VOTES = ["opinions/", "sources/", "authors/", "groups/", "risks/", "risk-report/"]
READS_OF_THE_SITE = ["standing/", "digest/", "moderation-report/", "health/", "scoring/"]
READS_OF_A_MEMBER = [
    *("topics/vote/my-opinions/", "topics/vote/my-weights/", "topics/vote/my-tier/"),
    *("me/trust/", "me/standing/", "me/notices/", "me/data/"),
]
READS_OF_A_DOMAIN = [
    *("advisers/", "experiences/", "funnel/", "drift/a0/", "holdout/", "past-trials/"),
    "score/?adviser=a0&advisee=u0&goal=g0&plan=p1",
]


def request(site: Site, method: str, path: str, body: object = None) -> Work:
    client, text = site.client, json.dumps(body)

    def send() -> None:
        response = client.generic(method, f"/api/{path}", text, "application/json")
        assert response.status_code < 300, response.content
        response.getvalue()

    return send


def as_rows(table: dict[str, list]) -> list[dict]:
    return [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]


def cases(site: Site) -> Cases:
    return trust_reads(site) | trust_writes(site) | advice(site)


def trust_reads(site: Site) -> Cases:
    def of_topic(path: str, topic) -> Work:
        return request(site, "GET", f"trust/v1/topics/{topic.name}/{path}")

    def of_site(path: str) -> Work:
        assert site.member
        return request(site, "GET", f"trust/v1/{path}")

    def topic_reads(paths: list[str]) -> dict:
        return {f"GET {path}": partial(of_topic, path) for path in paths}

    return {
        **for_kinds(site, topic_reads(READS_OF_EACH_KIND)),
        **for_kinds(site, topic_reads(READS_OF_VOTES), ("vote",)),
        **for_kinds(site, topic_reads(["verdicts/", f"upheld-cases/?author={SOURCE}"]), ("flag",)),
        **{f"GET {path}": partial(of_site, path) for path in READS_OF_THE_SITE + READS_OF_A_MEMBER},
        "GET groups/ID/": lambda: of_site(f"topics/vote/groups/{site.new_ring().pk}/"),
    }


def trust_writes(site: Site) -> Cases:
    inputs = site.inputs

    def send(method: str, path: str, **body: object) -> Work:
        return request(site, method, f"trust/v1/{path}", body)

    def vote(topic) -> Work:
        services.withdraw(topic.name, site.member, PROPOSITION)
        return send("PUT", f"topics/{topic.name}/my-opinions/{PROPOSITION}/", answer=topic.answer())

    def ten_votes(topic) -> Work:
        rows = [{"source": new(), "proposition": f"p{20 + n}", "answer": topic.answer()} for n in range(10)]
        return send("POST", f"topics/{topic.name}/opinions/", opinions=rows)

    def verdict(topic) -> Work:
        return send("PUT", f"topics/{topic.name}/verdicts/{topic.unsettled('p32')}/", answer=topic.answer())

    def appeal() -> Work:
        (item,) = site.hide_items(site.member)
        return send("PUT", "topics/flag/my-appeal/", proposition=item, message="It is my own shop.")

    def half_of_the_sources(name: str) -> Work:
        table = getattr(inputs, name)(inputs.sources[::2])
        return send("POST", f"{name}/", **{name: as_rows(table)})

    return for_kinds(
        site, {"PUT my-opinions/": vote, "POST opinions/": ten_votes, "PUT verdicts/": verdict}
    ) | {
        "PUT my-appeal/": appeal,
        "POST traits/ of half the sources": partial(half_of_the_sources, "traits"),
        "POST identifiers/ of half the sources": partial(half_of_the_sources, "identifiers"),
        "POST standing/, mark_fake": lambda: send(
            "POST", "standing/", action="mark_fake", sources=[site.new_ring().members.first().key]
        ),
        "POST groups/ID/decisions/": lambda: send(
            "POST", f"topics/vote/groups/{site.new_ring().pk}/decisions/", decision="ban"
        ),
    }


def advice(site: Site) -> Cases:
    def read(path: str) -> Work:
        return request(site, "GET", f"advice/v1/domains/{site.domain()}/{path}")

    def post(path: str, **body: object) -> Work:
        return request(site, "POST", f"advice/v1/{path}", body)

    def rerank(domain: str) -> Work:
        offers = {name: cells for name, cells in site.inputs.offers.items() if name != "advisee"}
        return post(f"domains/{site.domain(domain)}/rerank/", offers=as_rows(offers), advisee="u0")

    return {
        **{f"GET {path.partition('?')[0]}": partial(read, path) for path in READS_OF_A_DOMAIN},
        **{f"POST rerank/, {domain}": partial(rerank, domain) for domain in DOMAINS},
        "POST stages/": lambda: post("stages/", token=site.new_token(), outcome=True, value=12),
        "POST guests/": lambda: post("guests/", guest=site.new_guest(), advisee="u1"),
    }

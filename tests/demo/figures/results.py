"""Overviews, propositions, the review queues and authors."""

import re
from collections import Counter

from tests.demo.figures.reading import number, some
from tribe_trust import queries
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.core import fuse
from tribe_trust.models import Group, Reputation, SourceScore

FEW_OPINIONS = 5
TIE_VOTES = 3


def overviews(audit, raw):
    dashboard = audit.open("dashboard/")
    for topic in raw.topics.values():
        said, page = raw.by_topic[topic.pk], audit.open(f"dashboard/{topic.pk}/change/")
        per_source = Counter(each.source for each in said if each.counts)
        size = (
            f"Opinions: {per_source.total():,} · Sources: {len({each.source for each in said}):,} "
            f"· Propositions: {len(raw.on(topic.pk)):,}"
        )
        audit.same(size, (size in page.text, size in dashboard.text), (True, True))
        few = sum(each for each in per_source.values() if each < FEW_OPINIONS)
        shown = re.search(r"(\S+)% of the opinions", page.text)[1]
        audit.same("newcomers", number(shown), 100 * few / per_source.total(), 1)
        audit.same(
            "sources",
            sum(page.bars("Number of sources at each level of trust").values()),
            len({each.source for each in said}),
        )
        statuses, settled = (
            page.bars("Propositions by status"),
            [each.pk for each in raw.on(topic.pk) if each.pk in raw.verdicts],
        )
        audit.same(
            "statuses", (sum(statuses.values()), statuses["Settled"]), (len(raw.on(topic.pk)), len(settled))
        )
        for row in page.tables["Most points"]:
            audit.same("votes", number(row[2]), raw.counted(row.pk))
        if topic.kind == "flag":
            past = [raw.verdicts[each].answer for each in settled if raw.counted(each)]
            audit.same(
                "past cases", (page.after("From "), page.after("of which")), (len(past), past.count("yes"))
            )
            for _accepted, hidden, wrongly, caught in page.tables["What it would have done"]:
                audit.same(
                    "caught", number(caught), 100 * (number(hidden) - number(wrongly)) / past.count("yes"), 1
                )
        for text, address in re.findall(r'<li class="\w*">([^<]*)<a href="([^"]*\?[^"]*)"', page.html):
            audit.same(text, len(audit.listed(address.replace("&amp;", "&"))), number(text))


def propositions(audit, raw):
    for topic in raw.topics.values():
        afresh = fuse(**queries.facts(topic), elsewhere=_elsewhere(topic)).propositions
        place = {key: at for at, key in enumerate(afresh["proposition"])}
        rows = audit.listed(f"proposition/?topic={topic.pk}")
        audit.same("rows", len(rows), len(raw.on(topic.pk)))
        for row in rows:
            audit.same(f"opinions of {row.pk}", number(row[4]), raw.counted(row.pk))
            if raw.counted(row.pk) and row.pk not in raw.verdicts:
                _as_fused(audit, topic, row[2], afresh, place[raw.propositions[row.pk].key])
        for row in some(sorted(rows, key=lambda row: -len(raw.by_proposition[row.pk]))):
            page = audit.open(f"proposition/{row.pk}/change/")
            audit.same("the list's result", row[2] in page.text, True)
            _result(audit, raw, page, row.pk)
            _weights(audit, raw, page, row.pk)
        if topic.is_reviewed:
            page = audit.open(f"proposition/review/{topic.pk}/")
            _result(audit, raw, page, int(re.search(r'name="proposition" value="(\d+)"', page.html)[1]))


def _elsewhere(topic):
    rows = SourceScore.objects.exclude(topic=topic).values_list("source__key", "hits", "misses", "own_risk")
    return as_columns(("source", "hits", "misses", "risk"), rows)


def _as_fused(audit, topic, headline, afresh, at):
    """Weighted figures cannot be summed by hand, so they are compared with a fit from the raw votes."""
    if topic.kind == "choice":
        audit.same(headline, f"“{afresh['answer'][at]}”" in headline or not afresh["answer"][at], True)
    else:
        column, unit, rounding = {
            "rating": ("score", 1, 0.01),
            "vote": ("points", 1, 0.1),
            "flag": ("score", 100, 1),
        }[topic.kind]
        audit.same(headline, number(headline), unit * afresh[column][at], rounding)


def _result(audit, raw, page, pk):
    said, case = raw.by_proposition[pk], raw.propositions[pk]
    topic = raw.topics[case.topic_id]
    audit.same("opinions", page.after("apart from those of the banned"), raw.counted(pk))
    if topic.kind != "flag":
        cast = {answer: size for answer, size in page.bars("Votes as cast").items() if size}
        audit.same("votes as cast", cast, Counter(each.answer for each in said))
    if topic.kind == "rating":
        mean = sum(float(each.answer) for each in said) / len(said)
        audit.same("plain average", page.after("Plain average:"), mean, 0.0051)
    if topic.kind == "flag" and raw.counted(pk):
        audit.same("reports", page.after("Reports:"), raw.counted(pk))
        written = [each.pk for each in raw.on(topic.pk) if each.author_id == case.author_id and each != case]
        others = [raw.verdicts[each].answer for each in written if each in raw.verdicts]
        record = f"upheld: {others.count('yes')} of {len(others)}" if others else "No other case"
        audit.same(record, record in page.text, True)
        if pk not in raw.verdicts:
            enough = page.after("Here they make it") >= page.after("alone make it")
            audit.same(
                "hidden",
                ">Hidden<" in page.html.split("tt-headline")[1].split("</p>")[0],
                enough and page.after("who count:") >= 2,
            )


def _weight(row):
    return 0 if row[4].startswith("<") else number(row[4])


def _opinion_rows(audit, pk):
    return audit.listed(f"proposition/{pk}/change/", "Who said what", "page")


def _weights(audit, raw, page, pk):
    rows, said = _opinion_rows(audit, pk), raw.by_proposition[pk]
    audit.same("who said what", {row.pk: row[1] for row in rows}, {each.source: each.answer for each in said})
    weights, rounding = Counter(), 0.01 * len(rows)
    for row in rows:
        weights[row[1]] += _weight(row)
    for why, size in Counter(row[5] for row in rows if row[5]).items():
        audit.same(why, f"{size} opinion{'s' * (size > 1)}: {why}" in page.text, True)
    if weights.total() > rounding:
        for answer, share in page.bars("Votes weighted by trust").items():
            audit.same(
                "weighted share",
                share,
                100 * weights[answer] / weights.total(),
                1 + 100 * rounding / weights.total(),
            )
    if "Points:" in page.text:
        audit.same("points", page.after("Points:"), weights["yes"] - weights["no"], 0.05 + rounding)
    for group, size in re.findall(r'group/(\d+)/change/">[^<]*</a>: (\d+) members voted', page.html):
        members = set(Group.objects.get(pk=group).members.values_list("pk", flat=True))
        audit.same("members who voted", int(size), len(members & {each.source for each in said}))


def authors(audit, raw):
    for listed in some(audit.listed("reputation/")):
        stored, page = Reputation.objects.get(pk=listed.pk), audit.open(f"reputation/{listed.pk}/change/")
        written = [each.pk for each in raw.on(stored.topic_id) if each.author_id == stored.source_id]
        voters = Counter(each.source for pk in written for each in raw.by_proposition[pk])
        audit.same("the list's reputation", listed[1] in page.text, True)
        for row in page.tables["Who votes on them most"]:
            audit.same("a voter's opinions", number(row[1]), voters[row.pk])
        works = audit.listed(f"reputation/{listed.pk}/change/", "Where it comes from", "page")
        audit.same(
            "works", {row.pk: number(row[2]) for row in works}, {pk: raw.counted(pk) for pk in written}
        )
        audit.same("shares", sum(number(row[3]) for row in works), 100, len(works))
        if karma := [number(row[1]) for row in page.tables["karma"]]:
            audit.same(
                "points",
                karma[0],
                sum(number(row[1]) for row in works if "Points" in row[1]),
                0.5 + 0.05 * len(works),
            )
            audit.same("karma", (karma[0] + karma[1], number(listed[2])), (karma[2], karma[2]))
            audit.same("karma by voter", karma[2], _karma(audit, written), 0.6)


def _karma(audit, posts):
    """Each voter's net votes, scaled down if they have cast more than TIE_VOTES."""
    net, cast = Counter(), Counter()
    for row in (row for pk in posts for row in _opinion_rows(audit, pk)):
        net[row.pk] += _weight(row) * (1 if row[1] == "yes" else -1)
        cast[row.pk] += _weight(row)
    return sum(net[voter] * TIE_VOTES / max(cast[voter], TIE_VOTES) for voter in net)

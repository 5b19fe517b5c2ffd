"""Sources, groups, risk, the log, the moderation report and the member pages."""

import re
import statistics
import time
from collections import Counter

from django.contrib.auth.models import User

from tests.demo.figures.reading import Page, number, some
from tribe_trust.models import AuditEntry, Group, Notice, Result

DAY = 24 * 3600


def sources(audit, raw):
    audit.same("sources", len(audit.listed("source/")), len(raw.sources))
    audit.same(
        "banned",
        len(audit.listed("source/?standing=banned")),
        sum(each.banned for each in raw.sources.values()),
    )
    for pk in some(sorted(raw.sources, key=lambda pk: (not raw.sources[pk].banned, -len(raw.by_source[pk])))):
        page = audit.open(f"source/{pk}/change/")
        for topic, html in re.findall(r'id="record-(\d+)">(.*?)</section>', page.html, re.DOTALL):
            card, (opinions, hits, misses) = Page(html), raw.record(pk, int(topic))
            audit.same(f"opinions on {topic}", card.after("Opinions:"), opinions)
            if "Confirmed by" in card.text:
                audit.same(
                    f"record on {topic}", (card.after("a verdict:"), card.after("by one:")), (hits, misses)
                )
        own = {each.proposition: each.answer for each in raw.by_source[pk]}
        for row in page.tables["Recent hits and misses"]:
            right = own[row.pk] == raw.verdicts[row.pk].answer
            audit.same(
                "hit",
                row[1:4:2] in ([own[row.pk], "Hit" if right else "Miss"], [own[row.pk], "After the verdict"]),
                True,
            )
        for row in page.tables["Look-alike accounts"]:
            shared = [
                each.answer == own[each.proposition]
                for each in raw.by_source[row.pk]
                if each.proposition in own
            ]
            alike, of = map(number, row[1].split(" of "))
            # Only their recent opinions are compared.
            audit.same("look-alike", alike <= of <= len(shared), True)
        audit.same("all their opinions", len(audit.listed(f"opinion/?source={pk}")), len(own))


def groups(audit, raw):
    for listed in audit.listed("group/"):
        group, address = Group.objects.get(pk=listed.pk), f"group/{listed.pk}/change/"
        members, page = set(group.members.values_list("pk", flat=True)), audit.open(address)
        if not members:
            continue
        audit.same("size", number(listed[0]), len(members))
        for row in page.tables["Members"]:
            shown = [number(cell) for cell in row[-3 if raw.topics[group.topic_id].is_reviewed else -1 :]]
            audit.same("a member's record", shown, list(raw.record(row.pk, group.topic_id))[: len(shown)])
        if target := re.search(r'Votes on <a href="[^"]*/(\d+)/change/', page.html):
            for label, inside in (("What the group said", True), ("What the others said", False)):
                said = [
                    each.answer
                    for each in raw.by_proposition[int(target[1])]
                    if (each.source in members) == inside
                ]
                audit.same(label, page.bars(label), Counter(said))


def risk(audit, raw):
    for topic in raw.topics:
        present = {each.source for each in raw.by_topic[topic]} | {each.author_id for each in raw.on(topic)}
        known, page = [raw.sources[pk] for pk in present if pk], audit.open(f"source/risk/{topic}/")
        genuine = sum(
            each.marked == "genuine" or each.vouched or (topic, each.pk) in raw.cleared for each in known
        )
        audit.same("fakes", page.after("Marked fake:"), sum(each.marked == "fake" for each in known))
        audit.same("genuine", page.after("Found genuine:"), genuine)
        page = audit.open(f"source/check/{topic}/")
        first, shown = (
            int(re.search(r'name="account" value="(\d+)"', page.html)[1]),
            page.after("it is fake:"),
        )
        audit.same("opinions", page.after("Opinions:"), raw.record(first, topic)[0])
        for row in page.tables["Coming up"]:
            audit.same("opinions", number(row[2]), raw.record(row.pk, topic)[0])
        card = Page(audit.open(f"source/{first}/change/").html.split(f'id="record-{topic}"')[1])
        audit.same("the queue's risk", card.after("account is fake:"), shown)


def log(audit, raw):
    entries, rows = list(AuditEntry.objects.all()), audit.listed("auditentry/")
    audit.same("actions", len(rows), len({each.batch for each in entries}))
    for row in some(rows):
        lead = next(each for each in entries if each.pk == row.pk)
        batch, more = (
            [each for each in entries if each.batch == lead.batch],
            re.search(r"and (\d+) more", row[1]),
        )
        audit.same(
            "subjects", 1 + int(more[1] if more else 0), sum(each.action == lead.action for each in batch)
        )
        page = audit.open(f"auditentry/{row.pk}/change/")
        names, more = (
            page.html.split('class="tt-names"')[1].split("</ul>")[0],
            re.search(r"And (\d+) more", page.text),
        )
        audit.same("applied to", names.count("<li>") + (int(more[1]) - 1 if more else 0), len(batch))


def report(audit, raw):
    start, page = (time.time() // DAY - 29) * DAY, audit.open("moderationreport/")
    shown = dict(map(tuple, next(iter(page.tables.values()))))
    reports = [
        each for topic in raw.topics.values() if topic.kind == "flag" for each in raw.by_topic[topic.pk]
    ]
    lately = [each for each in reports if each.time >= start]
    decided = [raw.verdicts[pk] for pk in {each.proposition for each in reports} & raw.verdicts.keys()]
    decided = [each for each in decided if each.timestamp >= start]
    hours = [
        (each.timestamp - min(said.time for said in raw.by_proposition[each.pk])) / 3600 for each in decided
    ]
    bans = Counter(bool(each.actor) for each in AuditEntry.objects.all() if each.action == "ban")
    hidden = {
        each.proposition_id for each in Notice.objects.all() if each.kind == "hidden" and each.automatic
    }
    for label, expected in {
        "Reports": len(lately),
        "Items reported": len({each.proposition for each in lately}),
        "Cases upheld by people": sum(each.answer == "yes" for each in decided),
        "Cases dismissed by people": sum(each.answer == "no" for each in decided),
        "Median hours from first report to verdict": statistics.median(hours),
        "Most hours from first report to verdict": max(hours),
        "Items hidden by the system": len(hidden),
        "Bans by people": bans[True],
        "Bans by the site's own code": bans[False],
    }.items():
        audit.same(label, number(shown[label]), expected, 0.051)


def members(audit, raw):
    hidden = {each.pk for each in Result.objects.all() if each.hidden}
    users = {f"user:{each.pk}": each for each in User.objects.all()}
    theirs = Counter(raw.propositions[pk].author_id for pk in hidden)
    known = [each for each in raw.sources.values() if each.key in users]
    for source in some(sorted(known, key=lambda each: (-theirs[each.pk], each.banned))):
        user, record = users[source.key], audit.open(f"source/{source.pk}/change/").html
        page = audit.open("/trust/", user)
        audit.same("hidden items", page.html.count("<blockquote"), min(theirs[source.pk], 20))
        audit.same("ban", "is banned" in page.text, source.banned)
        for topic in {each.topic for each in raw.by_source[source.pk] if each.counts}:
            card = Page(record.split(f'id="record-{topic}"')[1].split("</section>")[0]).text
            told = Page(page.html.split(f">{raw.topics[topic].name}</h2>")[1].split("</section>")[0]).text
            for pattern in (r"[Tt]ier: (\w+)", r"takes (\d+) more"):
                audit.same(pattern, re.findall(pattern, told), re.findall(pattern, card))
            audit.open(f"/trust/appeal/{raw.topics[topic].name}/", user)
        notices = Notice.objects.filter(source=source).count()
        audit.same("notices", audit.open("/trust/notices/", user).html.count("<article"), min(notices, 20))

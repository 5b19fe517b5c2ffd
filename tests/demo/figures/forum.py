"""The forum, against its own tables and against the admin."""

import re
from collections import Counter

from config.forum.models import Post, Report, Vote
from tests.demo.figures.reading import Page, number


def forum(audit, raw):
    posts, net = Post.objects.in_bulk(), Counter()
    for vote in Vote.objects.all():
        net[vote.post_id] += vote.value
    topic, flags = (
        next(pk for pk, each in raw.topics.items() if each.name == name)
        for name in ("forum-votes", "forum-reports")
    )
    upheld = {
        int(each.key) for each in raw.on(flags) if getattr(raw.verdicts.get(each.pk), "answer", "") == "yes"
    }
    plain = sorted(posts.keys() - upheld, key=lambda pk: (-net[pk], -pk))
    points = {
        int(raw.propositions[row.pk].key): row[2] for row in audit.listed(f"proposition/?topic={topic}")
    }
    karma = {row[0]: number(row[2]) for row in audit.listed(f"reputation/?topic={topic}")}
    waiting = {row[1]: row for row in audit.listed(f"proposition/?topic={flags}&status=hidden")}
    for order in ("points", "hot", "common_ground"):
        shown = []
        for place in range(1, int(audit.open("/").after("Page 1 of")) + 1):
            page = audit.open(f"/?order={order}&page={place}")
            shown += re.findall(r'<li id="post-(\d+)"(.*?)</li>', page.html, re.DOTALL)
            counts = re.findall(r"<b>(-?\d+)</b>", page.html.split('id="plain"')[1].split("</section>")[0])
            audit.same(
                "plain counts",
                list(map(int, counts)),
                [net[pk] for pk in plain[10 * place - 10 : 10 * place]],
            )
        audit.same("posts", len(shown), len(plain) - len(waiting))
        posted = [(int(pk), Page(f"<li{html}")) for pk, html in shown]
        for pk, post in posted:
            audit.same(
                "plain count",
                (post.after("Plain count"), post.after(", place")),
                (net[pk], plain.index(pk) + 1),
            )
            audit.same("points", post.after("▲"), number(points[pk]), 0.55)
            audit.same("karma", post.after(f"{posts[pk].author} ("), karma[str(posts[pk].author)])
        if pattern := {"points": r"▲ (\S+)", "common_ground": r"(\d+)% common"}.get(order):
            figures = [number(re.search(pattern, post.text)[1]) for _pk, post in posted]
            audit.same("order", figures, sorted(figures, reverse=True))
    hidden = Page(audit.open("/").html.split('id="hidden"')[1])
    for title, row in waiting.items():
        reports = Report.objects.filter(post=raw.propositions[row.pk].key).count()
        line = f"{title} {reports} reports {row[2].split()[0]}"
        audit.same(line, line in hidden.text, True)

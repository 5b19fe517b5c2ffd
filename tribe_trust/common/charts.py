"""Charts as inline SVG, each with its figures in text.

Positions are percentages, so a chart fills any width without scaling its labels. Colours come from
classes in `tribe_trust/admin.css`, because a strict content security policy forbids inline styles.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import pairwise
from math import ceil, copysign, floor
from typing import NamedTuple

from django.utils.formats import date_format, number_format
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

PLOT_TOP, PLOT_HEIGHT = 18, 110
PLOT_BOTTOM = PLOT_TOP + PLOT_HEIGHT


class Bar(NamedTuple):
    """`share` is from 0 to 1, and `text` says it in words. `tone` is "", "good", "warn" or "bad"."""

    label: object
    share: float
    text: object
    tone: str = ""


class Stack(NamedTuple):
    """Two shares, one on top of the other, which add up to 1 at most."""

    label: object
    lower: float
    upper: float
    text: object


def percent(share: float | None) -> str:
    """Rounding never turns a doubt into a certainty."""
    if share is None or share != share:
        return "–"
    rounded = round(share * 100)
    return _("%(number)s%%") % {
        "number": ">99" if rounded == 100 and share < 1 else "<1" if rounded == 0 and share > 0 else rounded
    }


def whole(number: float) -> int:
    """A half goes away from zero, as in the `floatformat` of a site's own templates."""
    return int(copysign(floor(abs(number) + 0.5), number))


def count(number: float) -> str:
    return number_format(whole(number), force_grouping=True)


def _at(share: float) -> str:
    return f"{min(max(share, 0), 1) * 100:.2f}%"


def meter(share: float, low: float | None = None, high: float | None = None, tone: str = "") -> SafeString:
    """A bar, with a whisker from `low` to `high`. It goes beside the figure that it draws."""
    whisker = ""
    if low is not None and high is not None:
        whisker = format_html(
            '<g class="whisker"><line x1="{0}" x2="{1}" y1="7" y2="7"/>'
            '<line x1="{0}" x2="{0}" y1="1" y2="13"/><line x1="{1}" x2="{1}" y1="1" y2="13"/></g>',
            _at(low),
            _at(high),
        )
    return format_html(
        '<svg class="tt-meter {}" height="14" aria-hidden="true"><rect class="track" y="2" width="100%" '
        'height="10" rx="3"/><rect class="fill" y="2" width="{}" height="10" rx="3"/>{}</svg>',
        tone,
        _at(share),
        whisker,
    )


def bars(title: str, rows: Iterable[Bar]) -> SafeString:
    """Horizontal bars in a table, which is their own text equivalent."""
    cells = ((row.label, meter(row.share, tone=row.tone), row.text) for row in rows)
    body = format_html_join(
        "", '<tr><th scope="row"><span>{}</span></th><td class="bar">{}</td><td>{}</td></tr>', cells
    )
    return format_html('<table class="tt-bars" aria-label="{}"><tbody>{}</tbody></table>', title, body)


def columns(title: str, rows: Sequence[Bar], ends: tuple[str, str]) -> SafeString:
    """A histogram. `ends` names the two ends of its axis."""
    width = 1 / max(len(rows), 1)
    shapes = format_html_join(
        "",
        '<g class="{}"><rect class="fill" x="{}" width="{}" y="{}" height="{}" rx="2"/>'
        '<text x="{}" y="{}" text-anchor="middle">{}</text></g>',
        (
            (
                row.tone,
                _at((index + 0.08) * width),
                _at(0.84 * width),
                PLOT_BOTTOM - (height := round(row.share * PLOT_HEIGHT)),
                height,
                _at((index + 0.5) * width),
                PLOT_BOTTOM - height - 5,
                row.text if row.share else "",
            )
            for index, row in enumerate(rows)
        ),
    )
    return _figure(title, shapes, ends, [(row.label, row.text) for row in rows])


def stacks(title: str, rows: Sequence[Stack], ends: tuple[str, str], top: str) -> SafeString:
    """Columns in two parts, of which the lower stands out. `top` says what a full column stands for."""
    width, parts = 1 / max(len(rows), 1), []
    for index, row in enumerate(rows):
        bottom = PLOT_BOTTOM
        for tone, share in (("bad", row.lower), ("quiet", row.upper)):
            bottom -= (height := ceil(share * PLOT_HEIGHT))
            parts.append((tone, _at((index + 0.08) * width), _at(0.84 * width), bottom, height))
    grid = format_html(
        '<line class="grid" x2="100%" y1="{0}" y2="{0}"/><text y="{0}" dy="-5">{1}</text>', PLOT_TOP, top
    )
    shapes = format_html_join("", '<rect class="fill {}" x="{}" width="{}" y="{}" height="{}"/>', parts)
    return _figure(title, grid + shapes, ends, [(row.label, row.text) for row in rows if row.text])


def line(title: str, points: Sequence[tuple[date, float]]) -> SafeString:
    """Shares from 0 to 1 over time. It needs at least one point."""
    first, last = points[0][0], points[-1][0]
    days = (last - first).days
    spots = [
        (
            _at(0.12 + 0.86 * ((day - first).days / days if days else 1)),
            round(PLOT_BOTTOM - share * PLOT_HEIGHT),
        )
        for day, share in points
    ]
    grid = format_html_join(
        "",
        '<line class="grid" x1="12%" x2="100%" y1="{0}" y2="{0}"/><text x="0" y="{0}" dy="3">{1}</text>',
        ((round(PLOT_BOTTOM - share * PLOT_HEIGHT), percent(share)) for share in (0.5, 1)),
    )
    path = format_html_join(
        "",
        '<line class="path" x1="{}" y1="{}" x2="{}" y2="{}"/>',
        (one + two for one, two in pairwise(spots)),
    )
    dots = format_html_join("", '<circle class="fill" cx="{}" cy="{}" r="3"/>', spots)
    table = [(date_format(day), percent(share)) for day, share in reversed(points)]
    return _figure(title, grid + path + dots, (date_format(first) if days else "", date_format(last)), table)


def _figure(
    title: str, shapes: str, ends: tuple[str, str], table: Iterable[tuple[object, object]]
) -> SafeString:
    return format_html(
        '<figure class="tt-chart"><svg height="{height}" role="img" aria-label="{title}">{shapes}'
        '<line class="axis" x2="100%" y1="{axis}" y2="{axis}"/><text y="{labels}">{left}</text>'
        '<text x="100%" y="{labels}" text-anchor="end">{right}</text></svg>'
        '<details><summary>{more}</summary><table aria-label="{title}"><tbody>{rows}</tbody></table>'
        "</details></figure>",
        height=PLOT_BOTTOM + 22,
        axis=PLOT_BOTTOM,
        labels=PLOT_BOTTOM + 17,
        title=title,
        shapes=shapes,
        left=ends[0],
        right=ends[1],
        more=_("Show as a table"),
        rows=format_html_join("", '<tr><th scope="row">{}</th><td>{}</td></tr>', table),
    )

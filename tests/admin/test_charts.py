from datetime import date
from xml.etree.ElementTree import fromstring

import pytest
from django.template.defaultfilters import floatformat
from scipy.stats import binomtest

from tribe_trust.admin.wording import trust_range
from tribe_trust.common import charts
from tribe_trust.models import SourceScore, Topic


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.001, "<1%"), (0.456, "46%"), (0.999, ">99%"), (1, "100%"), (float("nan"), "–")],
)
def test_rounding_keeps_doubt_visible(share, text):
    assert charts.percent(share) == text


@pytest.mark.parametrize("karma", [8.5, 9.5, -8.5, -0.4, 68.49])
def test_the_admin_rounds_karma_as_a_sites_templates_do(karma):
    assert charts.count(karma) == floatformat(karma, 0)


def test_a_line_is_spaced_by_time_and_has_a_table():
    figure = fromstring(
        charts.line("Trust", [(date(2026, 1, 1), 0), (date(2026, 1, 2), 0.5), (date(2026, 1, 5), 1)])
    )
    first, second, third = (float(dot.get("cx").rstrip("%")) for dot in figure.iter("circle"))
    assert (second - first) / (third - first) == pytest.approx(0.25)
    assert [cell.text for cell in figure.iter("td")] == ["100%", "50%", "0%"]


@pytest.mark.parametrize(("method", "prior"), [("tribe", 2), ("adaptive", 3)])
def test_the_range_of_trust_is_wilsons(method, prior):
    expected = binomtest(16, 20).proportion_ci(0.9, "wilson")
    score = SourceScore(topic=Topic(method=method), trust=0.8, uncertainty=prior / 20)
    assert trust_range(score) == pytest.approx(expected, abs=1e-4)

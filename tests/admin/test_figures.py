"""Figures that are shown together add up."""

import re
from html import unescape

from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.charts import percent
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.models import Reputation, Topic


def record(topic, rows):
    services.record_opinions(topic, as_columns(("source", "proposition", "answer"), rows))
    services.revise()


def listed(client, address, **query):
    return [row.key for row in client.get(address, query).context["cl"].result_list]


def test_the_share_of_newcomers_leaves_out_the_banned(spam, admin_client, url):
    record(spam, [(f"new{n}", "post0", "yes") for n in range(8)])
    address = url("dashboard_change", spam.pk)
    assert admin_client.get(address).context["newcomers"] == 8 / 32
    services.ban(*(f"new{n}" for n in range(6)))
    jobs.drain()
    assert admin_client.get(address).context["newcomers"] == 2 / 26


def test_karma_is_shown_as_points_less_what_the_limit_takes_off(admin_client, url):
    topic, posts = services.create_topic("posts", kind="vote"), [f"post{n}" for n in range(8)]
    services.add_propositions(topic, posts, author="ann")
    services.vouch("fan")
    record(topic, [("fan", post, "yes") for post in posts])
    page = admin_client.get(url("reputation_change", Reputation.objects.get().pk)).text
    table = page.split('id="karma"')[1].split("</table>")[0]
    assert re.findall(r"<td>(?:<strong>)?([-+\d]+)", table) == ["8", "-5", "3"]


def test_a_case_shows_the_figure_that_hiding_goes_by(reports, admin_client, url):
    record(reports, [(f"new{n}", "mobbed", "yes") for n in range(3)])
    result = queries.result(reports, "mobbed")
    assert result.score > result.forecast
    page = admin_client.get(url("proposition_change", result.pk)).text
    assert f"{percent(result.score)} likely to be upheld (0% from reporters who were upheld before)" in page
    assert "alone make it 75% likely" in page


def test_hidden_cases_that_wait_are_listed_apart_from_the_upheld(reports, admin_client, url):
    address = url("proposition_changelist")
    assert listed(admin_client, address, status="hidden") == ["harmful"]
    assert {key[:3] for key in listed(admin_client, address, status="upheld")} == {"bad"}


def test_results_are_sorted_by_common_ground(admin_client, url):
    topic = services.create_topic("posts", kind="vote")
    likes = {"a": 2, "b": 6, "c": 4}
    record(topic, [(f"s{n}", post, "yes" if n < likes[post] else "no") for post in likes for n in range(6)])
    address = url("proposition_changelist")
    assert listed(admin_client, address, topic=topic.pk, order="common_ground") == ["b", "c", "a"]
    assert admin_client.get(address, {"order": "common_ground"}).status_code == 200


def test_the_accepted_share_is_typed_as_it_is_shown(reports, admin_client, url, submit):
    address, form = url("topic_change", reports.pk), {"kind": "flag", "method": "adaptive", "options": "{}"}
    assert 'name="wrongly_hidden" value="25"' in admin_client.get(address).text
    assert "below 100" in submit(admin_client, address, form | {"wrongly_hidden": 100}).text
    submit(admin_client, address, form | {"wrongly_hidden": 7})
    assert Topic.objects.get().wrongly_hidden == 0.07
    assert 'name="wrongly_hidden" value="7"' in admin_client.get(address).text


def test_the_form_turns_a_choice_into_a_rating_and_back(admin_client, url, submit):
    topic = services.create_topic("stars", answers=list("12345"))
    services.cast(topic, "ann", "shop", "4")
    address, form = url("topic_change", topic.pk), {"method": "adaptive", "options": "{}"}
    submit(admin_client, address, form | {"kind": "rating", "answers": "1\r\n2\r\n3\r\n4\r\n5"})
    assert Topic.objects.get().scale == (1, 5)
    submit(admin_client, address, form | {"kind": "choice", "scale_low": 1, "scale_high": 5})
    assert Topic.objects.get().answers == list("12345")


def test_the_dashboard_counts_what_is_hidden_until_a_moderator_looks(reports, admin_client, url):
    assert "1 item is hidden until it has a verdict" in admin_client.get(url("dashboard_changelist")).text
    services.settle(reports, "harmful", "yes")
    assert "hidden until" not in admin_client.get(url("dashboard_changelist")).text


def test_the_dashboard_leads_to_as_many_appeals_as_it_counts(admin_client, url):
    for name in ("comments", "photos"):
        services.add_propositions(services.create_topic(name, kind="flag"), ["item"], author="ann")
        services.settle(name, "item", "yes")
        services.appeal_case(name, "ann", "item", "Why?")
    page = admin_client.get(url("dashboard_changelist")).text
    addresses = re.findall(r'1 hidden item has been appealed. <a href="([^"]*)"', page)
    assert ["1 in all" in admin_client.get(unescape(each)).text for each in addresses] == [True, True]

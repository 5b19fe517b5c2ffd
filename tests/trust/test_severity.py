import pytest

from tribe_trust import queries, services

pytestmark = pytest.mark.django_db


def raised_by():
    """The case's priority over that of one with the same reporters and no severity."""
    return queries.result("reports", "grave").priority / queries.result("reports", "plain").priority


@pytest.fixture(autouse=True)
def two_cases():
    services.create_topic("reports", kind="flag")
    for source, severity in (("first", 2), ("second", 5)):
        services.report("reports", source, "grave", reason="abuse", severity=severity)
        services.cast("reports", source, "plain", "yes")


def test_the_gravest_report_raises_a_case_live_and_after_a_refit():
    assert raised_by() == pytest.approx(5)
    services.revise()
    assert raised_by() == pytest.approx(5)


def test_a_withdrawn_report_has_no_severity():
    for case in ("grave", "plain"):
        services.withdraw("reports", "second", case)
    assert raised_by() == pytest.approx(2)


def test_a_banned_sources_report_has_no_severity_until_it_is_cleared():
    services.ban("second")
    services.revise()
    assert raised_by() == pytest.approx(2)
    services.clear("reports", "second")
    services.revise()
    assert raised_by() == pytest.approx(5)

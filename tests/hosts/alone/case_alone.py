import sys

import pytest

from tests.hosts import touring
from tests.hosts.alone.models import Report

pytestmark = pytest.mark.django_db(transaction=True)


def test_everything_works_without_the_advice_app(client, users, admin_user, command):
    assert "no issues" in command("check")
    for user in users:
        Report.objects.create(reporter=user.pk, address="example.com/a b", kind="scam")
    result = "/trust/v1/topics/addresses/results/example.com/a b/"
    assert client.get(result).json()["answer"] == "scam"
    touring.vote_settle_and_erase(client, users, admin_user)
    assert "6 rows read, 0 bad. Opinions: 0 new, 0 changed, 0 withdrawn" in command("trust_sync")
    assert "example.com/a b,scam" in command("trust_export", "propositions", "--topic", "addresses")
    assert "example.com/a b" in touring.browse_admin(client, admin_user)
    assert "consuasor_advice" not in sys.modules

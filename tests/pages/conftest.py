import pytest
from django.contrib.auth.models import User

from tribe_trust import services


@pytest.fixture
def author(transactional_db, client):
    """Signed in. They wrote the posts a and b, which two members have reported."""
    user = User.objects.create(username="author", email="author@example.com")
    services.create_topic("reports", kind="flag", wrongly_hidden=0.05)
    services.add_propositions("reports", ["a", "b"], author=user)
    for post in "ab":
        for reporter in ("ann", "bob"):
            services.report("reports", reporter, post, reason="Spam", note=f"<b>{reporter}'s note</b>")
    services.revise()
    client.force_login(user)
    return user

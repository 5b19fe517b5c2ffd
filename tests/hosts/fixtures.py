"""Fixtures for every host. Commits are real, because a binding acts after them."""

import io
import logging

import pytest


@pytest.fixture(autouse=True)
def no_hidden_faults(request, caplog):
    """A binding swallows its faults, so each case must also show that none was logged."""
    yield
    if "faults_expected" not in request.fixturenames:
        assert [
            each.getMessage() for each in caplog.get_records("call") if each.levelno >= logging.ERROR
        ] == []


@pytest.fixture
def faults_expected():
    return None


@pytest.fixture
def said():
    """A topic's standing opinions, as {(proposition, source): answer}."""
    from tribe_trust.models import Opinion

    def read(topic):
        stated = Opinion.objects.stated().filter(proposition__topic__name=topic)
        return {
            (each.proposition.key, each.source.key): each.value["answer"]
            for each in stated.select_related("proposition", "source")
        }

    return read


@pytest.fixture
def pair():
    """The keys under which a user's opinion on an object is expected."""
    return lambda subject, user: (str(subject.pk), f"user:{user.pk}" if user else "anonymous")


@pytest.fixture
def command():
    """Runs a management command, and returns all that it printed."""
    from django.core.management import call_command

    def run(*arguments):
        output = io.StringIO()
        call_command(*arguments, stdout=output, stderr=output)
        return output.getvalue()

    return run


@pytest.fixture
def users(django_user_model):
    name = django_user_model.USERNAME_FIELD
    return [django_user_model.objects.create(**{name: f"member{number}@example.com"}) for number in range(6)]

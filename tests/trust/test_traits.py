"""Traits are recorded as they come, in Python and from files."""

import io
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.exceptions import InvalidInput
from tribe_trust.exchange.evidence import import_traits
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.models import AccountTrait, Identifier, OpinionTrait, Source

pytestmark = pytest.mark.django_db


def traits(key="ann"):
    return services.export_person(key)["traits"]


def typed(values):
    return {name: (type(value), value) for name, value in values.items()}


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (True, True),
        (np.False_, False),
        (0, 0.0),
        (np.float32(0.5), 0.5),
        (Decimal("1.5"), 1.5),
        ("007", "007"),
        ("Yes", True),
        ("1.5", 1.5),
        (datetime(1970, 1, 2, tzinfo=UTC), 86_400.0),
        ("1970-01-02T00:00:00Z", 86_400.0),
        (np.timedelta64(2, "m"), 120.0),
        (timedelta(hours=1), 3600.0),
        *((blank, None) for blank in (None, " ", float("nan"), Decimal("NaN"), np.datetime64("NaT", "s"))),
    ],
)
def test_values_are_taken_as_they_come(given, stored):
    services.record_traits({"source": ["ann"], "x": [given]})
    assert typed(traits()) == ({} if stored is None else typed({"x": stored}))


def test_a_cell_replaces_its_trait_and_leaves_the_others():
    first = services.record_traits({"source": ["ann", "bob"], "age": [3, 4], "plan": ["free", "paid"]})
    second = services.record_traits({"source": ["ann", "bob"], "age": [None, 4], "mail": [True, None]})
    assert ((first.new, first.changed), (second.new, second.changed)) == ((2, 0), (0, 1))
    assert (traits("ann"), traits("bob")) == ({"plan": "free", "mail": True}, {"age": 4, "plan": "paid"})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"age": [1]}, "no column 'source'"),
        ({"source": ["ann", ""], "age": [1, 2]}, "row 2, source: must not be empty"),
        ({"source": ["ann", "bob"], "age": [1, float("inf")]}, "row 2, age: must be a number within"),
        ({"source": ["ann"], "age": [10**400]}, "must be a number within"),
        ({"source": ["ann"], "age": ["1e400"]}, "must be a number within"),
        ({"source": ["ann"], "tags": [["a"]]}, "row 1, tags: must be a number, yes or no"),
        ({"source": ["ann"], "bio": ["x" * 256]}, "longer than 255"),
        ({"source": ["ann"], "x" * 51: [1]}, "at most 50 characters"),
        ({"source": ["ann"], "proposition": ["p"], "age": [1]}, "needs a topic"),
        ({"source": ["ann"], **{f"t{n}": [1] for n in range(51)}}, "51 different traits"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(table, cause):
    with pytest.raises(InvalidInput, match=cause):
        services.record_traits(table)
    assert not Source.objects.exists()


def test_the_limit_on_names_holds_for_the_whole_site():
    services.record_traits({"source": ["ann"], **{f"t{n}": [1] for n in range(50)}})
    services.record_traits({"source": ["bob"], "t7": [2]})
    with pytest.raises(InvalidInput, match="51 different traits"):
        services.record_traits({"source": ["bob"], "another": [2]})


def test_traits_are_exported_erased_and_restored_and_newer_ones_stay():
    services.create_topic("stars", scale=(1, 5))
    services.record_traits({"source": ["ann"], "age": [0], "mail": [False], "zip": ["007"]})
    services.cast("stars", "ann", "kettle", 5, traits={"verified": True, "spam": 0.25})
    before, saved = services.export_person("ann"), "".join(export_facts("stars"))
    services.erase_person("ann")
    assert (AccountTrait.objects.count(), OpinionTrait.objects.count()) == (0, 0)
    services.record_traits({"source": ["ann"], "age": [9]})
    import_facts(io.BytesIO(saved.encode()))
    assert typed(traits()) == typed({"age": 9.0, "mail": False, "zip": "007"})
    assert services.export_person("ann")["opinion_traits"] == before["opinion_traits"] != []


def test_a_file_of_traits():
    services.create_topic("stars", scale=(1, 5))
    text = "Source;proposition;spam score;verified;sex;zip\nann;;0,25;TRUE;F;007\nann;kettle;;no;;\n"
    assert import_traits(io.BytesIO(text.encode()), "stars").new == 2
    assert typed(traits()) == typed({"spam score": 0.25, "verified": True, "sex": "F", "zip": "007"})
    (said,) = services.export_person("ann")["opinion_traits"]
    assert said == {"topic": "stars", "proposition": "kettle", "name": "verified", "value": False}
    lines = b'{"source": "bob", "orders": 3, "mail": true}\n{"source": "cat", "plan": "paid"}\n'
    import_traits(io.BytesIO(lines))
    assert (typed(traits("bob")), traits("cat")) == (typed({"orders": 3.0, "mail": True}), {"plan": "paid"})


def test_the_import_command(tmp_path):
    (path := tmp_path / "seen.csv").write_text("source,identifier\nann,device:1\nbob,device:1\ncat,\n")
    call_command("trust_import", path, "--identifiers", verbosity=0)
    assert Identifier.objects.values("digest").distinct().count() == 1
    path.write_text("source,age,email\nann,3,ann@example.com\n")
    call_command("trust_import", path, "--traits", "--ignore", "email", verbosity=0)
    assert traits() == {"age": 3}


def test_new_evidence_leads_to_a_refit_and_the_same_again_does_not(drain):
    topic = services.create_topic("stars", scale=(1, 5))
    services.cast(topic, "ann", "kettle", 5)
    drain()

    def refits(write):
        version = queries.get_topic("stars").fit.version
        write()
        jobs.schedule()
        drain()
        return queries.get_topic("stars").fit.version - version

    for write in (
        lambda: services.record_traits({"source": ["ann"], "age": [3]}),
        lambda: services.identify("ann", ["device:1"]),
    ):
        assert [refits(write), refits(write)] == [1, 0]


def test_a_vote_without_evidence_does_not_touch_its_tables():
    services.create_topic("stars", scale=(1, 5))
    services.cast("stars", "ann", "kettle", 5, traits={"verified": True}, identifiers=["device:1"])
    with CaptureQueriesContext(connection) as run, jobs.postponed():
        services.cast("stars", "bob", "kettle", 4, traits={}, identifiers=[])
    assert [each["sql"] for each in run if "trait" in each["sql"] or "identifier" in each["sql"]] == []

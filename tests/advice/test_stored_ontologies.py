import math

import pytest
from django.contrib.auth.models import Group, User

from consuasor_advice import queries, services
from consuasor_advice.models import Ontology
from tribe_trust.common import jobs
from tribe_trust.exceptions import Conflict, InvalidInput, NotFound
from tribe_trust.models import Mark

pytestmark = pytest.mark.django_db

# Li, Bandar and McLean: two steps apart, under an ancestor at depth 2 (two roots hang under a virtual one).
SIBLINGS = math.exp(-0.2 * 2) * math.tanh(0.6 * 2)


def pair(term, other, value):
    return {"term": [term], "other": [other], "value": [value]}


def test_similarity_is_stored_sparsely_and_can_be_overridden_and_restored(world):
    def stored():
        return next(row for row in queries.neighbours("actions", "run") if row["other"] == "swim")

    assert queries.similarity("actions", "run", "swim") == pytest.approx(SIBLINGS)
    assert stored() == {
        "other": "swim",
        "similarity": pytest.approx(SIBLINGS),
        "empowerment": 0,
        "overridden": False,
    }
    services.set_overrides("actions", pair("swim", "run", 0.1))
    services.set_overrides("actions", pair("run", "swim", 0.7), "empowerment")
    assert stored() == {"other": "swim", "similarity": 0.1, "empowerment": 0.7, "overridden": True}
    assert queries.empowerment("actions", "swim", "run") == 0
    assert services.remove_override("actions", "swim", "run")
    assert not services.remove_override("actions", "swim", "run")
    assert queries.similarity("actions", "run", "swim") == pytest.approx(SIBLINGS)


def test_a_site_supplies_its_own_table_for_bare_keys():
    services.ensure_ontology("own")
    services.set_overrides("own", pair("tea", "coffee", 0.9))
    services.save_domain("cafe", actions="own")
    table = {"adviser": "ann", "advisee": "bob", "goal": "awake", "plan": "coffee", "outcome": "awake"}
    services.record_experiences("cafe", {name: [value] * 9 for name, value in table.items()})
    jobs.drain()
    tea, soup = (
        queries.score_advice("cafe", adviser="ann", advisee="bob", goal="awake", plan=p)
        for p in ("tea", "soup")
    )
    assert tea.trust > soup.trust
    services.set_overrides("own", pair("tea", "soup", 0.2), replace=True)
    assert list(queries.override_rows("own")) == [("similarity", "soup", "tea", 0.2)]


def test_an_override_lies_dormant_while_its_term_is_gone(world):
    services.set_overrides("actions", pair("run", "soup", 0.5))
    services.save_ontology("actions", {"term": ["run", "swim"], "parent": ["", "run"]})
    assert [row["other"] for row in queries.neighbours("actions", "run") if row["overridden"]] == []
    services.save_ontology("actions", world.actions)
    assert queries.similarity("actions", "run", "soup") == 0.5


def test_saving_the_same_hierarchy_rebuilds_nothing(world):
    jobs.drain()
    services.save_ontology("actions", world.actions)
    assert not Mark.objects.exists()
    services.save_ontology("actions", world.actions | {"label": [t.upper() for t in world.actions["term"]]})
    assert [(t.label, t.has_children) for t in queries.children("actions", "sport")] == [
        ("CARDIO", True),
        ("LIFT", False),
    ]
    assert [term.key for term in queries.children("actions")] == ["food", "sport"]
    assert [term.key for term in queries.parents("actions", "run")] == ["cardio"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: services.save_ontology("actions", {"term": ["a", "b"], "parent": ["b", "a"]}),
            InvalidInput,
            "cycle",
        ),
        (
            lambda: services.save_ontology("x", {"term": ["a"], "parent": ["b"]}),
            InvalidInput,
            "unknown term 'b'",
        ),
        (
            lambda: services.save_ontology("x", {"term": ["a"], "parent": [""], "label": ["\0"]}),
            InvalidInput,
            "label",
        ),
        (
            lambda: services.set_overrides("actions", pair("run", "fly", 1)),
            InvalidInput,
            "unknown term 'fly'",
        ),
        (lambda: services.set_overrides("actions", pair("run", "swim", 2)), InvalidInput, "between 0 and 1"),
        (lambda: services.set_overrides("x", pair("run", "swim", 1)), NotFound, "no ontology 'x'"),
        (lambda: queries.similarity("actions", "run", "fly"), InvalidInput, "unknown term 'fly'"),
        (lambda: services.delete_ontology("goals"), Conflict, "used by the domain 'coach'"),
        (lambda: services.save_domain("coach", method="best"), InvalidInput, "method"),
        (lambda: services.save_domain("coach", expiry_days=math.nan), InvalidInput, "expiry_days"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(world, call, error, message):
    before = list(Ontology.objects.values_list("name", "version"))
    with pytest.raises(error, match=message):
        call()
    assert list(Ontology.objects.values_list("name", "version")) == before


def test_an_ontology_comes_from_a_host_model():
    root, left, right, leaf = (User.objects.create(username=name, first_name=name.title()) for name in "rlxf")
    above = {left: root, right: root, leaf: [left, right]}
    services.ontology_from_model("tree", User, key="username", label="first_name", parent=above.get)
    assert list(queries.ontology_rows("tree")) == [
        ("f", "l", "F"),
        ("f", "x", "F"),
        ("l", "r", "L"),
        ("r", "", "R"),
        ("x", "r", "X"),
    ]
    table = services.category_table(User.objects.exclude(pk=root.pk), parent=above.get)
    assert {term for term, parent in zip(table["term"], table["parent"], strict=True) if not parent} == {
        str(left.pk),
        str(right.pk),
    }


def test_a_host_model_links_to_its_parents_by_a_field():
    first, _ = Group.objects.create(name="first"), Group.objects.create(name="second")
    member = User.objects.create()
    member.groups.set([first])
    with pytest.raises(InvalidInput, match=r"auth\.Group: .*'parent'"):
        services.category_table(Group)
    # Through its member, the first group is its own parent.
    table = services.category_table(Group, key="name", parent="user__groups")
    assert sorted(zip(table["term"], table["parent"], strict=True)) == [("first", "first"), ("second", "")]

from tribe_trust.models import Source

GROUPS = "topics/found/groups/"


def test_a_groups_history_and_the_decisions_on_it(find, caller):
    (group,) = find(("burst", range(4), [2]))
    moderator, reader = caller("moderate_source", "view_group", "view_opinion"), caller("view_group")
    body = {"decision": "ban", "spare": ["s0"], "reason": "Bought"}
    for changed in (True, False):
        assert moderator.post(f"{GROUPS}{group.pk}/decisions/", body).json() == {"changed": changed}
    find()
    assert (reader.walk(GROUPS), len(reader.walk(GROUPS, status="ended"))) == ([], 1)
    full, bare = (each.read(f"{GROUPS}{group.pk}/") for each in (moderator, reader))
    assert [(each["what"], each["size"], each["reason"]) for each in full["history"]] == [
        ("ended", 4, None),
        ("ban", 3, "Bought"),
        ("found", 4, None),
    ]
    assert (full["title"], full["propositions"]) == ("Burst of 4 accounts", ["p2"])
    assert (full["evidence"], full["reasons"]) == ({"opinions": 9}, ["Their opinions there: 9"])
    assert (bare["propositions"], bare["evidence"], bare["history"][1]["by"]) == (None, {}, None)


def test_a_swing_names_its_proposition_and_nobody(find, caller):
    (swing,) = find(("swing", [], [1]))
    reader = caller("view_group")
    shown = reader.read(f"{GROUPS}{swing.pk}/")
    assert (shown["accuses"], shown["size"], shown["propositions"]) == (False, 0, ["p1"])
    assert reader.get(GROUPS, {"kind": "swung"}).status_code == 400


def test_marks(spam, caller):
    moderator = caller("moderate_source")
    for action, source in (("mark_fake", "voter0"), ("mark_genuine", "voter1"), ("ban", "voter2")):
        assert moderator.post("standing/", {"action": action, "sources": [source]}).json()["changed"]
    assert len(moderator.walk("standing/")) == 3
    assert moderator.walk("standing/", standing="fake") == [
        {"source": "voter0", "banned": True, "vouched": False, "marked": "fake"}
    ]
    moderator.post("standing/", {"action": "unmark", "sources": ["voter0", "voter1"]})
    assert not Source.objects.exclude(marked="").exists()

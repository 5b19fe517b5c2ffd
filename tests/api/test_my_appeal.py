from tribe_trust import services
from tribe_trust.models import Appeal


def test_a_banned_member_sees_why_appeals_and_reads_the_reply(spam, member, caller, stranger):
    weights, appeal = "topics/spam/my-weights/", "topics/spam/my-appeal/"
    member.put("topics/spam/my-opinions/busy/", {"answer": "no"})
    services.ban(member.user)
    (told,) = member.walk(weights)
    assert told.keys() == {"proposition", "counts_in_full", "reason", "about", "appealable"}
    assert (told["proposition"], told["counts_in_full"], told["reason"]) == ("busy", False, "banned")
    assert member.get(appeal).status_code == 404
    assert member.put(appeal, {"message": "Why?"}).json()["status"] == "open"
    services.decline_appeal(Appeal.objects.get(), reason="Spam")
    assert member.read(appeal)["reply"] == "Spam"
    assert member.put(appeal, {"message": "Again"}).status_code == 409

    other = caller()
    assert (other.walk(weights), other.get(appeal).status_code) == ([], 404)
    assert {stranger.get(each).status_code for each in (weights, appeal)} == {403}


def test_what_only_the_banned_voted_on_has_no_figures(spam, boss):
    services.ban("voter0")
    result = boss.read("topics/spam/results/quiet/")
    assert [result[name] for name in ("opinions", "answer", "probability", "score")] == [0, None, None, None]


def test_hit_counts_need_the_permission_to_view_opinions(spam, caller):
    for permissions, hits in ((["view_sourcescore"], None), (["view_sourcescore", "view_opinion"], 0)):
        assert caller(*permissions).read("topics/spam/sources/")["results"][0]["hits"] == hits

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import escape

from consuasor_advice import services as advice
from consuasor_advice.admin.files import FORMAT
from consuasor_advice.exchange.ontologies import FORMATS
from tribe_trust import services
from tribe_trust.models import AuditEntry, Opinion, Topic


@pytest.fixture
def upload(spam, url):
    def send(client, text, button="import", **fields):
        form = {"kind": "opinions", "target": spam.pk, "file": SimpleUploadedFile("votes.csv", text.encode())}
        return client.post(url("topic_files"), {**form, button: "", **fields})

    return send


def test_a_check_keeps_nothing_and_an_import_keeps_all(upload, admin_client):
    text = "who,proposition,answer\ndan,post0,yes\n"
    assert "1 new" in upload(admin_client, text, "check", columns="source=who").text
    assert Opinion.objects.count() == 24
    upload(admin_client, text, columns="source=who")
    assert Opinion.objects.count() == 25


def test_bad_lines_are_listed_and_nothing_is_kept(upload, admin_client):
    response = upload(admin_client, "source,proposition,answer\ndan,post0,yes\ndan,post1,maybe\n")
    assert [problem[:2] for problem in response.context["problems"]] == [(3, "answer")]
    assert Opinion.objects.count() == 24


def test_faults_of_the_whole_file_are_named(upload, admin_client, monkeypatch):
    assert "proposition" in str(upload(admin_client, "source,answer\ndan,yes\n").context["form"].errors)
    assert "target" in upload(admin_client, "x", target="").context["form"].errors
    monkeypatch.setattr("tribe_trust.common.limits.UPLOAD_BYTES", 3)
    assert "Uploads stop at" in upload(admin_client, "four").text


def test_each_kind_of_upload_needs_its_permission(upload, staff):
    settler = staff("view", "settle_proposition")
    for kind in ("opinions", "backup"):
        assert (
            "kind"
            in upload(settler, "source,proposition,answer\ndan,post0,yes\n", kind=kind).context["form"].errors
        )
    upload(settler, "proposition,answer\npost0,no\n", kind="verdicts")
    assert AuditEntry.objects.get().actor == f"user:{settler.user.pk}"


def test_downloads_need_their_permissions(spam, staff, url):
    client = staff("view_topic", "view_proposition")
    results = client.get(url("topic_files"), {"download": "propositions", "of": spam.pk})
    assert results["Content-Disposition"] == 'attachment; filename="spam-propositions.csv"'
    assert results.getvalue().decode().startswith("\ufeffproposition,answer,")
    for kind in ("sources", "opinions", "backup"):
        assert (
            client.get(url("topic_files"), {"download": kind, "of": spam.pk, "format": "jsonl"}).status_code
            == 403
        )


def test_a_backup_restores_a_deleted_topic(spam, upload, admin_client, url):
    backup = admin_client.get(
        url("topic_files"), {"download": "backup", "of": spam.pk, "format": "jsonl"}
    ).getvalue()
    services.delete_topic(spam)
    upload(admin_client, backup.decode(), kind="backup", target="")
    assert (Topic.objects.get().name, Opinion.objects.count()) == ("spam", 24)


def test_messages_name_the_fields_that_settle_them(upload, admin_client):
    text = "item,time,dan\npost0,06/07/2024,yes\npost1,,NA\n"
    fields = {}
    for fix, field in [
        ("“Layout: One column for each source”", {"opinions_wide": "source"}),
        ("“Means empty: NA” or “Is a real value: NA”", {"missing": "NA"}),
        ("“Dates: Day first” or “Dates: Month first”", {"dates": "dmy"}),
    ]:
        [message] = upload(admin_client, text, **fields).context["form"].non_field_errors()
        assert fix in message
        assert "--" not in message
        fields |= field
    upload(admin_client, text, **fields)
    assert Opinion.objects.filter(source__key="dan").count() == 1


def test_a_checked_file_is_imported_without_choosing_it_again(upload, admin_client, spam, url):
    kept = upload(admin_client, "Zoë,post0,yes\n", "check").context["form"].kept
    form = {"kind": "opinions", "target": spam.pk, "header": "source, proposition, answer", "import": ""}
    assert "file" in admin_client.post(url("topic_files"), {**form, "kept": kept[1:]}).context["form"].errors
    upload(admin_client, "other,post0,yes\n", kept=kept, header=form["header"])
    assert not Opinion.objects.filter(source__key="Zoë").exists()
    admin_client.post(url("topic_files"), {**form, "kept": kept})
    assert Opinion.objects.filter(source__key="Zoë").exists()


@pytest.mark.parametrize("kind", ["opinions", "verdicts", "experiences", "ontology", "similarity"])
def test_each_sample_file_imports(admin_client, spam, url, kind):
    if kind in ("opinions", "verdicts"):
        page, target = url("topic_files"), spam
    elif kind == "experiences":
        page, target = url("domain_files", app="consuasor_advice"), advice.ensure_domain("d")
    else:
        page, target = url("ontology_files", app="consuasor_advice"), advice.ensure_ontology("o")
    file = SimpleUploadedFile("sample.csv", admin_client.get(page, {"sample": kind}).content)
    checked = admin_client.post(page, {"kind": kind, "target": target.pk, "file": file})
    assert "0 changed, 0 known" in checked.context["summary"]


def test_the_page_offers_every_format_of_ontology():
    assert [name for name, _ in FORMAT.choices if name] == list(FORMATS)


def test_evidence_needs_its_permission_and_no_topic(upload, staff):
    files = {"traits": "source,age\neve,3\n", "identifiers": "source,identifier\neve,device:1\n"}
    for kind, text in files.items():
        assert "kind" in upload(staff("view", "write_for_others"), text, kind=kind).context["form"].errors
        upload(staff("view", "record_evidence"), text, kind=kind, target="")
    held = services.export_person("eve")
    assert (held["traits"], held["identifiers"][0]["type"]) == ({"age": 3}, "device")


def test_a_file_that_is_no_backup_is_told_so_in_the_pages_words(upload, admin_client):
    [message] = upload(admin_client, "source,answer\n", kind="backup").context["form"].non_field_errors()
    assert message.count("“Into”") == 1


def test_without_scripts_the_selects_come_back_as_they_were_chosen(upload, admin_client):
    text = "who,proposition,answer\n<b>dan</b>,post0,<i>pro</i>\n,post1,no\n"
    chosen = {"columns": "source=who", "values": "answer:<i>pro</i>=yes", "empty": "source=skip"}
    page = upload(admin_client, text, "check", **chosen).text
    assert "Skipped 1 row with no source" in page
    for value in chosen.values():
        assert f'<option value="{escape(value)}" selected>' in page
    assert "<b>dan" not in page
    assert "<i>pro" not in page

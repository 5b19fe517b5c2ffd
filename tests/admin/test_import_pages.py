import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from consuasor_advice import services as advice
from consuasor_advice.models import Experience
from tribe_trust import services
from tribe_trust.models import Opinion


class Site:
    """One app's upload page, with a file of three rows and a version that lacks the last."""

    def __init__(self, url, app):
        self.url = lambda view, *args: url(view, *args, app=app)
        if app == "tribe_trust":
            self.kind, self.permission, self.rows = "opinions", "write_for_others", Opinion.objects
            self.target, self.page = services.create_topic("t"), self.url("topic_files")
            self.lines = ["source,proposition,answer", *(f"{who},p,yes" for who in "abc")]
        else:
            self.kind, self.permission, self.rows = "experiences", "advise_for_others", Experience.objects
            self.target, self.page = advice.ensure_domain("d"), self.url("domain_files")
            self.lines = ["adviser,advisee,goal,plan", *(f"dr,{who},well,rest" for who in "abc")]

    def upload(self, client, rows, earlier="", **more):
        file = SimpleUploadedFile("march.csv", "\n".join(self.lines[: rows + 1]).encode())
        form = {"kind": self.kind, "target": self.target.pk, "file": file, f"{self.kind}_earlier": earlier}
        return client.post(self.page, form | {"import": "", **more})

    @property
    def latest(self):
        return self.target.imports.latest("pk")


@pytest.fixture(params=["tribe_trust", "consuasor_advice"])
def site(db, url, request):
    return Site(url, request.param)


def test_whoever_may_upload_sees_the_import_and_undoes_it_after_seeing_what_goes(site, staff):
    client = staff(site.permission)
    site.upload(client, 3)
    listed = client.get(site.url("import_changelist")).text
    assert "march.csv" in listed
    assert client.user.username in listed
    undo = client.get(site.url("import_change", site.latest.pk)).context["undo_url"]
    assert (client.get(undo).context["undone"].removed, site.rows.count()) == (3, 3)
    assert "3 removed" in client.post(undo, follow=True).text
    assert (site.rows.count(), site.latest.undone_by) == (0, f"user:{client.user.pk}")
    assert "undone already" in client.post(undo, follow=True).text


def test_an_undo_needs_the_permission_of_that_kind_of_upload(site, staff, admin_client):
    site.upload(admin_client, 3)
    page, undo = (site.url(view, site.latest.pk) for view in ("import_change", "import_undo"))
    viewer = staff("view", "settle_proposition")
    assert "undo_url" not in viewer.get(page).context
    assert (viewer.get(undo).status_code, viewer.post(undo).status_code) == (403, 403)
    other = staff("settle_proposition")
    assert "march.csv" not in other.get(site.url("import_changelist")).text
    assert other.post(undo).status_code in (403, 404)
    assert site.rows.count() == 3


def test_a_lookalike_is_asked_about_and_a_replacement_is_shown_before_it_is_made(site, admin_client):
    site.upload(admin_client, 3)
    first = site.latest.pk
    [question] = site.upload(admin_client, 2).context["form"].non_field_errors()
    assert f"“Replace import {first}”" in question
    assert "--" not in question
    chosen = admin_client.get(admin_client.get(site.url("import_change", first)).context["replace_url"])
    assert f'<option value="{first}" selected>Replace import {first} (march.csv' in chosen.text
    shown = site.upload(admin_client, 2, first)
    assert "1 would be removed" in shown.text
    site.upload(admin_client, 1, first, checked=shown.context["form"].replacement)
    assert site.rows.count() == 3
    site.upload(admin_client, 2, first, checked=shown.context["form"].replacement)
    assert site.rows.count() == 2
    assert f"Replaced by import {site.latest.pk}" in admin_client.get(site.url("import_change", first)).text


def test_a_lookalike_can_be_added(site, admin_client):
    site.upload(admin_client, 3)
    assert site.upload(admin_client, 2, "add").status_code == 302
    assert site.target.imports.filter(undone=None).count() == 2

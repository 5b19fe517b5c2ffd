"""Recorded imports of opinions and of experiences: checking, importing, replacing and undoing them."""

import io
from functools import cached_property, partial
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from benchmarks.interfaces.cases import Cases, Work, new
from benchmarks.interfaces.site import Site
from consuasor_advice import models as advice_models
from consuasor_advice import services as advice
from tribe_trust import models, services
from tribe_trust.common import jobs


class Files:
    """A file, and a corrected copy of it. A target is the topic or the domain that it goes into."""

    holds: str
    app: str
    command_name: str
    target_name: str
    log: type

    def __init__(self, site: Site) -> None:
        self.site = site

    def table(self) -> dict[str, list]:
        raise NotImplementedError

    def new_target(self):
        raise NotImplementedError

    @cached_property
    def file(self) -> Path:
        return self.site.inputs.saved(self.holds, self.table())

    @cached_property
    def corrected_file(self) -> Path:
        """It lacks one row in a hundred, and another one in a hundred has a new first cell."""
        table = {name: cells[len(cells) // 100 :] for name, cells in self.table().items()}
        first = next(iter(table.values()))
        first[::100] = [new() for _ in first[::100]]
        return self.site.inputs.saved(f"corrected-{self.holds}", table)

    def command(self, *arguments: object) -> Work:
        return partial(call_command, self.command_name, *map(str, arguments), stdout=io.StringIO())

    def importing(self, file: Path, target, *options: object) -> Work:
        return self.command(file, f"--{self.target_name}", target, *options)

    def in_force(self):
        """The record of an import that still counts. One that an earlier case made will do."""
        records = self.log.objects.filter(what=self.holds, undone__isnull=True)
        if not records.exists():
            with jobs.postponed():
                self.importing(self.file, self.new_target())()
        return records.latest("pk")

    def by_command(self) -> Cases:
        def again(*options: object) -> Work:
            record = self.in_force()
            same = self.file if record.file_name == self.file.name else self.corrected_file
            return self.importing(same, record.into, *options)

        def replace() -> Work:
            record = self.in_force()
            other = self.corrected_file if record.file_name == self.file.name else self.file
            return self.importing(other, record.into, "--replace-import", record.pk)

        name = self.command_name
        return {
            f"{name}, check": lambda: self.importing(self.file, self.new_target(), "--dry-run"),
            name: lambda: self.importing(self.file, self.new_target()),
            f"{name}, the same file again": again,
            f"{name}, replace": replace,
            f"{name}, list": lambda: self.command("--list"),
            f"{name}, undo": lambda: self.command("--undo", self.in_force().pk),
        }

    def in_admin(self) -> Cases:
        def request(path: str, form: dict | None = None, status: int = 200) -> Work:
            client, address = self.site.client, f"/admin/{self.app}/{path}"

            def send() -> None:
                response = client.get(address) if form is None else client.post(address, form)
                assert response.status_code == status, address
                assert b"errorlist" not in response.content, address

            return send

        def upload(button: str, status: int) -> Work:
            file = SimpleUploadedFile(self.file.name, self.file.read_bytes())
            form = {"kind": self.holds, "target": self.new_target().pk, "file": file, button: ""}
            return request(f"{self.target_name}/files/", form, status)

        def undo_path() -> str:
            return f"import/{self.in_force().pk}/undo/"

        return {
            f"check an import of {self.holds}": partial(upload, "preview", 200),
            f"import {self.holds}": partial(upload, "import", 302),
            f"list the imports of {self.holds}": lambda: request("import/"),
            f"preview undoing an import of {self.holds}": lambda: request(undo_path()),
            f"undo an import of {self.holds}": lambda: request(undo_path(), {}, 302),
        }


class Opinions(Files):
    holds, app, command_name, target_name = "opinions", "tribe_trust", "trust_import", "topic"
    log = models.Import

    def table(self) -> dict[str, list]:
        return self.site.inputs.facts["vote"]["opinions"]

    def new_target(self):
        return services.create_topic(new(), kind="vote")


class Experiences(Files):
    holds, app, command_name, target_name = "experiences", "consuasor_advice", "advice_import", "domain"
    log = advice_models.Import

    def table(self) -> dict[str, list]:
        return self.site.inputs.experiences

    def new_target(self):
        return advice.save_domain(new())

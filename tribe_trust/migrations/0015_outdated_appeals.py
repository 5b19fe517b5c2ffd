"""Release 2.0.0 left an appeal's status as it was when its member's standing changed."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, Q


def follow_standing(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("tribe_trust", name).objects.using(schema_editor.connection.alias)

    cleared = Exists(rows("Clearance").filter(source=OuterRef("source"), topic=OuterRef("topic")))
    since = rows("AuditEntry").filter(source=OuterRef("source"), created__gte=OuterRef("created"))
    freed = Exists(since.filter(action__in=["unban", "vouch"], undone=False))
    rows("Appeal").filter(~cleared, status="cleared").update(status="ended")
    rows("Appeal").filter(Q(cleared) | Q(freed, source__banned=False), status="open").update(status="moot")


class Migration(migrations.Migration):
    dependencies = [("tribe_trust", "0014_recorded_imports")]

    operations = [migrations.RunPython(follow_standing, migrations.RunPython.noop)]

"""Stores the reason and the note that the host's rows give with each report."""

from typing import Any

from django.utils import translation

from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.common import limits
from tribe_trust.common.keys import UNSTORABLE
from tribe_trust.services.report_details import Detail


def detail_of(field_map: FieldMap, reason: Any = None, note: Any = None) -> Detail:
    """A choice's label is stored untranslated, so that each reader gets it in their own language."""
    with translation.override(None):
        label = _text(field_map.reason_labels.get(reason, reason), limits.KEY_LENGTH)
    return Detail(label, _text(note, limits.REASON_LENGTH), (field_map.binding.severity or {}).get(reason, 1))


def _text(cell: Any, length: int) -> str:
    return "" if cell is None else UNSTORABLE.sub("", str(cell)).strip()[:length]

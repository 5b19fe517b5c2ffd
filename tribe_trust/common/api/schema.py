"""The OpenAPI document, from each view's `operation`. It is imported only when someone asks for it.

drf-spectacular maps the fields and the host's authentication. Its generator is left out, because that
would run the host's own hooks and rename our paths.
"""

import inspect
import re
from collections.abc import Sequence
from typing import Any

from django.urls import URLPattern
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentRegistry, append_meta, normalize_result_object
from drf_spectacular.settings import spectacular_settings

from tribe_trust.common import limits
from tribe_trust.common.api.base import ApiView, operation
from tribe_trust.common.api.errors import ErrorOut
from tribe_trust.common.api.fields import Answer, In, Key

Json = dict[str, Any]

ARGUMENT = re.compile(r"<(\w+):(\w+)>")
KEY = {"type": "string", "minLength": 1, "maxLength": limits.KEY_LENGTH}
REFUSALS = {
    400: "The input is wrong; `faults` names each field.",
    401: "The caller is not signed in.",
    403: "The caller is not signed in, or may not do this.",
    404: "It does not exist, or is hidden from the caller.",
    409: "What is stored does not allow it.",
    413: "The body is too large.",
    415: "The body is not `application/json`.",
    429: "Too many requests; wait for `Retry-After` seconds.",
}


class Mapper(AutoSchema):
    def __init__(self) -> None:
        super().__init__()
        self.registry, self.view, self.method = ComponentRegistry(), ApiView(request=None), "GET"

    def reference(self, shape: Any, direction: Any) -> Json:
        return dict(self.resolve_serializer(shape, direction).ref or {"type": "object"})

    def parameters(self, shape: type[In]) -> list[Json]:
        mapped = self._map_serializer(shape(context={"query": True}), "request")  # type: ignore[no-untyped-call]
        return [
            {
                "name": name,
                "in": "query",
                "required": name in mapped.get("required", ()),
                "description": schema.pop("description", ""),
                "schema": schema,
            }
            for name, schema in mapped["properties"].items()
        ]

    def get_serializer_name(self, serializer: Any, direction: Any) -> str:
        return type(serializer).__name__.removesuffix("Out")

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Json:
        mapped: Json = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        mapped["description"] = inspect.cleandoc(type(serializer).__doc__ or "")
        if isinstance(serializer, In):
            mapped["additionalProperties"] = False
            # Not inherited, as a subclass has other fields.
            if example := vars(type(serializer)).get("example"):
                mapped["example"] = example
        return mapped

    def _map_serializer_field(self, field: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        if isinstance(field, Answer):
            other = "number"
        elif isinstance(field, Key) and direction == "request" and not field.context.get("query"):
            other = "integer"
        else:
            mapped = super()._map_serializer_field(field, direction, bypass_extensions)  # type: ignore[no-untyped-call]
            if mapped.pop("x-spec-enum-id", None):
                mapped["description"] = field.help_text or ""
            return mapped
        meta = self._get_serializer_field_meta(field, direction)  # type: ignore[no-untyped-call]
        text = append_meta({"type": "string"}, {"nullable": True} if meta.pop("nullable", False) else {})
        return {"oneOf": [text, {"type": other}], **meta}


def document(title: str, description: str, patterns: Sequence[URLPattern], server: str) -> Json:
    mapper = Mapper()
    paths = {}
    for pattern in patterns:
        route, view = str(pattern.pattern), pattern.callback.cls  # type: ignore[attr-defined]
        handlers = {
            method: getattr(view, method) for method in view.http_method_names if hasattr(view, method)
        }
        paths["/" + ARGUMENT.sub(r"{\2}", route)] = {
            method: _operation(mapper, route, method, handler) for method, handler in handlers.items()
        }
    whole = {
        # The fields are mapped in the version that the host has chosen, if it has.
        "openapi": spectacular_settings.OAS_VERSION,
        "info": {"title": title, "description": description, "version": "1"},
        "servers": [{"url": server}],
        "paths": paths,
        "components": mapper.registry.build({}),
    }
    return dict(normalize_result_object(whole))  # type: ignore[no-untyped-call]


def _operation(mapper: Mapper, route: str, method: str, handler: Any) -> Json:
    declared: operation = handler.operation
    summary, _, more = (inspect.getdoc(handler) or "").partition("\n\n")
    arguments = [
        {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "integer"} if kind == "int" else KEY,
        }
        for kind, name in ARGUMENT.findall(route)
    ]
    refusals = [400, 401, 403, 404]
    if method != "get" or declared.rate:
        refusals += [409, *((413, 415) if declared.body else ()), 429]
    error = _json(mapper.reference(ErrorOut, "response"))
    described = {
        "operationId": declared.name,
        "tags": [declared.tag],
        "summary": summary,
        "description": f"{more}\n\nIt needs the permission `{declared.needs}`.".strip()
        if declared.needs
        else more,
        "parameters": arguments + (mapper.parameters(declared.query) if declared.query else []),
        "security": [*filter(None, mapper.get_auth()), *([{}] if declared.public else [])],
        "responses": _replies(mapper, declared)
        | {str(status): {"description": REFUSALS[status], **error} for status in refusals},
    }
    if declared.body:
        required = any(field.required for field in declared.body().fields.values())
        described["requestBody"] = {"required": required, **_json(mapper.reference(declared.body, "request"))}
    return described


def _replies(mapper: Mapper, declared: operation) -> Json:
    if declared.reply is None:
        return {"204": {"description": "Done."}}
    reply = mapper.reference(declared.reply, "response")
    if declared.paged:
        link = {"nullable": True, "description": "The next page's address, or null on the last page."}
        rows = {"results": {"type": "array", "items": reply}, "next": append_meta({"type": "string"}, link)}
        reply = {"type": "object", "properties": rows, "required": list(rows)}
    return {"200": {"description": "Done.", **_json(reply)}}


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}

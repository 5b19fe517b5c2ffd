"""The OpenAPI document, from each view's `operation`. It is imported only when someone asks for it.

drf-spectacular describes each operation. Its generator is left out, because that would run
the host's own hooks and rename our paths.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, cast

from django.urls import URLPattern
from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import (
    ComponentRegistry,
    ResolvedComponent,
    get_class,
    normalize_result_object,
)
from drf_spectacular.settings import spectacular_settings
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from tribe_trust.common import limits
from tribe_trust.common.api.errors import ErrorOut
from tribe_trust.common.api.fields import In, Key, Mixed
from tribe_trust.common.api.operations import operation

Json = dict[str, Any]

ARGUMENT = re.compile(r"<(\w+):(\w+)>")
KEY = {"type": "string", "minLength": 1, "maxLength": limits.KEY_LENGTH}
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
REFUSALS = {
    400: "The input is wrong; `faults` names each field.",
    401: "The caller is not signed in.",
    403: "The caller is not signed in, or may not do this.",
    404: "It does not exist, or is hidden from the caller.",
    409: "What is stored does not allow it.",
    411: "This server cannot read a chunked body.",
    413: "The body is too large.",
    415: "The body is not `application/json`.",
    429: "Too many requests; wait for `Retry-After` seconds.",
}


class MixedSchema(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class: Any = Mixed
    match_subclasses = True

    def map_serializer_field(self, auto_schema: AutoSchema, direction: str) -> Json:
        return {"oneOf": [{"type": JSON_TYPES[each]} for each in self.target.named_types]}


class KeySchema(MixedSchema):  # type: ignore[no-untyped-call]
    target_class = Key

    def map_serializer_field(self, auto_schema: AutoSchema, direction: str) -> Json:
        in_body = direction == "request" and not self.target.context.get("query")
        return super().map_serializer_field(auto_schema, direction) if in_body else {"type": "string"}


class OperationSchema(AutoSchema):
    """Reads an `operation` where drf-spectacular would read `extend_schema`."""

    def __init__(self, handler: Any, examples: Mapping[str, object]) -> None:
        super().__init__()
        self.declared: operation = handler.operation
        self.summary, _, self.more = (inspect.getdoc(handler) or "").partition("\n\n")
        self.examples = {**examples, **cast(Json, examples.get(self.declared.name, {}))}

    def get_operation_id(self) -> str:
        return self.declared.name

    def get_tags(self) -> list[str]:
        return [self.declared.tag]

    def get_summary(self) -> str:
        return self.summary

    def get_description(self) -> str:  # type: ignore[override]
        needs = self.declared.needs
        return f"{self.more}\n\nIt needs the permission `{needs}`.".strip() if needs else self.more

    def get_auth(self) -> list[Json]:
        return [*filter(None, super().get_auth()), *([{}] if self.declared.public else [])]

    def get_override_parameters(self) -> list[Any]:
        in_path = [
            OpenApiParameter(name, int if kind == "int" else KEY, OpenApiParameter.PATH)
            for kind, name in ARGUMENT.findall(self.path_regex)
        ]
        return [*in_path, self.declared.query(context={"query": True})] if self.declared.query else in_path

    def get_request_serializer(self) -> Any:
        return self.declared.body

    def get_response_serializers(self) -> Any:
        declared, refusals = self.declared, [400, 401, 403, 404]
        if self.method != "GET" or declared.rate:
            refusals += [409, *((411, 413, 415) if declared.body else ()), 429]
        reply = declared.reply and declared.reply(many=declared.paged)
        return {200 if declared.reply else 204: OpenApiResponse(reply, "Done.")} | {
            status: OpenApiResponse(ErrorOut, REFUSALS[status]) for status in refusals
        }

    def get_serializer_name(self, serializer: Any, direction: str) -> str:
        return type(serializer).__name__.removesuffix("Out")

    def resolve_serializer(self, serializer: Any, *args: Any, **kwargs: Any) -> ResolvedComponent:
        component = super().resolve_serializer(serializer, *args, **kwargs)
        shape = get_class(serializer)
        # Neither is inherited, as a subclass has other fields.
        component.schema["description"] = inspect.cleandoc(shape.__doc__ or "")
        if example := vars(shape).get("example"):
            component.schema["example"] = _filled(example, self.examples)
        if issubclass(shape, In):
            component.schema["additionalProperties"] = False
        return component

    def get_operation(self, *args: Any, **kwargs: Any) -> Json:
        described = super().get_operation(*args, **kwargs) or {}
        for parameter in described.get("parameters", ()):
            if parameter.get("required") and parameter["name"] in self.examples:
                example = self.examples[parameter["name"]]
                parameter["example"] = [example] if parameter["schema"].get("type") == "array" else example
        return described


def document(info: Json, patterns: Sequence[URLPattern], server: str, examples: Mapping[str, object]) -> Json:
    """`examples` are values that work for the reader, by the name of a field or parameter.

    Under the name of an operation, they may have further values for that operation alone.
    """
    registry, paths = ComponentRegistry(), defaultdict[str, Json](dict)
    for pattern in patterns:
        route = str(pattern.pattern)
        path = "/" + ARGUMENT.sub(r"{\2}", route)
        view = pattern.callback.cls(request=None)  # type: ignore[attr-defined]
        for method in view.allowed_methods:
            schema = OperationSchema(getattr(view, method.lower()), examples)
            schema.view = view
            paths[path][method.lower()] = schema.get_operation(path, route, "", method, registry)
    whole = {
        # The fields are mapped in the version that the host has chosen, if it has.
        "openapi": spectacular_settings.OAS_VERSION,
        "info": info | {"version": "1"},
        "servers": [{"url": server}],
        "paths": paths,
        "components": registry.build({}),
    }
    return dict(normalize_result_object(whole))  # type: ignore[no-untyped-call]


def _filled(example: object, values: Mapping[str, object]) -> object:
    if isinstance(example, dict):
        return {name: values.get(name, _filled(each, values)) for name, each in example.items()}
    return [_filled(each, values) for each in example] if isinstance(example, list) else example

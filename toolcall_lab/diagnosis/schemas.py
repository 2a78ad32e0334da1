"""Mistakes in a tool's parameters, which are a JSON Schema."""

from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnosis.problem import Problem, problem
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, as_list, clip, plain, quoted

MAX_DEPTH = 50

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_FROM_PYTHON = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_BRANCHES = ("anyOf", "oneOf", "allOf")
_OBJECT = '{{"type": "object", "properties": {{"location": {{"type": "string"}}}}, "required": ["location"]}}'


class _TooDeep(Exception):
    pass


def check_schema(where: str, parameters: Any, strict: bool) -> list[Problem]:
    fields = as_dict(parameters)
    bare_properties = bool(fields) and not fields.keys() & {
        "type",
        "$ref",
        *_NAMED_SCHEMAS,
        *_BRANCHES,
        "additionalProperties",
        "required",
    }
    wrong_type = fields.get("type") in _TYPES and fields["type"] != "object"
    if not isinstance(parameters, dict) or bare_properties or wrong_type:
        text = _("parameters must be a schema of type object, with the arguments under properties.")
        return [problem(where, text, _OBJECT)]
    problems: list[Problem] = []
    try:
        for path, schema, is_branch in _walk("", parameters, 0, False):
            problems += _check_one(where + path, schema, is_branch)
            if strict and isinstance(schema, dict):
                problems += _check_strict(where, path, schema)
    except _TooDeep:
        text = _("This schema is nested more than {depth} levels deep. Name the inner parts, and refer to them.")
        return [problem(where, text, '{{"$ref": "#/$defs/part"}}', depth=MAX_DEPTH)]
    return problems


def _walk(path: str, schema: Any, depth: int, is_branch: bool) -> Iterator[tuple[str, Any, bool]]:
    if depth > MAX_DEPTH:
        raise _TooDeep
    schema = plain(schema)
    yield path, schema, is_branch
    fields = as_dict(schema)
    for keyword in _NAMED_SCHEMAS:
        for name, inner in as_dict(fields.get(keyword)).items():
            yield from _walk(f"{path}.{keyword}.{clip(str(name))}", inner, depth + 1, False)
    for keyword in _BRANCHES:
        for index, inner in enumerate(as_list(fields.get(keyword))):
            yield from _walk(f"{path}.{keyword}[{index}]", inner, depth + 1, True)
    for keyword in ("items", "additionalProperties"):
        if as_dict(fields.get(keyword)):
            yield from _walk(f"{path}.{keyword}", fields[keyword], depth + 1, False)


def _check_one(where: str, schema: Any, is_branch: bool) -> Iterator[Problem]:
    if not isinstance(schema, dict):
        if where.endswith(".properties.required") and isinstance(schema, list):
            yield problem(where, _("required belongs beside properties, not inside it."), _OBJECT)
        elif not isinstance(schema, bool):
            text = _("Each property is described by a dict of its own, and this is {value}.")
            yield problem(where, text, '{{"type": "string", "description": "..."}}', value=quoted(schema))
        return
    for kind in as_list(schema["type"]) or [schema["type"]] if "type" in schema else []:
        if kind not in _TYPES:
            name = (kind if isinstance(kind, str) else getattr(kind, "__name__", "")).lower()
            better = name if name in _TYPES else _FROM_PYTHON.get(name, "string")
            text = _("JSON Schema has no type {kind}. Its types are {types}.")
            yield problem(
                f"{where}.type",
                text,
                '"type": "{better}"',
                kind=quoted(kind),
                types=", ".join(_TYPES),
                better=better,
            )
    properties, required = plain(schema.get("properties")), plain(schema.get("required"))
    if not isinstance(properties, dict | None):
        yield problem(
            f"{where}.properties", _("properties is a dict from each argument's name to its schema."), _OBJECT
        )
    elif not isinstance(required, list | None):
        text = _("required is a list of names, and stands beside properties.")
        yield problem(f"{where}.required", text, '"required": [{names}]', names=_some(as_dict(properties)) or '"..."')
    elif properties is not None and not is_branch and not schema.keys() & {"$ref", "patternProperties", *_BRANCHES}:
        unknown = [name for name in required or [] if not isinstance(name, str) or name not in properties]
        if unknown and not as_dict(schema.get("additionalProperties")):
            text = _("required names {unknown}, and properties has nothing of that name.")
            yield problem(
                f"{where}.required",
                text,
                '"required": [{names}]',
                unknown=_some(unknown),
                names=_some(properties),
            )


def _check_strict(where: str, path: str, schema: Json) -> Iterator[Problem]:
    if schema.get("type") != "object" and "properties" not in schema:
        return
    at = "parameters" + path
    if schema.get("additionalProperties") is not False:
        text = _("In a strict schema every object must forbid other properties. Add this to {at}.")
        yield problem(where, text, '"additionalProperties": False', at=at)
    properties = as_dict(schema.get("properties"))
    required = {name for name in as_list(schema.get("required")) if isinstance(name, str)}
    optional = [name for name in properties if name not in required]
    if optional and required <= properties.keys():
        text = _("In a strict schema every property is required, and {at} leaves out {optional}. Allow null instead.")
        yield problem(where, text, '"required": [{names}]', at=at, optional=_some(optional), names=_some(properties))


def _some(names: Any) -> str:
    names = list(names)
    return ", ".join(map(quoted, names[:8])) + (", ..." if len(names) > 8 else "")

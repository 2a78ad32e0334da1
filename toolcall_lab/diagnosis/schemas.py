"""Mistakes in a tool's parameters, which are a JSON Schema. What is no JSON Schema at all blocks."""

import re
from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.keys import check_keys, homes_at, meant_by
from toolcall_lab.diagnosis.problem import Problem, advice, problem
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
    "none": "null",
    "nonetype": "null",
}
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_BRANCHES = ("anyOf", "oneOf", "allOf")
_STRUCTURE = ("type", "$ref", "required", "additionalProperties", *_NAMED_SCHEMAS, *_BRANCHES)
_KEYWORDS = (
    *_STRUCTURE,
    *"""$schema $id $comment title description default deprecated example examples nullable enum const not format
    pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf items prefixItems
    additionalItems minItems maxItems uniqueItems contains minContains maxContains patternProperties propertyNames
    minProperties maxProperties unevaluatedProperties dependentRequired dependencies""".split(),  # noqa: SIM905
)
_OBJECT = {"type": "object", "properties": {"...": {"type": "string"}}}


class _TooDeep(Exception):
    pass


def check_schema(function: str, parameters: Any, strict: bool) -> list[Problem]:
    where, fields = f"{function}.parameters", as_dict(parameters)
    text = _("parameters must be a schema of type object, with the arguments under properties.")
    if not isinstance(parameters, dict) or fields.get("type") in _TYPES and fields["type"] != "object":
        return [problem(where, text, fixes.reshape(where, _OBJECT))]
    if not fields.keys() & _STRUCTURE and any(key not in _KEYWORDS or as_dict(fields[key]) for key in fields):
        return [advice(where, text, fixes.reshape(where, {"type": "object", "properties": ...}))]
    problems = list(_check_root(where, fields))
    try:
        for path, schema, is_branch in _walk("", parameters, 0, False):
            if isinstance(schema, dict):
                homes = {} if path else homes_at(function, ["strict"])
                problems += _check_one(where + path, schema, is_branch, homes)
                problems += _check_strict(where, path, schema) if strict and parameters else []
            else:
                problems += _check_stranger(where + path, schema)
    except _TooDeep:
        text = _("This schema is nested more than {depth} levels deep. Name the inner parts, and refer to them.")
        shape = {"type": "object", "properties": {"...": {"$ref": "#/$defs/part"}}, "$defs": {"part": ...}}
        return [problem(where, text, fixes.reshape(where, shape), depth=MAX_DEPTH)]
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
    if fields.get("items") is not None and not as_list(fields["items"]):
        yield from _walk(f"{path}.items", fields["items"], depth + 1, False)
    if as_dict(fields.get("additionalProperties")):
        yield from _walk(f"{path}.additionalProperties", fields["additionalProperties"], depth + 1, False)


def _check_root(where: str, schema: Json) -> Iterator[Problem]:
    if keyword := next((word for word in (*_BRANCHES, "enum", "not") if word in schema), None):
        text = _("OpenAI refuses {keyword} at the top of parameters. It may stand inside a property.")
        shape = {"type": "object", "properties": {"...": {keyword: ...}}}
        yield advice(f"{where}.{keyword}", text, fixes.reshape(where, shape), keyword=keyword)
    elif "properties" in schema and not _has(schema, "type"):
        text = _("parameters must be a schema of type object, with the arguments under properties.")
        yield advice(f"{where}.type", text, fixes.set_to(f"{where}.type", "object"))
    elif schema == {"type": "object"}:
        text = _(
            "OpenAI refuses parameters with no properties. A tool that takes no arguments has an empty dict there."
        )
        yield advice(f"{where}.properties", text, fixes.set_to(f"{where}.properties", {}))


def _has(schema: Json, keyword: str) -> bool:
    """Whether the keyword is there, if only misspelt, which has advice of its own."""
    return keyword in schema or any(meant_by(str(key)[:64], _KEYWORDS) == keyword for key in schema)


def _check_stranger(where: str, value: Any) -> Iterator[Problem]:
    """What stands where a schema should. True and False are schemas."""
    parent, _dot, name = where.rpartition(".properties.")
    if name == "required" and isinstance(value, list) or name == "additionalProperties" and value is False:
        text = _("{name} belongs beside properties, not inside it.")
        yield problem(where, text, fixes.move_into(where, parent), blocks=value is not False, name=name)
    elif not isinstance(value, bool):
        text = _("Each value is described by a dict of its own, and this is {value}.")
        kind = _type_meant(value)
        fix = (
            fixes.set_to(where, {"type": kind})
            if kind
            else fixes.reshape(where, {"type": "string", "description": "..."})
        )
        yield problem(where, text, fix, value=quoted(value))


def _check_one(where: str, schema: Json, is_branch: bool, homes: dict[str, str]) -> Iterator[Problem]:
    kinds = _kinds(schema)
    if "object" in kinds:
        arguments = [key for key, value in schema.items() if as_dict(value).get("type") in _TYPES]
        homes |= homes_at(f"{where}.properties", [key for key in arguments if not str(key).startswith("x-")])
    yield from check_keys(where, schema, _KEYWORDS, homes)
    yield from _check_type(f"{where}.type", schema)
    if "array" in kinds and not _has(schema, "items"):
        text = _(
            "OpenAI refuses an array that does not say what its items are. If they are not strings, adapt the fix."
        )
        yield advice(f"{where}.items", text, fixes.set_to(f"{where}.items", {"type": "string"}))
    if not isinstance(plain(schema.get("enum")), list | None):
        yield problem(
            f"{where}.enum", _("enum is a list of the values allowed."), fixes.reshape(f"{where}.enum", [...])
        )
    if not isinstance(plain(schema.get("properties")), dict | None):
        text = _("properties is a dict from each argument's name to its schema.")
        yield problem(f"{where}.properties", text, fixes.reshape(f"{where}.properties", _OBJECT["properties"]))
    else:
        yield from _check_required(f"{where}.required", schema, is_branch)


def _kinds(schema: Json) -> list[Any]:
    return as_list(schema["type"]) or [schema["type"]] if "type" in schema else []


def _type_meant(kind: Any) -> str | None:
    name = str(kind) if isinstance(kind, str | None) else getattr(kind, "__name__", "")
    return _FROM_PYTHON.get(name.lower()) or meant_by(name[:64], _TYPES)


def _check_type(where: str, schema: Json) -> Iterator[Problem]:
    kinds = _kinds(schema)
    wrong = [kind for kind in kinds if kind not in _TYPES]
    if not wrong:
        return
    meant = list(dict.fromkeys(map(_type_meant, kinds)))
    if wrong[0] is None and len(kinds) > 1:
        text = _('A type is always named by a string, so null is written "null" here, with the quotes.')
    else:
        text = _("JSON Schema has no type {kind}.")
    known = None not in meant and kinds != [None]
    fix = fixes.set_to(where, meant if len(kinds) > 1 else meant[0]) if known else fixes.choose(where, _TYPES)
    shown = "None" if wrong[0] is None else getattr(wrong[0], "__name__", None) or quoted(wrong[0])
    only_capitals = all(isinstance(kind, str) and kind.lower() in _TYPES for kind in wrong)  # as Gemini writes them
    yield problem(where, text, fix, blocks=not only_capitals, kind=shown)


def _check_required(where: str, schema: Json, is_branch: bool) -> Iterator[Problem]:
    required, properties = plain(schema.get("required")), as_dict(schema.get("properties"))
    pick = fixes.list_some(where, properties) if properties and required is not None else fixes.leave_out(where)
    if not isinstance(required, list | None):
        words = re.findall(r"[\w-]+", required) if isinstance(required, str) else []
        fix = fixes.set_to(where, words) if words and properties.keys() >= set(words) else pick
        text = _("required is a list of names, even of one, and stands beside the properties that it names.")
        yield problem(where, text, fix, blocks=not isinstance(required, bool))  # a flag was once the standard
    elif "properties" in schema and not is_branch and not schema.keys() & {"$ref", "patternProperties", *_BRANCHES}:
        unknown = [name for name in required or [] if not isinstance(name, str) or name not in properties]
        unknown = [name for name in unknown if not (isinstance(name, str) and as_dict(schema.get(name)))]
        if unknown and not as_dict(schema.get("additionalProperties")):
            text = _("required names {unknown}, and properties has nothing of that name.")
            yield advice(where, text, pick, unknown=_some(unknown))


def _check_strict(where: str, path: str, schema: Json) -> Iterator[Problem]:
    """OpenAI gives all of these the param of the whole schema."""
    at = where + path
    if path and not _has(schema, "type") and not schema.keys() & {"$ref", *_BRANCHES}:
        text = _("In a strict schema, OpenAI needs every value to have a type.")
        yield advice(where, text, fixes.choose(f"{at}.type", ["object"] if "properties" in schema else _TYPES))
    if path and "oneOf" in schema:
        yield advice(where, _("In a strict schema, OpenAI refuses oneOf."), fixes.rename(f"{at}.oneOf", "anyOf"))
    if "object" not in _kinds(schema) and "properties" not in schema:
        return
    if schema.get("additionalProperties") is not False:
        text = _("In a strict schema, OpenAI needs every object to forbid other properties.")
        yield advice(where, text, fixes.set_to(f"{at}.additionalProperties", False))
    properties, required = as_dict(schema.get("properties")), plain(schema.get("required"))
    named = {name for name in as_list(required) if isinstance(name, str)}
    optional = [name for name in properties if name not in named]
    if optional and isinstance(required, list | None) and named <= properties.keys():
        text = _(
            'In a strict schema, OpenAI needs {optional} to be required. To keep it optional, add "null" to its type.'
        )
        yield advice(where, text, fixes.set_to(f"{at}.required", list(properties)), optional=_some(optional))


def _some(names: list[Any]) -> str:
    return ", ".join(map(quoted, names[:8])) + (", ..." if len(names) > 8 else "")

"""What an exception proves about the mistake behind it. Where it proves nothing, there is no advice."""

import builtins
import difflib
import dis
import inspect
import json
import re
import traceback
from itertools import pairwise
from types import FrameType

import pydantic

from toolcall_lab.check.hints import cut, shown
from toolcall_lab.check.reading import variables_read
from toolcall_lab.check.running import Run
from toolcall_lab.language import _
from toolcall_lab.wire import parse

_PYTHON_FOR = {"true": "True", "false": "False", "null": "None"}


def explain(error: BaseException, run: Run, data: str) -> str:
    """data shows what the function was given, and what it should give back."""
    own = [(frame, number) for frame, number in traceback.walk_tb(error.__traceback__) if run.is_own(frame)]
    advice = ""
    if own:
        for frame, number in own:
            run.point_at(frame, number)
        if isinstance(error, NameError) and error.name:
            known = [name for name, value in frame.f_globals.items() if value is not run.function]
            advice = _unknown_name(error.name, [*frame.f_locals, *known, *dir(builtins)], data)
        elif isinstance(error, json.JSONDecodeError):
            advice = _("json.loads takes exactly one JSON value, and it was given {text}.").format(
                text=shown(error.doc)
            )
        elif isinstance(error, AttributeError) and error.name:
            advice = _unknown_attribute(error.obj, error.name, run)
        elif isinstance(error, TypeError):
            advice = _wrong_type(str(error), *_mentions(frame, number))
        elif isinstance(error, KeyError) and error.args:
            advice = _("A dict was asked for the key {key}, which it does not have.").format(key=shown(error.args[0]))
    elif isinstance(error, TypeError) and inspect.isfunction(run.function):  # it was never entered
        advice = _("It must take these arguments: ({names}).").format(names=", ".join(run.arguments))
    raised = _("Your function raised {error}").format(error=described(error))
    return f"{raised}\n{advice}".rstrip()


def described(error: BaseException) -> str:
    return cut(f"{type(error).__name__}: {error}")


def _mentions(frame: FrameType, number: int) -> tuple[set[str], list[object]]:
    """The attributes that a line reads, and the values of its variables. Bytecode has them when no source is kept."""
    spans = [range(start, end) for start, end, line in frame.f_code.co_lines() if line == number]
    steps = [step for step in dis.get_instructions(frame.f_code) if any(step.offset in span for span in spans)]
    attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    if any(a.argval == "arguments" and "ATTR" in a.opname and b.opname == "LOAD_CONST" for a, b in pairwise(steps)):
        attributes.discard("loads")  # json.loads(x.arguments["location"]) looks inside before it parses
    return attributes, [frame.f_locals.get(name) for name in variables_read(steps)]


def _unknown_name(name: str, known: list[str], data: str) -> str:
    if name in _PYTHON_FOR:
        return _("In Python, {name} is written {python}.").format(name=name, python=_PYTHON_FOR[name])
    if name in ("json", "re"):
        return _("Put import {name} at the top of the cell.").format(name=name)
    if re.search(f"[\"']{name}[\"']", data):
        return _('With no quotes, {name} is a variable. For the word itself, write "{name}".').format(name=name)
    return _similar(name, known)


def _similar(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, [other for other in known if other[:1].lower() == name[0].lower()], 1, 0.8)
    return _("Did you mean {name}?").format(name=close[0]) if close else ""


def _unknown_attribute(owner: object, name: str, run: Run) -> str:
    if isinstance(owner, pydantic.BaseModel):
        if path := _path_to(name, owner):
            return _("{name} is further down, at {path}").format(name=name, path=path)
        if hasattr(dict, name):
            return _("This is an object, not a dict. Reach its fields with dots.")
        fields = [field for field, _value in owner if field in owner.model_fields_set]
        return _similar(name, fields) or _("This object has: {fields}.").format(fields=", ".join(fields))
    if owner is None and name in ("append", "extend"):
        return _("This is None, not a list. Note that append and extend change a list, and give back None.")
    if isinstance(owner, dict) and name in owner:
        return _('This is a dict, so write ["{name}"] in place of .{name}').format(name=name)
    if _are_choices(owner) and (path := _path_to(name, owner)):
        return _("choices is a list, so write choices{path}").format(path=path)
    if isinstance(owner, list) and owner and hasattr(owner[0], name):
        return _("This is a list, and .{name} belongs to each item in it. Loop over them.").format(name=name)
    if isinstance(owner, str) and name == "read" and "load" in run.names:
        return _("json.load reads a file. json.loads, with an s, reads a string.")
    if _is_json_text(owner) and (hasattr(dict, name) or name in parse(owner)):
        return _still_text()
    return _similar(name, dir(owner))


def _path_to(name: str, value: object) -> str:
    """How to reach a field from an SDK object. Of all lists, only choices is rightly read at [0] alone."""
    steps: dict[str, object] = {}
    if isinstance(value, pydantic.BaseModel):
        steps = {f".{field}": inner for field, inner in value}
    elif isinstance(value, list) and _are_choices(value):
        steps = {"[0]": value[0]}
    if f".{name}" in steps:
        return f".{name}"
    return next((step + path for step, inner in steps.items() if (path := _path_to(name, inner))), "")


def _are_choices(value: object) -> bool:
    return isinstance(value, list) and bool(value) and hasattr(value[0], "finish_reason")


def _wrong_type(text: str, attributes: set[str], values: list[object]) -> str:
    if re.match(r"'(Chat|Choice|Function|Response)\w*' object is not subscriptable", text):
        return _("This is an object, not a dict. Reach its fields with dots.")
    if text == "'dict' object is not callable":
        return _("This is a dict. Look a key up with square brackets, not round ones.")
    if text.startswith("can only concatenate list"):
        return _("+ joins a list to a list. Put square brackets around a single item.")
    if text.startswith("dump() missing"):
        return _("json.dump writes to a file. json.dumps, with an s, gives a string.")
    if text.startswith("the JSON object must be str") and text.endswith("not dict"):
        return _("json.loads turns text into a dict, and this is a dict already. json.dumps goes the other way.")
    if text == "'NoneType' object is not iterable" and "tool_calls" in attributes:
        return _("Test for None first, or loop over tool_calls or [].")
    is_unparsed = ("arguments" in attributes and "loads" not in attributes) or any(map(_is_json_text, values))
    used_as_dict = text.startswith("string indices") or text.endswith("must be a mapping, not str")
    return _still_text() if used_as_dict and is_unparsed else ""


def _is_json_text(value: object) -> bool:
    return isinstance(value, str) and isinstance(parse(value), dict)


def _still_text() -> str:
    return _("This is JSON text, still a string. Parse it with json.loads before you look inside.")

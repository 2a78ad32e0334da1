"""What an exception proves about the mistake behind it. Where it proves nothing, there is no advice."""

import builtins
import difflib
import re
import traceback

import pydantic

from toolcall_lab.check.hints import cut
from toolcall_lab.check.running import Run
from toolcall_lab.language import _
from toolcall_lab.wire import parse

_PYTHON_FOR = {"true": "True", "false": "False", "null": "None"}


def explain(error: BaseException, run: Run) -> str:
    own = [(frame, number) for frame, number in traceback.walk_tb(error.__traceback__) if run.is_own(frame)]
    known = []
    if own:
        run.point_at(*own[-1])
        known = [*own[-1][0].f_locals, *own[-1][0].f_globals, *dir(builtins)]
    advice = ""
    if isinstance(error, NameError) and error.name:
        advice = _unknown_name(error.name, known)
    elif isinstance(error, AttributeError) and error.name:
        advice = _unknown_attribute(error.obj, error.name, run)
    elif isinstance(error, TypeError):
        advice = _wrong_type(str(error), run)
    raised = _("Your function raised {error}").format(error=cut(f"{type(error).__name__}: {error}"))
    return f"{raised}\n{advice}".rstrip()


def _unknown_name(name: str, known: list[str]) -> str:
    if name in _PYTHON_FOR:
        return _("In Python, {name} is written {python}.").format(name=name, python=_PYTHON_FOR[name])
    if name in ("json", "re"):
        return _("Put import {name} at the top of the cell.").format(name=name)
    return _similar(name, known)


def _similar(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, [other for other in known if not other.startswith("_")], 1, 0.8)
    return _("Did you mean {name}?").format(name=close[0]) if close else ""


def _unknown_attribute(owner: object, name: str, run: Run) -> str:
    if isinstance(owner, pydantic.BaseModel):
        for field, inner in owner:
            if isinstance(inner, pydantic.BaseModel) and name in type(inner).model_fields:
                return _("{name} is one level down, at .{field}.{name}").format(name=name, field=field)
        if hasattr(dict, name):
            return _("This is an object, not a dict. Reach its fields with dots.")
        fields = [field for field, _value in owner if field in owner.model_fields_set]
        return _similar(name, dir(owner)) or _("This object has: {fields}.").format(fields=", ".join(fields))
    if isinstance(owner, dict) and name in owner:
        return _('This is a dict, so write ["{name}"] in place of .{name}').format(name=name)
    if isinstance(owner, list) and owner and hasattr(owner[0], name):
        return _("This is a list. Each item in it has {name}, so loop over them.").format(name=name)
    if isinstance(owner, str) and name == "read" and "load" in run.names:
        return _("json.load reads a file. json.loads, with an s, reads a string.")
    if isinstance(owner, str) and isinstance(parse(owner), dict) and (hasattr(dict, name) or name in parse(owner)):
        return _still_text()
    return _similar(name, dir(owner))


def _wrong_type(text: str, run: Run) -> str:
    if re.match(r"'(Chat|Choice|Function|Response)\w*' object is not subscriptable", text):
        return _("This is an object, not a dict. Reach its fields with dots.")
    if text.startswith("dump() missing"):
        return _("json.dump writes to a file. json.dumps, with an s, gives a string.")
    if text.startswith("the JSON object must be str") and text.endswith("not dict"):
        return _("json.loads turns text into a dict, and this is a dict already. json.dumps goes the other way.")
    used_as_dict = text.startswith("string indices") or text.endswith("must be a mapping, not str")
    return _still_text() if used_as_dict and "arguments" in run.names and "loads" not in run.names else ""


def _still_text() -> str:
    return _("This is JSON text, still a string. Parse it with json.loads before you look inside.")

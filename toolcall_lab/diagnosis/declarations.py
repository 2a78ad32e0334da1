"""Mistakes in how the tools are declared. Chat Completions nests a function in its tool, and Responses does not."""

import re
from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.keys import check_keys, fields_of, homes_at, meant_by
from toolcall_lab.diagnosis.problem import Problem, advice, problem
from toolcall_lab.diagnosis.schemas import check_schema
from toolcall_lab.language import _
from toolcall_lab.wire import CHAT, Json, as_list, plain, quoted

MAX_TOOLS = 128
MAX_NAME = 64

_FUNCTION_KEYS = ("name", "description", "parameters", "strict")
_SCHEMA_KEYS = ("properties", "required", "additionalProperties", "$defs")


def shaped(endpoint: str, function: Json) -> Json:
    """A tool, or a tool_choice, in this API's form."""
    return {"type": "function", **({"function": function} if endpoint == CHAT else function)}


def name_of(tool_or_choice: Any) -> str | None:
    """The function's name, in either API's form."""
    fields = fields_of(tool_or_choice)
    name = fields_of(fields.get("function")).get("name", fields.get("name"))
    return name if isinstance(name, str) else None


def check_tools(request: Json, endpoint: str) -> Iterator[Problem]:
    for key in [key for key in ("functions", "function_call") if request.get(key)][:1]:
        yield advice(
            key, _("functions= and function_call= are deprecated, and many servers ignore them."), fixes.use_tools()
        )
    tools = request.get("tools")
    if not isinstance(tools, list | None):
        yield problem("tools", _("tools must be a list, even when there is one tool."), fixes.reshape("tools", [...]))
    tools = as_list(tools)
    if len(tools) > MAX_TOOLS and endpoint == CHAT:
        text = _("There are {count} tools, and OpenAI takes at most {most}.")
        yield advice("tools", text, fixes.shorten("tools", MAX_TOOLS), count=len(tools), most=MAX_TOOLS)
    names = set()
    for index, tool in enumerate(map(plain, tools)):
        where, name = f"tools[{index}]", name_of(tool)
        yield from _check_tool(where, tool, endpoint)
        if name and name in names:
            text = _("An earlier tool is also named {name}, so a call cannot say which one it means.")
            yield advice(where, text, fixes.remove(where), name=quoted(name))
        names.add(name)


def _check_tool(where: str, tool: Any, endpoint: str) -> Iterator[Problem]:
    if isinstance(tool, list):
        text = _("This is a list inside the list of tools. Leave out one pair of brackets.")
        yield problem(where, text, fixes.spread(where))
        return
    shape = shaped(endpoint, {"name": name_of(tool) or ..., "description": ..., "parameters": ...})
    if not isinstance(tool, dict):
        text = _("A tool is a dict that describes a function. The function itself is never sent.")
        yield problem(where, text, fixes.reshape(where, shape))
        return
    tool = fields_of(tool)
    kind, nested = tool.get("type"), isinstance(plain(tool.get("function")), dict)
    is_vendors = isinstance(kind, str) and not meant_by(kind[:64], ("function",))
    if is_vendors and (not nested or kind == "builtin_function"):  # that one is Kimi's
        return
    if nested != (endpoint == CHAT):
        if nested:
            param, text = "name", _("The Responses API takes a flat tool, with no inner function dict.")
        else:
            param, text = "function", _("name, description and parameters belong in an inner dict, under function.")
        yield problem(f"{where}.{param}", text, fixes.reshape(where, shape))
    elif kind != "function":
        text = _('OpenAI needs each tool to have the type "function".')
        yield problem(
            f"{where}.type", text, fixes.set_to(f"{where}.type", "function"), blocks=kind is not None or not nested
        )
    if nested:
        inner = f"{where}.function"
        homes = homes_at(inner, _FUNCTION_KEYS) | homes_at(f"{inner}.parameters", _SCHEMA_KEYS)
        yield from check_keys(where, tool, ("type", "function"), homes | homes_at(inner, ["input_schema"]))
        yield from _check_function(inner, fields_of(tool["function"]))
    elif endpoint != CHAT or "name" in tool:
        yield from _check_function(where, tool)


def _check_function(where: str, function: Json) -> Iterator[Problem]:
    yield from check_keys(where, function, _FUNCTION_KEYS, homes_at(f"{where}.parameters", _SCHEMA_KEYS))
    yield from check_name(f"{where}.name", function.get("name"))
    if not isinstance(function.get("description"), str | None):
        text = _("A description is a string. A stray comma or bracket may have made it something else.")
        yield problem(f"{where}.description", text, fixes.make_text(f"{where}.description"))
    if function.get("parameters") is not None:
        yield from check_schema(where, plain(function["parameters"]), function.get("strict") is True)


def check_name(where: str, name: Any) -> Iterator[Problem]:
    if not isinstance(name, str) or not name:
        yield problem(where, _("A function needs a name, as a string."), fixes.make_text(where))
    elif len(name) > MAX_NAME or not re.fullmatch("[a-zA-Z0-9_-]+", name):
        better = re.sub("[^a-zA-Z0-9_-]+", "_", name[:MAX_NAME]).strip("_")
        text = _("OpenAI takes a name of up to 64 characters from a-z, A-Z, 0-9, _ and -, and {name} is not one.")
        yield advice(where, text, fixes.set_to(where, better or "my_tool"), name=quoted(name))

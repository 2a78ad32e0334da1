"""Mistakes in how the tools are declared and chosen."""

import re
from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnosis.problem import Problem, problem
from toolcall_lab.diagnosis.schemas import check_schema
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, as_list, function_of, plain, quoted

_SHAPE = '{{"type": "function", "function": {{"name": {name}, "description": ..., "parameters": ...}}}}'


def check_tools(request: Json) -> list[Problem]:
    if request.get("functions") or request.get("function_call"):
        text = _("functions= and function_call= are deprecated. Use tools= and tool_choice=.")
        fix = 'tools=[{{"type": "function", "function": f}} for f in functions]'
        return [problem("functions" if request.get("functions") else "function_call", text, fix)]
    tools = plain(request.get("tools"))
    if not isinstance(tools, list | None):
        return [problem("tools", _("tools must be a list, even when there is one tool."), "tools=[tool]")]
    problems = [
        found for index, tool in enumerate(tools or []) for found in _check_tool(f"tools[{index}]", plain(tool))
    ]
    return problems or list(_check_choice(request.get("tool_choice"), as_list(tools)))


def _check_tool(where: str, tool: Any) -> Iterator[Problem]:
    if isinstance(tool, list):
        yield problem(
            where,
            _("This is a list inside the list of tools. Leave out one pair of brackets."),
            "tools=TOOLS",
        )
    elif not isinstance(tool, dict):
        text = _("A tool is a dict that describes a function. The function itself is never sent.")
        yield problem(where, text, _SHAPE, name="...")
    elif not isinstance(plain(tool.get("function")), dict):
        if tool.get("type") in (None, "function"):  # any other type is built in, or a vendor's
            text = _("name, description and parameters belong in an inner dict, under function.")
            yield problem(f"{where}.function", text, _SHAPE, name=quoted(tool["name"]) if "name" in tool else "...")
    else:
        # Kimi's own tools have the type builtin_function.
        if tool.get("type") not in ("function", "builtin_function"):
            yield problem(f"{where}.type", _("A tool must say what type of tool it is."), '"type": "function"')
        if tool.get("type") != "builtin_function":
            yield from _check_function(f"{where}.function", function_of(tool))
        if "parameters" in tool and "parameters" not in function_of(tool):
            text = _("name, description and parameters belong in an inner dict, under function.")
            yield problem(f"{where}.parameters", text, _SHAPE, name=quoted(function_of(tool).get("name")))


def _check_function(where: str, function: Json) -> Iterator[Problem]:
    name = function.get("name")
    if not isinstance(name, str) or not re.fullmatch("[a-zA-Z0-9_-]{1,128}", name):
        better = re.sub("[^a-zA-Z0-9_-]+", "_", name[:64]).strip("_") if isinstance(name, str) else ""
        text = _("A name is a short string of a-z, A-Z, 0-9, _ and -, and {name} is not.")
        yield problem(f"{where}.name", text, '"name": "{better}"', name=quoted(name), better=better or "my_tool")
    if not isinstance(function.get("description"), str | None):
        text = _("A description is a string. A stray comma or bracket may have made it something else.")
        yield problem(f"{where}.description", text, '"description": "..."')
    if function.get("parameters") is not None:
        yield from check_schema(f"{where}.parameters", plain(function["parameters"]), function.get("strict") is True)


def _check_choice(choice: Any, tools: list[Any]) -> Iterator[Problem]:
    if choice is None:
        return
    if not tools:
        text = _("tool_choice is only allowed together with tools. Send the tools, or leave it out.")
        yield problem("tool_choice", text, "tools=TOOLS")
        return
    names = [name for tool in tools if (name := function_of(tool).get("name"))]
    fix = 'tool_choice={{"type": "function", "function": {{"name": {name}}}}}'
    forced = as_dict(choice).get("type") == "function"
    if names and (choice in names or forced and function_of(choice).get("name") not in names):
        text = _("To force a tool, name one of the tools that you sent, in this form.")
        yield problem("tool_choice", text, fix, name=quoted(choice if choice in names else names[0]))

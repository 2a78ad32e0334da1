"""Checks for the further lessons."""

import math
from typing import Any

import pydantic
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseFunctionToolCall

from toolcall_lab.check.core import forecast_parameters
from toolcall_lab.check.old_verdict import (
    attempt,
    call,
    exercise,
    question,
    require,
    require_result,
    require_results,
    require_valid,
    sdk_call,
    two_calls,
    two_results,
)
from toolcall_lab.language import _
from toolcall_lab.tools import Tool, run_call
from toolcall_lab.wire import Json, as_dict, as_list, clip, function_of, parse


@exercise
def tool_messages(function: Any) -> None:
    message, results = two_calls(), two_results()
    by_city = {result["location"]: result for result in reversed(results.values())}
    hints = {KeyError: _("weather_by_city is keyed by city. Find each call's city in its arguments.")}
    messages = attempt(function, message.tool_calls, by_city, hints=hints)
    require(isinstance(messages, list), _("Give back a list of messages."))
    require_valid({"messages": [question(), message, *messages]})
    require(len(messages) == len(results), _("Give back the tool messages alone, one for each call."))
    require_results(messages, results)


@exercise
def problem_with(function: Any) -> None:
    def judge(arguments: str, hint: str, name: str = "get_current_weather") -> Any:
        return attempt(function, sdk_call("call_a1", arguments, name), hints={Exception: hint}, may_be_none=True)

    good = _("A good call has no problem, so give back None for it.")
    require(judge('{"location": "Oslo"}', good) is None, good)
    for arguments, name, hint in (
        ('{"location": "Oslo"}', "get_wether", _("Check the name: the model can invent a tool.")),
        (
            '{"location": "Os',
            "get_current_weather",
            _("Catch the ValueError that json.loads raises on broken JSON."),
        ),
        (
            '["location"]',
            "get_current_weather",
            _("Valid JSON can be a list or a number. Check that it is a dict."),
        ),
        ("{}", "get_current_weather", _("Check that location is there.")),
        (
            '{"location": "Oslo", "unit": "F"}',
            "get_current_weather",
            _("Check that there is no argument besides location."),
        ),
        ('{"location": 42}', "get_current_weather", _("Check that location is a string.")),
    ):
        found = judge(arguments, hint, name)
        require(found, _("{name}({arguments}) got through. {hint}"), name=name, arguments=arguments, hint=hint)
        require(isinstance(found, str), _("Say what the problem is in a string, so that the model can read it."))


@exercise
def approve(function: Any) -> None:
    def allows(name: str, arguments: Json) -> bool:
        hints = {Exception: _("The model may leave an argument out, or send a number. Refuse such a call.")}
        return bool(attempt(function, name, arguments, hints=hints))

    note = {"name": "todo.txt", "text": "Buy milk."}
    require(allows("save_note", note), _("A save_note call for todo.txt should be allowed."))
    require(
        allows("save_note", note | {"name": "plans.txt"}),
        _("Any plain .txt name should be allowed, such as plans.txt."),
    )
    require(not allows("delete_note", note), _("delete_note got through. Allow save_note alone."))
    require(
        not allows("send_email", note),
        _("A tool that you never heard of got through. List what is allowed, not what is forbidden."),
    )
    for name in ("run.py", "todo.txt.exe"):
        require(
            not allows("save_note", note | {"name": name}),
            _("{name} got through. The name must end in .txt."),
            name=name,
        )
    for name in ("../todo.txt", "/etc/todo.txt", "..\\todo.txt"):
        require(
            not allows("save_note", note | {"name": name}),
            _("{name} got through. Refuse a name with / or \\ in it."),
            name=name,
        )
    for arguments in ({"text": "Buy milk."}, note | {"name": 7}):
        require(
            not allows("save_note", arguments),
            _("The model may leave an argument out, or send a number. Refuse such a call."),
        )


@exercise
def own_tool(tool: Any) -> None:
    require(isinstance(tool, Tool), _("Make a Tool(name, description, parameters, execute)."))
    require(
        isinstance(tool.parameters, type) and issubclass(tool.parameters, pydantic.BaseModel),
        _("parameters is the pydantic class itself, not a dict and not an instance."),
    )
    require(callable(tool.execute), _("execute is the function itself, with no brackets after it."))
    require(
        tool.description,
        _("Give {name} a description. It is all that the model knows of it."),
        name=tool.name,
    )
    wire = attempt(tool.to_wire)
    require_valid({"tools": [wire]})
    properties = function_of(wire)["parameters"].get("properties", {})
    require(list(properties) == ["celsius"], _("The parameters must have one field, celsius."))
    require(properties["celsius"].get("type") == "number", _("A temperature can be 36.6, so celsius is a float."))
    for celsius, fahrenheit in ((100, 212), (36.6, 97.88)):
        result = parse(run_call(call("call_a1", f'{{"celsius": {celsius}}}', tool.name), [tool])["content"])
        require(
            "error" not in as_dict(result),
            _("execute is called as execute(celsius=...), and that failed: {result}"),
            result=result,
        )
        values = result.values() if isinstance(result, dict) else [result]
        require(
            any(isinstance(value, int | float) and math.isclose(value, fahrenheit, abs_tol=0.15) for value in values),
            _("{celsius} °C is {fahrenheit} °F, but your tool gave {result}."),
            celsius=celsius,
            fahrenheit=fahrenheit,
            result=clip(repr(result)),
        )


@exercise
def strict_schema(tool: Any) -> None:
    days = as_dict(forecast_parameters(tool)["properties"]["days"])
    require(function_of(tool).get("strict") is True, _('Put "strict": True beside the name, inside function.'))
    types = as_list(days.get("type")) or [as_dict(branch).get("type") for branch in as_list(days.get("anyOf"))]
    require(
        "integer" in types and "null" in types,
        _('days is now required, so let the model say "no preference": "type": ["integer", "null"].'),
    )


@exercise
def join_arguments(function: Any) -> None:
    def chunk(index: int, arguments: str | None) -> Any:
        fragment = {"index": index, "function": {"arguments": arguments}}
        return ChatCompletionChunk.construct(choices=[{"index": 0, "delta": {"tool_calls": [fragment]}}])

    pieces = [(0, '{"location":'), (1, '{"location":'), (0, ' "Paris"}'), (1, ' "Tokyo"}')]
    chunks = [chunk(*piece) for piece in pieces]
    expected = {0: '{"location": "Paris"}', 1: '{"location": "Tokyo"}'}
    hints = {
        ValueError: _("A fragment is not JSON by itself. Join the text, and do not parse it."),
        KeyError: _("The first fragment of a call has nothing to add to. Start from an empty string."),
    }
    joined = attempt(function, chunks, hints=hints)
    require(isinstance(joined, dict), _("Give back a dict from each call's index to its arguments."))
    require(len(joined) == len(expected), _("There are two calls here. Keep them apart by fragment.index."))
    require(joined.get(0) != ' "Paris"}', _("Each fragment replaced the one before. Add it to the end instead."))
    require(
        joined == expected,
        _("Expected {expected}, but got {got}."),
        expected=expected,
        got=clip(repr(joined)),
    )
    for odd_chunk, hint in (
        (
            ChatCompletionChunk.construct(choices=[{"index": 0, "delta": {}}]),
            _("Some chunks have no tool_calls. Loop over delta.tool_calls or []."),
        ),
        (
            ChatCompletionChunk.construct(choices=[]),
            _("Some chunks have no choices. Loop over chunk.choices."),
        ),
        (chunk(0, None), _('A fragment\'s arguments can be None. Add fragment.function.arguments or "".')),
    ):
        require(attempt(function, [odd_chunk, *chunks], hints={Exception: hint}) == expected, hint)


@exercise
def function_output(function: Any) -> None:
    for call_id, result in two_results().items():
        item = ResponseFunctionToolCall.construct(
            type="function_call", id="fc_1", call_id=call_id, name="get_current_weather", arguments="{}"
        )
        output = attempt(function, item, result)
        require(isinstance(output, dict), _("Give back one dict, with type, call_id and output."))
        require(
            output.get("type") == "function_call_output",
            _('Here a result is an item of "type": "function_call_output", and has no role.'),
        )
        require("call_id" in output, _("Here the key that names the call is call_id."))
        require(output["call_id"] != item.id, _("item.id names the item. The call is named by item.call_id."))
        require(output["call_id"] == call_id, _("Take the id from the item that you are given: item.call_id."))
        require("output" in output, _("Here the result goes under the key output."))
        require_result(output["output"], result)

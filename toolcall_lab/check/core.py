"""Checks for lessons 01 to 06."""

from typing import Any

from toolcall_lab.check.old_verdict import (
    attempt,
    call,
    exercise,
    question,
    reply,
    require,
    require_result,
    require_results,
    require_valid,
    sdk_call,
    two_calls,
    two_results,
)
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, as_list, calls_of, clip, function_of, messages_of


def forecast_parameters(tool: Any) -> Json:
    """The parameters of a valid get_forecast tool that takes a location and days."""
    require(not isinstance(tool, list), _("Write one tool, a dict, without the list around it."))
    require_valid({"tools": [tool]})
    function = function_of(tool)
    require(
        function.get("name") == "get_forecast",
        _("The name must be get_forecast: your code finds the function by it."),
    )
    parameters = as_dict(function.get("parameters"))
    require(parameters.get("type") == "object", _('parameters needs "type": "object".'))
    properties = as_dict(parameters.get("properties"))
    require(
        properties.keys() == {"location", "days"},
        _("properties must hold the function's two arguments: location and days."),
    )
    require(
        as_dict(properties["location"]).get("type") == "string",
        _('location is text, so its type is "string".'),
    )
    return parameters


@exercise
def schema(tool: Any) -> None:
    parameters = forecast_parameters(tool)
    days = as_dict(parameters["properties"]["days"])
    require(days.get("type") == "integer", _('days is a whole number, so its type is "integer".'))
    for name, described in {"get_forecast": function_of(tool), **parameters["properties"]}.items():
        text = as_dict(described).get("description")
        require(
            isinstance(text, str) and text.strip(" ."),
            _("Give {name} a description. It is all that the model knows of it."),
            name=name,
        )
    required = as_list(parameters.get("required"))
    require("location" in required, _("The function cannot run without a location, so list it in required."))
    require("days" not in required, _("days has a default, so leave it out of required."))


@exercise
def first_request(request: Any) -> None:
    require(isinstance(request, dict), _("Write the request as a dict. There is no need to send it."))
    require(isinstance(request.get("model"), str), _('The request must name the model: "model": model.'))
    require_valid({"messages": None, **request})
    require(request.get("tools"), _('Without "tools": TOOLS, the model never hears of your function.'))
    require(
        messages_of(request)[-1].get("role") == "user",
        _('The question comes from you, so its role is "user".'),
    )


@exercise
def call_names(function: Any) -> None:
    hints = {
        AttributeError: _("A call's name is one level down, at call.function.name."),
        TypeError: _("A call is an object: use dots, not square brackets."),
    }
    calls = call("call_a1", "{}", "get_forecast"), call("call_b2", "{}", "calculate")
    names = attempt(function, reply(*calls), hints=hints)
    require(
        names not in ("get_forecast", ["get_forecast"]),
        _("That is only the first call. A reply can hold several: loop over them."),
    )
    require(names != ["call_a1", "call_b2"], _("Those are the ids. The names are at call.function.name."))
    expected = ["get_forecast", "calculate"]
    require(names == expected, _("Expected {expected}, but got {got}."), expected=expected, got=clip(repr(names)))
    no_calls = _("With no call, tool_calls is None. Loop over message.tool_calls or [], and give back an empty list.")
    require(attempt(function, reply(), hints={TypeError: no_calls}, may_be_none=True) == [], no_calls)


@exercise
def location_of(function: Any) -> None:
    hints = {
        TypeError: _("arguments is a string. Parse it with json.loads before you look inside."),
        AttributeError: _("The text is at call.function.arguments, and json.loads turns it into a dict."),
        NameError: _("Parse with json.loads. eval would run whatever the model wrote, and it cannot read JSON's true."),
    }
    for city, text in (("Oslo", '{"location": "Oslo"}'), ("Lima", '{"metric":true,"location":"\\u004cima"}')):
        found = attempt(function, sdk_call("call_a1", text), hints=hints)
        require(found != text, _("That is the raw text. Parse it with json.loads, then take the location out."))
        require(not isinstance(found, dict), _('That is the whole dict. Take ["location"] out of it.'))
        require(
            found == city,
            _("For {text}, expected {city} but got {got}."),
            text=text,
            city=city,
            got=clip(repr(found)),
        )


@exercise
def tool_message(function: Any) -> None:
    for asked, result in zip(two_calls().tool_calls, two_results().values(), strict=True):
        message = attempt(
            function,
            asked,
            result,
            hints={TypeError: _("A call is an object: use dots, not square brackets.")},
        )
        require(isinstance(message, dict), _("Give back one dict, with role, tool_call_id and content."))
        require(message.get("role") == "tool", _('A result has the role "tool".'))
        require("tool_call_id" in message, _("The key that names the call is spelled tool_call_id."))
        require(
            message["tool_call_id"] != asked.function.name,
            _("That is the function's name. Use the call's id, call.id."),
        )
        require(message["tool_call_id"] == asked.id, _("Take the id from the call that you are given: call.id."))
        require("content" in message, _("The result goes under the key content."))
        require_result(message["content"], result)


@exercise
def round_two(function: Any) -> None:
    message, results = two_calls(), two_results()
    messages = attempt(function, question()["content"], message, list(results.values()))
    require(isinstance(messages, list), _("Give back a list of messages."))
    require_valid({"messages": messages})
    sent = [as_dict(m) for m in messages if as_dict(m)["role"] not in ("system", "developer")]
    require(
        sent and sent[0]["role"] == "user" and sent[0]["content"] == question()["content"],
        _("Start with the question. The server has forgotten it."),
    )
    ids = [made["id"] for m in sent for made in calls_of(m)]
    require(ids == list(results), _("After the question come the assistant message, as it came, and its results."))
    require_results(messages, results)

"""Checks for the answers that declare something: a tool, or a request that offers one."""

import inspect
import re
from collections.abc import Iterator
from typing import Any, get_type_hints

import pydantic

from toolcall_lab.check import samples
from toolcall_lab.check.hints import Hint, require, require_finished, shown
from toolcall_lab.check.messages import read_messages, require_keys
from toolcall_lab.check.running import Run
from toolcall_lab.check.verdict import Answer, exercise
from toolcall_lab.diagnosis import diagnose
from toolcall_lab.language import _
from toolcall_lab.tools import Tool
from toolcall_lab.wire import Json, as_dict, as_list, dump, function_of, plain, text_of

_TYPE_OF = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength")
_DEEPEST = 8
_ROUNDING = 0.051  # to one decimal


@exercise
def schema(answer: Answer) -> None:
    """The tool for get_forecast(location, days=1), with everything described."""
    function = _forecast(answer.value, strict=False)
    properties = function["parameters"]["properties"]
    for name, described in {"get_forecast": function, **properties}.items():
        _require_description(name, described.get("description"))
    copied = _(
        "The description of {name} is copied from the lesson, where it describes something else. Write your own."
    )
    require(function["description"] != _("Get the current weather in a city."), copied, name="get_forecast")
    require(properties["days"]["description"] != _("The name of the city."), copied, name="days")
    require(properties["days"].get("default", 1) in (1, None), _("In the function, the default of days is 1."))


@exercise
def strict_schema(answer: Answer) -> None:
    """The strict tool for get_forecast(location, days=None)."""
    _forecast(answer.value, strict=True)


def _forecast(tool: Any, strict: bool) -> Json:
    """The function in a valid get_forecast tool. No hint asks for a change that a later one would take back."""
    require(not isinstance(tool, list), _("Write one tool, a dict, without the list around it."))
    require(not isinstance(tool, tuple), _("This is a tuple. A comma after the dict's last bracket makes one."))
    require(isinstance(tool, dict), _("Write the tool as a dict. This is {value}."), value=shown(tool))
    function = function_of(tool)
    parameters = as_dict(function.get("parameters"))
    require(
        strict or not function.get("strict"),
        _("In a strict tool every argument is required, but days may be left out. Take strict out."),
    )
    faults = list(_faults(function, strict))
    for is_written, hint in faults:  # diagnose knows no right value for these, and could only guess one
        require(not is_written, hint)
    _require_valid_tool(tool)
    require_keys(tool, ("type", "function"))
    require_keys(function, ("name", "parameters"), allowed=("description", "strict"))
    for _is_written, hint in faults:
        raise Hint(hint)
    return function | {"parameters": parameters}


def _faults(function: Json, strict: bool) -> Iterator[tuple[bool, str]]:
    """Each fault, and whether it is a wrong value in the right place rather than something missing."""
    parameters = as_dict(function.get("parameters"))
    properties, required = as_dict(parameters.get("properties")), plain(parameters.get("required"))
    if function.get("name") != "get_forecast":
        yield "name" in function, _('The name must be "get_forecast": your code finds the function by it.')
    if parameters.get("type") != "object":
        yield "properties" in parameters and "type" in parameters, _('parameters needs "type": "object".')
    if "properties" not in parameters:
        yield False, _('parameters needs "properties", with the function\'s two arguments: location and days.')
        return
    if properties.keys() != {"location", "days"}:
        names = _("properties must hold the function's two arguments: location and days. It holds {names}.")
        yield bool(properties) and "required" not in properties, names.format(names=shown(list(properties)))
        return
    location, days = as_dict(properties["location"]), as_dict(properties["days"])
    if _types(location) != {"string"}:
        yield "type" in location, _('location is text, so it needs "type": "string".')
    for keyword, limit in [*location.items(), *days.items()]:
        if keyword in _LIMITS and type(limit) not in (int, float):
            yield True, _("{keyword} must be a number.").format(keyword=keyword)
    wanted = [{"integer", "null"}] if strict else [{"integer"}, {"integer", "null"}]
    if None in as_list(days.get("type")):
        yield True, _('In a list of types, null is a name in quotes: "type": ["integer", "null"].')
    elif _types(days) not in wanted and _types({**days, "enum": None}) in wanted:
        yield True, _("The enum of days does not fit its type. Take the enum out.")
    elif _types(days) not in wanted and strict:
        yield "type" in days, _('days is a whole number, or null for no value: "type": ["integer", "null"].')
    elif _types(days) not in wanted:
        yield "type" in days, _('days is a whole number, so it needs "type": "integer".')
    if strict and sorted(map(str, as_list(required))) != ["days", "location"]:
        yield "required" in parameters, _('In a strict tool, parameters needs "required": ["location", "days"].')
    if not strict and required != ["location"]:
        yield "required" in parameters, _('Only days may be left out, so parameters needs "required": ["location"].')
    if strict and function.get("strict") is not True:
        yield "strict" in function, _('Put "strict": True beside the name, inside function.')
    if strict and parameters.get("additionalProperties") is not False:
        yield (
            "additionalProperties" in parameters,
            _('In a strict tool, parameters needs "additionalProperties": False.'),
        )


def _types(schema: Json, depth: int = 0) -> set[str]:
    """The JSON types that a property lets through, however it says so."""
    limits = []
    if "type" in schema:
        limits.append(set(map(str, as_list(schema["type"]) or [schema["type"]])))
    if branches := as_list(schema.get("anyOf") or schema.get("oneOf")) if depth < _DEEPEST else []:
        limits.append({kind for branch in branches for kind in _types(as_dict(branch), depth + 1)})
    if values := as_list(schema.get("enum")):
        limits.append({_TYPE_OF.get(type(value), "object") for value in values})
    return set.intersection(*limits) if limits else {"any"}


def _require_description(name: str, text: Any) -> None:
    hint = _("Give {name} a description, as a string. It is all that the model knows of it.")
    require(isinstance(text, str) and text.strip(" .…\n"), hint, name=name)


@exercise
def first_request(answer: Answer) -> None:
    """A dict that create(**request) would send: a model, a question and a tool."""
    from openai.resources.chat import Completions  # slow to import

    request = answer.value
    require(isinstance(request, dict), _("Write the request as a dict. There is no need to send it."))
    options = list(inspect.signature(Completions.create).parameters)[1:]
    require_keys(request, ("model", "messages", "tools"), allowed=options)
    model = request["model"]
    require(model != "model", _('"model" in quotes is only a word. Use the variable: "model": model.'))
    require(isinstance(model, str) and model.strip(), _("The model must be a name, as connect() gave it to you."))
    require_tools(request["tools"])
    messages = read_messages(request["messages"])
    require(
        messages and messages[-1].get("role") == "user",
        _('The last message is your question, so it needs "role": "user".'),
    )
    for message in messages:
        require(message.get("role") != "tool", _("A first request holds no results yet."))
        require_keys(message, ("role", "content"), allowed=["name"])
    _require_valid(request)
    require(text_of(plain(messages[-1]["content"])).strip(), _("The question is empty."))
    for name in sorted(request.keys() - {"model", "messages", "tools", "tool_choice"}):
        try:
            _option_type(name).validate_python(request[name], strict=True)
        except pydantic.ValidationError:
            raise Hint(_("{name} cannot be {value}.").format(name=name, value=shown(request[name]))) from None


def _option_type(name: str) -> pydantic.TypeAdapter[Any]:
    from openai.types.chat.completion_create_params import CompletionCreateParamsBase

    kinds: Json = get_type_hints(CompletionCreateParamsBase) | {"stream": bool}
    kind: Any = kinds.get(name, Any)
    return pydantic.TypeAdapter(kind | None)


def require_tools(tools: Any) -> None:
    require(tools, _("No tools are offered, so the model never hears of your function. Send TOOLS as the tools."))
    require(
        isinstance(plain(tools), list) and all(function_of(tool) for tool in tools),
        _("tools must be a list of schemas, as TOOLS is, but it is {value}. Send TOOLS as the tools."),
        value=shown(tools, 70),
    )
    _require_valid({"tools": tools})
    for tool in tools:
        function = function_of(tool)
        require(as_dict(tool).get("type") == "function", _('A tool needs "type": "function".'))
        require(
            function.get("name") != samples.WEATHER_TOOL or as_dict(function.get("parameters")).get("properties"),
            _("This get_current_weather has no parameters, so the model cannot name a city. Send TOOLS as the tools."),
        )


def _require_valid_tool(tool: Json) -> None:
    """The learner wrote one tool and no list, so a path starts inside the tool."""
    for problem in diagnose({"messages": [samples.user("Hello!")], "tools": [tool]}):
        raise Hint(re.sub(r"^tools\[0\]: |tools\[0\]\.", "", str(problem)).replace("tools[0]", _("the tool")))


def _require_valid(request: Json) -> None:
    """Advice counts too: a tick means that there is nothing left to say."""
    for problem in diagnose({"model": "any", "messages": [samples.user("Hello!")], **request}):
        raise Hint(str(problem))


@exercise
def own_tool(answer: Answer) -> None:
    """A Tool with one argument, celsius, whose result holds the temperature in Fahrenheit in any form."""
    tool = answer.value
    require(isinstance(tool, Tool), _("Make a Tool(name, description, parameters, execute)."))
    require_finished([tool.name, tool.description, tool.parameters, tool.execute])
    require(
        isinstance(tool.parameters, type) and issubclass(tool.parameters, pydantic.BaseModel),
        _("A Tool's third part, parameters, is a class itself, one that inherits from BaseModel. Yours is {value}."),
        value=shown(tool.parameters, 70),
    )
    require(callable(tool.execute), _("execute is the function itself, with no brackets after it."))
    require(
        isinstance(tool.name, str) and re.fullmatch("[a-zA-Z0-9_-]{1,64}", tool.name),
        _("A Tool's first part, its name, is a short string of a-z, A-Z, 0-9, _ and -. Yours is {value}."),
        value=shown(tool.name),
    )
    _require_description(shown(tool.name), tool.description)
    properties = function_of(tool.to_wire())["parameters"].get("properties", {})
    fields = _("The parameters must have one field, celsius. They have {names}.")
    require(list(properties) == ["celsius"], fields, names=shown(list(properties)))
    require("number" in _types(properties["celsius"]), _("A temperature can be 36.6, so celsius is a float."))
    _require_valid_tool(tool.to_wire())
    for celsius in (100, 36.6, 0, -17.5, 21.25, -40, 250):
        fahrenheit = round(celsius * 9 / 5 + 32, 2)
        try:
            arguments = dict(tool.parameters.model_validate({"celsius": celsius}))
        except pydantic.ValidationError:
            answer.forget()
            raise Hint(_("Your parameters refuse celsius={celsius}.").format(celsius=celsius)) from None
        got = answer.result(arguments, fahrenheit, run=Run(tool.execute, by_name=True, allow_eval=True))
        numbers = map(float, re.findall(r"-?\d+(?:\.\d+)?", dump(got).replace("−", "-")))
        require(
            any(abs(number - fahrenheit) < _ROUNDING for number in numbers),
            _("{celsius} °C is {fahrenheit} °F, and that number is not in your tool's result."),
            celsius=celsius,
            fahrenheit=f"{fahrenheit:g}",
        )

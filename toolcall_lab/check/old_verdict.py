"""What every check shares: trying the learner's code on made-up calls, and saying how it went."""

import functools
from collections.abc import Callable
from typing import Any

import openai
from openai.types.chat import ChatCompletionMessage

from toolcall_lab.diagnosis import diagnose
from toolcall_lab.language import _
from toolcall_lab.wire import NOT_JSON, Json, as_dict, clip, dump, parse


class Hint(openai.OpenAIError):
    """What to change. An OpenAIError, so that it passes through the SDK from the practice server."""


def exercise(judge: Callable[[Any], None]) -> Callable[[Any], None]:
    @functools.wraps(judge)
    def check(answer: Any) -> None:
        try:
            _require_started(answer)
            judge(answer)
        except Hint as hint:
            print(_("✗ Not yet. {hint}").format(hint=hint))
        else:
            print(_("✓ That is right."))

    return check


def require(condition: object, hint: str, /, **values: object) -> None:
    if not condition:
        raise Hint(hint.format(**values))


def attempt(function: Any, *arguments: Any, hints: dict[Any, str] | None = None, may_be_none: bool = False) -> Any:
    """Call the learner's function. An exception of theirs becomes a hint."""
    require(callable(function), _("Give the check the function itself: its name, with no brackets after it."))
    try:
        result = function(*arguments)
    except Hint:
        raise
    except Exception as error:
        advice = next((hint for kind, hint in (hints or {}).items() if isinstance(error, kind)), "")
        raised = _("Your function raised {error}").format(error=clip(f"{type(error).__name__}: {error}", 160))
        raise Hint(f"{raised}\n{advice}".rstrip()) from None
    _require_started(result)
    require(may_be_none or result is not None, _("Your function gave back None. Does it end with return?"))
    return result


def _require_started(value: Any) -> None:
    require(value is not ..., _("Replace the ... with your answer, and run the cell again."))


def require_valid(request: Json) -> None:
    """Hint with the first thing that diagnose() finds. A request needs a question, so one is supplied."""
    for problem in diagnose({"messages": [question()], **request}):
        raise Hint(str(problem))


def require_result(text: Any, result: Json) -> None:
    require(isinstance(text, str), _("The result must travel as a string. Use json.dumps(result)."))
    require(
        parse(text) is not NOT_JSON,
        _("That string is not JSON. str(result) writes Python, with single quotes: use json.dumps(result)."),
    )
    require(not isinstance(parse(text), str), _("The result is encoded twice. Call json.dumps once."))
    require(
        parse(text) == result,
        _("This call's result is {result}, but you sent {text}."),
        result=dump(result),
        text=clip(text),
    )


def require_results(messages: list[Any], results: dict[str, Json]) -> None:
    """Each tool message must hold the result that belongs to its id."""
    for message in map(as_dict, messages):
        if message.get("role") == "tool":
            require_result(message["content"], results[message["tool_call_id"]])


def question() -> Json:
    return {"role": "user", "content": "What is the weather in Paris and Tokyo today?"}


def call(call_id: str, arguments: str, name: str = "get_current_weather") -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def reply(*calls: Json) -> Any:
    """An assistant message as the SDK would hand it over, with these calls or with none."""
    fields: Json = {"tool_calls": list(calls)} if calls else {"content": "Hello!"}
    return ChatCompletionMessage.construct(role="assistant", **fields)


def sdk_call(call_id: str, arguments: str, name: str = "get_current_weather") -> Any:
    return reply(call(call_id, arguments, name)).tool_calls[0]


def two_calls() -> Any:
    return reply(call("call_p4r", '{"location": "Paris"}'), call("call_t0k", '{"location": "Tokyo"}'))


def two_results() -> dict[str, Json]:
    return {"call_p4r": {"location": "Paris", "rain": True}, "call_t0k": {"location": "Tokyo", "rain": False}}

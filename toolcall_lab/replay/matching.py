"""What a request means, apart from how it is spelled. Two requests match when this is equal."""

import json
from typing import Any

from toolcall_lab.wire import (
    NOT_JSON,
    Json,
    as_dict,
    as_list,
    calls_of,
    function_of,
    messages_of,
    parse,
    text_of,
)

_SAME_AS_LEFT_OUT = {"stream": False, "tool_choice": "auto", "n": 1, "tools": []}


def question_of(request: Json) -> str:
    """The first thing that the user says. Recordings are filed under it."""
    asked = (message for message in messages_of(request) if message.get("role") == "user")
    return text_of(next(asked, {}).get("content")).strip()


def key_of(endpoint: str, request: Json) -> str:
    return json.dumps([endpoint, meaning(request)], sort_keys=True)


def meaning(request: Json) -> Json:
    options = {
        name: value
        for name, value in request.items()
        if name not in ("model", "messages", "input") and value not in (None, _SAME_AS_LEFT_OUT.get(name))
    }
    return {"messages": _conversation(messages_of(request)), **options}


def _conversation(messages: list[Json]) -> list[Json]:
    """Ids only pair a result with its call, so each becomes the call's number, and results follow that order."""
    numbers: dict[str, int] = {}
    calls_seen = 0
    ordered: list[tuple[int, int, Json]] = []
    turn = 0
    for message in messages:
        meant: Json = {"role": message.get("role"), "content": _content(message)}
        for call in calls_of(message):
            numbers[str(call.get("id"))] = calls_seen = calls_seen + 1
            function = function_of(call)
            meant.setdefault("tool_calls", []).append(
                {"name": function.get("name"), "arguments": _json_meaning(function.get("arguments"))}
            )
        if meant["role"] == "tool":
            meant["tool_call_id"] = numbers.get(str(message.get("tool_call_id")), 0)
        else:
            turn += 1
        ordered.append((turn, meant.get("tool_call_id", -1), meant))
    return [meant for *_, meant in sorted(ordered, key=lambda entry: entry[:2])]


def _content(message: Json) -> Any:
    content = message.get("content")
    if any("text" not in as_dict(part) for part in as_list(content)):
        return content  # a picture or a file is part of the question
    text = text_of(content).strip()
    return _json_meaning(text) if message.get("role") == "tool" else text


def _json_meaning(text: Any) -> Any:
    value = parse(text, parse_float=_number)
    # A JSON string stays as written, or a result encoded twice would pass for its own text.
    return text if value is NOT_JSON or isinstance(value, str) else value


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number

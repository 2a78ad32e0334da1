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
    item_as_message,
    items_of,
    messages_of,
    parse,
    text_of,
)

_SAME_AS_LEFT_OUT = {"stream": False, "tool_choice": "auto", "n": 1, "tools": []}
_CLOSING = " ?？!！.。．｡…,，;；"


class Said(str):
    """A user's words without letter case, repeated spaces or closing punctuation. They stay whole in .typed."""

    typed: str

    def __new__(cls, typed: str) -> "Said":
        words = " ".join(typed.casefold().split())
        said = super().__new__(cls, words.rstrip(_CLOSING) or words)
        said.typed = typed
        return said


class Meant(Json):
    """What counts in one message. The message stays whole in .typed."""

    def __init__(self, fields: Json, typed: Json) -> None:
        super().__init__(fields)
        self.typed = typed


def question_of(request: Json) -> Said:
    """The first thing that the user says. Recordings are looked up by it."""
    asked = (message for message in messages_of(request) if message.get("role") == "user")
    return Said(text_of(next(asked, {}).get("content")))


def key_of(endpoint: str, request: Json) -> str:
    return json.dumps([endpoint, meaning(request)], sort_keys=True)


def meaning(request: Json) -> Json:
    conversation = "input" if "input" in request else "messages"
    options = {
        name: value
        for name, value in request.items()
        if name not in ("model", conversation) and value not in (None, _SAME_AS_LEFT_OUT.get(name))
    }
    return {conversation: _conversation(request), **options}


def _conversation(request: Json) -> list[Meant]:
    """An id only pairs a result with its call, so it becomes the call's number. Order counts: a model reads it."""
    numbers: dict[str, int] = {}
    calls_seen = 0
    conversation = []
    for typed in items_of(request):
        message = item_as_message(typed) if "input" in request else typed
        meant: Json = {"role": message.get("role"), "content": _content(message)}
        if message.get("type") not in (None, "message"):  # an item of the Responses API
            meant["type"] = message["type"]
        for call in calls_of(message):
            numbers[str(call.get("id"))] = calls_seen = calls_seen + 1
            function = function_of(call)
            meant.setdefault("tool_calls", []).append(
                {"name": function.get("name"), "arguments": _json_meaning(function.get("arguments"))}
            )
        if meant["role"] == "tool":
            meant["tool_call_id"] = numbers.get(str(message.get("tool_call_id")), 0)
        if message is not typed:
            meant = _as_an_item(meant)
        conversation.append(Meant(meant if message.get("role") else message, typed))
    return conversation


def _as_an_item(meant: Json) -> Json:
    """A call or a result under the Responses API's names, so that a miss names the field that was sent."""
    if meant["role"] == "tool":
        return {"type": meant["type"], "call_id": meant["tool_call_id"], "output": meant["content"]}
    return {"type": meant["type"], **meant["tool_calls"][0]}


def _content(message: Json) -> Any:
    content = message.get("content")
    if not isinstance(content, str | list | None) or any("text" not in as_dict(part) for part in as_list(content)):
        return {"not text": content}  # a picture, a file, or a result that was never turned into a string
    text = text_of(content).strip()
    if message.get("role") == "user":
        return Said(text)
    return _json_meaning(text) if message.get("role") == "tool" else text


def _json_meaning(text: Any) -> Any:
    value = parse(text, parse_float=_number)
    # A JSON string stays as written, or a result encoded twice would pass for its own text.
    return text if value is NOT_JSON or isinstance(value, str) else value


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number

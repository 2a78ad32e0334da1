"""Reading requests and replies as the JSON that they are on the wire, however they were written."""

import json
import re
from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]

CHAT = "chat/completions"
RESPONSES = "responses"

NOT_JSON = object()

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(value: Any) -> Any:
    """An SDK object as the dict that the SDK would send for it, and a tuple as a list."""
    if isinstance(value, dict | list | str):
        return value
    if hasattr(value, "model_fields_set") and not isinstance(value, type):
        return value.model_dump(exclude_unset=True, by_alias=True, warnings=False)
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, tuple) else value


def as_dict(value: Any) -> Json:
    value = plain(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    value = plain(value)
    return value if isinstance(value, list) else []


def parse(text: Any, **options: Any) -> Any:
    """What a JSON text stands for, or NOT_JSON."""
    try:
        return json.loads(text, **options)
    except (TypeError, ValueError, RecursionError):
        return NOT_JSON


def dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def text_of(content: Any) -> str:
    """The text of a message's content, which is a string, a list of parts, or nothing."""
    if isinstance(content, list):
        return "".join(p if isinstance(p, str) else str(as_dict(p).get("text") or "") for p in content)
    if content is None:
        return ""
    return content if isinstance(content, str) else dump(content)


def split_thinking(text: str) -> tuple[str, str]:
    """The <think> text that a reply opens with, and the answer after it."""
    if not text.lstrip().startswith("<think>"):
        return "", text
    thinking, _, answer = text.lstrip().removeprefix("<think>").partition("</think>")
    return thinking.strip("\n"), answer.lstrip("\n")


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clip(text: str, width: int = 80) -> str:
    """Text made fit to quote inside one line of a message."""
    line = printable(" ".join(text[: width * 8].split()))
    return line if len(line) <= width else line[: width - 3] + "..."


def quoted(value: Any) -> str:
    """A short form of any value, safe however large or deep the value is."""
    if value is None or isinstance(value, str | float | bool):
        return clip(dump(value))
    return "<" + type(value).__name__ + ">"


def messages_of(request: Json) -> list[Json]:
    """A request's conversation as chat messages, whichever of the two APIs it is for."""
    items = items_of(request)
    return [item_as_message(item) for item in items] if "input" in request else items


def items_of(request: Json) -> list[Json]:
    """A request's conversation in its own API's form, without a model's reasoning."""
    if "input" not in request:
        return [as_dict(message) for message in as_list(request.get("messages"))]
    if isinstance(request["input"], str):
        return [{"role": "user", "content": request["input"]}]
    return [item for item in map(as_dict, as_list(request["input"])) if item.get("type") != "reasoning"]


def item_as_message(item: Json) -> Json:
    """A call or a result of the Responses API as a chat message. Any other item is returned itself."""
    if item.get("type") == "function_call":
        function = {"name": item.get("name"), "arguments": item.get("arguments")}
        call = {"id": item.get("call_id"), "function": function}
        return {"type": item["type"], "role": "assistant", "tool_calls": [call]}
    if item.get("type") == "function_call_output":
        result = {"tool_call_id": item.get("call_id"), "content": item.get("output")}
        return {"type": item["type"], "role": "tool", **result}
    return item


def calls_of(message: Json) -> list[Json]:
    return [as_dict(call) for call in as_list(message.get("tool_calls"))]


def function_of(call_or_tool: Any) -> Json:
    return as_dict(as_dict(call_or_tool).get("function"))


def is_reply(endpoint: str, body: Any) -> bool:
    if endpoint == RESPONSES:
        return isinstance(as_dict(body).get("output"), list)
    choices = as_list(as_dict(body).get("choices"))
    return bool(choices) and all(isinstance(as_dict(choice).get("message"), dict) for choice in choices)

"""What both APIs ask of a message's content, of a result, and of a call that goes back."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.keys import check_keys
from toolcall_lab.diagnosis.problem import Problem, advice, problem
from toolcall_lab.language import _
from toolcall_lab.wire import NOT_JSON, Json, as_dict, as_list, parse, quoted

QUESTION = {"role": "user", "content": "..."}

_MEDIA = re.compile("text|image|audio|video|file|document|reference|resource|content|result")


def is_content(content: Any) -> bool:
    parts = as_list(content)
    return isinstance(content, str) or bool(parts) and all("type" in as_dict(part) for part in parts)


def check_content(where: str, message: Json) -> Iterator[Problem]:
    if "content" not in message:
        yield _missing(where, message, "content")
    elif not is_content(message["content"]):
        text, where = _("content must be a string, and this is {value}."), f"{where}.content"
        yield problem(where, text, fixes.make_text(where), value=quoted(message["content"]))


def check_result(where: str, message: Json, key: str) -> Iterator[Problem]:
    """A result may come in parts. A list of records that happen to have a type is not that."""
    result, place = message.get(key), f"{where}.{key}"
    kinds = [as_dict(part).get("type") for part in as_list(result)]
    in_parts = kinds and all(isinstance(kind, str) and _MEDIA.search(kind) for kind in kinds)
    if key not in message:
        yield _missing(where, message, key)
    elif not isinstance(result, str) and not in_parts:
        text = _("A result must be a string, and this is {value}.")
        yield problem(place, text, fixes.to_json(place), value="None" if result is None else quoted(result))


def _missing(where: str, message: Json, key: str) -> Problem:
    for misnamed in check_keys(where, message, (key,)):
        return replace(misnamed, blocks=True)
    place = f"{where}.{key}"
    return problem(place, _("{key} is missing here."), fixes.make_text(place), key=key)


def check_arguments(where: str, arguments: Any, restore: str) -> Iterator[Problem]:
    """Mistral takes a dict here, and OpenAI any string."""
    if not isinstance(arguments, str):
        text = _("arguments must go back as the string that it came as. Parse it into a variable of your own.")
        yield problem(where, text, restore, blocks=not isinstance(arguments, dict))
    elif parse(arguments) is NOT_JSON:
        text = _(
            "These arguments are not JSON, and some servers refuse to take them back. "
            "If you rebuilt the call, send it as it came instead."
        )
        yield advice(where, text, fixes.set_to(where, "{}"))


def check_id(where: str, call_id: str, longest: int) -> Iterator[Problem]:
    if len(call_id) > longest:
        text = _(
            "This id has {length} characters, and OpenAI takes at most {longest}. Other providers make longer ones."
        )
        yield advice(where, text, fixes.new_id(call_id, longest), length=len(call_id), longest=longest)


def check_parts(where: str, content: Any, call_shape: Json, result_shape: Json) -> Iterator[Problem]:
    """Anthropic's API carries calls and results as parts of a message's content."""
    for index, part in enumerate(map(as_dict, as_list(content))):
        if part.get("type") == "tool_use":
            text = _("tool_use is Anthropic's form of a call. Here it has the form below, with JSON text as arguments.")
        elif part.get("type") == "tool_result":
            text = _("tool_result is Anthropic's form of a result. Here each result stands alone, in the form below.")
        else:
            continue
        shape = call_shape if part["type"] == "tool_use" else result_shape
        yield advice(f"{where}.content[{index}].type", text, fixes.reshape(where, shape))
        return

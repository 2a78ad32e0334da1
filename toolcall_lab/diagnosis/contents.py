"""What both APIs ask of a message's content, of a result, and of a call that goes back."""

import re
from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.problem import Problem, advice, problem
from toolcall_lab.language import _
from toolcall_lab.wire import NOT_JSON, as_dict, as_list, parse, quoted

QUESTION = {"role": "user", "content": "..."}

_MEDIA = re.compile("text|image|audio|video|file|document|reference|resource|content|result")


def is_content(content: Any) -> bool:
    parts = as_list(content)
    return isinstance(content, str) or bool(parts) and all("type" in as_dict(part) for part in parts)


def check_content(where: str, content: Any) -> Iterator[Problem]:
    if not is_content(content):
        text = _("content must be a string, and this is {value}.")
        yield problem(where, text, fixes.reshape(where, "..."), value=quoted(content))


def check_result(where: str, result: Any) -> Iterator[Problem]:
    """A result may come in parts. A list of records that happen to have a type is not that."""
    kinds = [as_dict(part).get("type") for part in as_list(result)]
    if isinstance(result, str) or kinds and all(isinstance(kind, str) and _MEDIA.search(kind) for kind in kinds):
        return
    if result is None:
        text = _("This result is missing or None. It must be a string. Does your function end with return?")
        yield problem(where, text, fixes.reshape(where, "..."))
    else:
        yield problem(
            where, _("A result must be a string, and this is {value}."), fixes.to_json(where), value=quoted(result)
        )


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


def check_parts(where: str, content: Any, result_shape: Any, restore: str) -> Iterator[Problem]:
    """Anthropic's API carries calls and results as parts of a message's content."""
    for index, part in enumerate(map(as_dict, as_list(content))):
        if part.get("type") in ("tool_use", "tool_result"):
            text = _("{kind} is a part in Anthropic's API. This API does not read it as a call or a result.")
            fix = restore if part["type"] == "tool_use" else fixes.reshape(where, result_shape)
            yield advice(f"{where}.content[{index}].type", text, fix, kind=quoted(part["type"]))
            return

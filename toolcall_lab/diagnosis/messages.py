"""Mistakes in the shape of a single message.

Each message is then read as what its author meant, so that pairing does not report the consequences too.
"""

from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnosis.pairing import APPEND_REPLY, RESULT, Turn, check_pairing
from toolcall_lab.diagnosis.problem import Problem, problem
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, as_list, function_of, plain, quoted

_ROLES = ("system", "developer", "user", "assistant", "tool")
_ASK = '{{"role": "user", "content": question}}'


def check_messages(messages: Any) -> list[Problem]:
    messages = plain(messages)
    if not isinstance(messages, list) or not messages:
        return [problem("messages", _("messages must be a list of one or more messages."), f"messages=[{_ASK}]")]
    problems: list[Problem] = []
    turns: list[Turn] = []
    for index, message in enumerate(map(plain, messages)):
        previous = turns[-1] if turns else Turn(-1, "start")
        if isinstance(message, list) and not any(map(function_of, message)):
            text = _("This is a list inside the list. append adds one message; extend adds several.")
            problems.append(problem(f"messages[{index}]", text, "messages.extend(results)"))
            turns += [_read(index, plain(inner), previous, []) for inner in message]
        else:
            turns.append(_read(index, message, previous, problems))
    return problems + check_pairing(turns)


def _read(index: int, message: Any, previous: Turn, problems: list[Problem]) -> Turn:
    where = f"messages[{index}]"
    if not isinstance(message, dict) or "role" not in message and "tool_call_id" not in message:
        return _read_stranger(index, message, previous, problems)
    role = message.get("role")
    if role in ("tool", "function") or (message.get("tool_call_id") and not message.get("tool_calls")):
        return _read_result(index, message, problems)
    if role not in _ROLES:
        text = _("There is no role {role}. The roles are system, developer, user, assistant and tool.")
        fix = APPEND_REPLY if message.get("tool_calls") else _ASK
        problems.append(problem(f"{where}.role", text, fix, role=quoted(role)))
        return Turn(index, "assistant" if message.get("tool_calls") else "unclear", _call_names(message))
    if role != "assistant":
        if not _is_content(message.get("content")):
            text = _("content must be a string, and this is {value}.")
            problems.append(problem(f"{where}.content", text, '"content": "..."', value=quoted(message.get("content"))))
            return Turn(index, "unclear")
        return Turn(index, role, content=message["content"])
    found = next(_assistant_problems(where, message), None)
    problems += [found] if found else []
    calls = _call_names(message)
    if found and len(calls) < max(len(as_list(message.get("tool_calls"))), 1):
        return Turn(index, "unclear")  # its calls are lost, or cannot be told apart
    return Turn(index, role, calls)


def _read_stranger(index: int, value: Any, previous: Turn, problems: list[Problem]) -> Turn:
    """Something with no role: often a thing near the one that should have been appended."""
    where, fields = f"messages[{index}]", as_dict(value)
    if "choices" in fields or "message" in fields and "finish_reason" in fields:
        choice = as_dict(next(iter(as_list(fields.get("choices"))), fields))
        text = _("This is the whole response, or one of its choices. Only the message inside goes back.")
        problems.append(problem(where, text, APPEND_REPLY))
        return Turn(index, "assistant", _call_names(as_dict(choice.get("message"))))
    if "function" in fields or any(map(function_of, as_list(value))):
        text = _("Calls do not go back on their own. The whole assistant message does, with the calls inside.")
        problems.append(problem(where, text, APPEND_REPLY))
        return Turn(index, "assistant", _call_names({"tool_calls": value}))
    if fields.get("type") == "function_call_output":
        text = _("This is the Responses API's form of a result. Chat Completions takes a tool message.")
        problems.append(problem(where, text, RESULT, id=quoted(fields.get("call_id"))))
        return Turn(index, "tool", reported=True)
    calls = _call_names(fields)
    text = _("A message is a dict with a role, and {value} has none.")
    result_is_due = previous.calls or previous.role == "tool"
    fix = APPEND_REPLY if calls or previous.role == "user" else RESULT if result_is_due else _ASK
    problems.append(problem(where, text, fix, value=quoted(value), id="call.id"))
    return Turn(index, "assistant" if calls else "unclear", calls)


def _read_result(index: int, message: Json, problems: list[Problem]) -> Turn:
    where, call_id, content = f"messages[{index}]", message.get("tool_call_id"), message.get("content")
    if not _is_content(content):
        text = _("A result must be a string, and this is {value}. Turn it into JSON text.")
        problems.append(problem(f"{where}.content", text, '"content": json.dumps(result)', value=quoted(content)))
    return Turn(index, "tool", answers=call_id if isinstance(call_id, str) else "", sent_as=message.get("role"))


def _is_content(content: Any) -> bool:
    parts = as_list(content)
    return isinstance(content, str) or bool(parts) and all("type" in as_dict(part) for part in parts)


def _call_names(message: Json) -> dict[str, Any]:
    """The tool's name for each id. A call without an id is filed under the empty string."""
    calls = plain(message.get("tool_calls"))
    return {
        call["id"] if isinstance(call.get("id"), str) else "": function_of(call).get("name")
        for call in map(as_dict, [calls] if isinstance(calls, dict) else as_list(calls))
    }


def _assistant_problems(where: str, message: Json) -> Iterator[Problem]:
    """The fix for all of these is the same line, so the caller reports only the first."""
    calls, content = plain(message.get("tool_calls")), message.get("content")
    if calls is None:
        if message.get("function_call"):
            text = _("function_call is the deprecated form. Send tools=, and the reply will hold tool_calls.")
            yield problem(f"{where}.function_call", text, APPEND_REPLY)
        if content is None and not (message.get("refusal") or message.get("audio")):
            text = _("This assistant message has no content, and its tool_calls were dropped. Send it as it came.")
            yield problem(f"{where}.tool_calls", text, APPEND_REPLY)
    elif not isinstance(calls, list) or not calls:
        text = _("tool_calls must be a list of one or more calls, or be left out. Send the message as it came.")
        yield problem(f"{where}.tool_calls", text, APPEND_REPLY)
    if content not in (None, []) and not _is_content(content):
        text = _("content must be a string, and this is {value}.")
        yield problem(f"{where}.content", text, APPEND_REPLY, value=quoted(content))
    ids = set()
    for number, call in enumerate(map(as_dict, as_list(calls))):
        yield from _call_problems(f"{where}.tool_calls[{number}]", call)
        if call["id"] in ids:
            text = _("Two calls share the id {id}, so their results cannot be told apart.")
            yield problem(f"{where}.tool_calls[{number}].id", text, APPEND_REPLY, id=quoted(call["id"]))
        ids.add(call["id"])


def _call_problems(where: str, call: Json) -> Iterator[Problem]:
    required = {"id": call.get("id"), "type": call.get("type")}
    is_function = call.get("type") in ("function", None)
    if is_function:
        required["function.name"] = function_of(call).get("name")
    for name, value in required.items():
        if not value or not isinstance(value, str):
            text = _("This call has lost its {name}. Send the assistant message as it came.")
            yield problem(f"{where}.{name}", text, APPEND_REPLY, name=name)
    arguments = function_of(call).get("arguments")
    if is_function and not isinstance(arguments, str):
        text = _("arguments must go back as the string that it came as. Parse it into a variable of your own.")
        yield problem(f"{where}.function.arguments", text, "arguments = json.loads(call.function.arguments)")

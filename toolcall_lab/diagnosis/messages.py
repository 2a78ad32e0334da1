"""Mistakes in the shape of a single Chat Completions message.

Each message is then read as what its author meant, so that pairing does not report the consequences too.
"""

from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnosis import fixes
from toolcall_lab.diagnosis.contents import (
    QUESTION,
    check_arguments,
    check_content,
    check_id,
    check_parts,
    check_result,
    is_content,
)
from toolcall_lab.diagnosis.declarations import check_name
from toolcall_lab.diagnosis.keys import check_keys, fields_of, meant_by
from toolcall_lab.diagnosis.pairing import Call, Turn, check_pairing, result_shape
from toolcall_lab.diagnosis.problem import Problem, advice, problem
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, as_list, function_of, plain, quoted

MAX_ID = 40

_ROLES = ("system", "developer", "user", "assistant", "tool")
_CALL_SHAPE = {"id": ..., "type": "function", "function": {"name": ..., "arguments": ...}}
_OTHER_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant"}


def check_messages(messages: Any) -> list[Problem]:
    if not isinstance(messages, list) or not messages:
        text = _("messages must be a list of one or more messages.")
        return [problem("messages", text, fixes.reshape("messages", [QUESTION]))]
    problems: list[Problem] = []
    turns: list[Turn] = []
    for index, message in enumerate(map(plain, messages)):
        previous = turns[-1] if turns else Turn(-1, "start")
        if isinstance(message, list) and not any(map(function_of, message)):
            problems.append(list_in_list(f"messages[{index}]"))
            turns += [_read(index, plain(inner), previous, []) for inner in message]
        else:
            turns.append(_read(index, message, previous, problems))
    unpaired = check_pairing(turns)
    blocked = {found.param for found in unpaired if found.blocks}
    return [found for found in problems if found.blocks or found.param not in blocked] + unpaired


def list_in_list(where: str) -> Problem:
    return problem(
        where, _("This is a list inside the list. append adds one item; extend adds several."), fixes.spread(where)
    )


def _read(index: int, value: Any, previous: Turn, problems: list[Problem]) -> Turn:
    where, message = f"messages[{index}]", fields_of(value)
    if "role" not in message and "tool_call_id" not in message:
        return _read_stranger(index, value, previous, problems)
    role, content, calls = message.get("role"), message.get("content"), _calls(message)
    if role == "function" and not previous.calls and previous.role != "tool":
        problems += check_result(where, {"content": content or ""}, "content")
        return Turn(index, role)  # the deprecated exchange, which has no ids to pair
    if role in ("tool", "function") or (message.get("tool_call_id") and not calls):
        problems += check_result(where, message, "content")
        call_id = message.get("tool_call_id")
        return Turn(index, "tool", answers=call_id if isinstance(call_id, str) else "", sent_as=role)
    if role not in _ROLES:
        word = role[:64] if isinstance(role, str) else ""
        meant = "assistant" if calls else _OTHER_ROLES.get(word.lower()) or meant_by(word, _ROLES)
        fix = fixes.set_to(f"{where}.role", meant) if meant else fixes.choose(f"{where}.role", _ROLES)
        problems.append(problem(f"{where}.role", _("There is no role {role}."), fix, role=quoted(role)))
        return Turn(index, "assistant" if calls else "unclear", calls)
    problems += check_parts(where, content, {"role": "assistant", "tool_calls": [_CALL_SHAPE]}, result_shape(...))
    if role != "assistant":
        if not is_content(content) and previous.calls:
            return Turn(index, "tool", sent_as=role)
        problems += check_content(where, message)
        return Turn(index, role if is_content(content) else "unclear", content=content)
    problems += check_keys(where, message, ("tool_calls", "tool_call_id"))
    found = list(_assistant_problems(where, message))
    broken = [each for each in found if each.blocks][:1]  # one fix mends them all
    problems += broken or found
    if broken and len(calls) < max(len(as_list(message.get("tool_calls"))), 1):
        return Turn(index, "unclear")  # its calls are lost, or cannot be told apart
    return Turn(index, role, calls)


def _read_stranger(index: int, value: Any, previous: Turn, problems: list[Problem]) -> Turn:
    """Something with no role: often a thing near the one that should have been appended."""
    where, fields = f"messages[{index}]", fields_of(value)
    restore = fixes.restore_reply(where)
    if "choices" in fields or "message" in fields and "finish_reason" in fields:
        choice = as_dict(next(iter(as_list(fields.get("choices"))), fields))
        text = _("This is the whole response, or one of its choices. Only the message inside goes back.")
        problems.append(problem(where, text, restore))
        return Turn(index, "assistant", _calls(as_dict(choice.get("message"))))
    if "function" in fields or any(map(function_of, as_list(value))) or fields.get("type") == "function_call":
        text = _("Calls do not go back on their own. The whole assistant message does, with the calls inside.")
        problems.append(problem(where, text, restore))
        return (
            Turn(index, "unclear") if "call_id" in fields else Turn(index, "assistant", _calls({"tool_calls": value}))
        )
    if fields.get("type") == "function_call_output":
        text = _("This is the Responses API's form of a result. Chat Completions takes a tool message.")
        call_id = fields.get("call_id")
        problems.append(
            problem(where, text, fixes.reshape(where, result_shape(call_id if isinstance(call_id, str) else ...)))
        )
        return Turn(index, "tool", reported=True)
    calls = _calls(fields)
    if previous.calls or previous.role == "tool":
        fix = fixes.reshape(where, result_shape(next(iter(previous.calls), ...)))
    else:
        fix = restore if calls or previous.role == "user" else fixes.reshape(where, QUESTION)
    problems.append(
        problem(where, _("A message is a dict with a role, and {value} has none."), fix, value=quoted(value))
    )
    return Turn(index, "assistant" if calls else "unclear", calls)


def _calls(message: Json) -> dict[str, Call]:
    """A message's calls by id. A call without an id is filed under the empty string."""
    calls = plain(message.get("tool_calls"))
    return {
        _text(call.get("id")): Call(_text(function_of(call).get("name")), _text(function_of(call).get("arguments")))
        for call in map(as_dict, [calls] if isinstance(calls, dict) else as_list(calls))
    }


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _assistant_problems(where: str, message: Json) -> Iterator[Problem]:
    calls, content = plain(message.get("tool_calls")), message.get("content")
    restore = fixes.restore_reply(where)
    if message.get("function_call") and not calls:
        text = _("function_call is the deprecated form of tool_calls.")
        yield advice(f"{where}.function_call", text, fixes.use_tools())
    elif calls == []:
        text = _("OpenAI takes tool_calls only with one or more calls in it.")
        yield advice(f"{where}.tool_calls", text, fixes.leave_out(f"{where}.tool_calls"))
    elif calls is None and content is None and not (message.get("refusal") or message.get("audio")):
        text = _("This assistant message has neither content nor tool_calls. Were they dropped?")
        yield problem(f"{where}.tool_calls", text, restore)
    if not isinstance(calls, list | None):
        yield problem(f"{where}.tool_calls", _("tool_calls must be a list of one or more calls."), restore)
    if content not in (None, []) and not is_content(content):
        text = _("content must be a string, and this is {value}.")
        yield problem(f"{where}.content", text, restore, value=quoted(content))
    ids = set()
    for number, call in enumerate(map(fields_of, as_list(calls))):
        yield from _call_problems(f"{where}.tool_calls[{number}]", call, restore)
        if (call_id := _text(call.get("id"))) in ids:
            text = _("Two calls share the id {id}, so their results cannot be told apart.")
            yield problem(f"{where}.tool_calls[{number}].id", text, restore, id=quoted(call_id))
        ids.add(call_id)


def _call_problems(where: str, call: Json, restore: str) -> Iterator[Problem]:
    lost = _("This call has lost its {name}.")
    if not _text(call.get("id")):
        yield problem(f"{where}.id", lost, restore, name="id")
    yield from check_id(f"{where}.id", _text(call.get("id")), MAX_ID)
    if not _text(call.get("type")):
        yield advice(f"{where}.type", lost, fixes.set_to(f"{where}.type", "function"), name="type")
    if call.get("type") in ("function", "function_call", "tool_use", "tool_call", None):
        name = function_of(call).get("name")
        if _text(name):
            yield from check_name(f"{where}.function.name", name)
        else:
            yield problem(f"{where}.function.name", lost, restore, name="function.name")
        yield from check_arguments(f"{where}.function.arguments", function_of(call).get("arguments"), restore)

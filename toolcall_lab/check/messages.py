"""Comparing the messages that a learner built with the ones that should be sent, as a server reads them."""

import contextlib
import json
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from toolcall_lab.check.hints import Hint, require, shown
from toolcall_lab.language import _
from toolcall_lab.wire import NOT_JSON, Json, as_dict, as_list, calls_of, dump, function_of, parse, plain, text_of

_INSTRUCTIONS = ("system", "developer")
_MOST_OBJECTS = 50


def require_keys(fields: Any, needed: Iterable[str], allowed: Iterable[str] = ()) -> None:
    needed = list(needed)
    require(
        isinstance(fields, dict), _("Give back one dict, with the keys {keys}."), keys=_(", ").join(map(str, needed))
    )
    missing = [key for key in needed if key not in fields]
    extra = [key for key in fields if key not in (*needed, *allowed)]
    values = {"missing": shown(missing[:1])[1:-1], "extra": shown(extra[:1])[1:-1], "fields": shown(fields, 100)}
    several = _("This dict needs {keys} as keys: {fields}")
    require(len(missing) < 2, several, keys=shown(missing)[1:-1], **values)
    both = _("This dict needs {missing} as a key, and {extra} does not belong in it: {fields}")
    require(not (missing and extra), both, **values)
    require(not missing, _("This dict needs {missing} as a key: {fields}"), **values)
    require(not extra, _("Take {extra} out of this dict, where it does not belong: {fields}"), **values)


def carries(content: Any, result: Any) -> bool:
    """Whether the content holds the whole result as JSON. An edited tool's string may also go as it is."""
    text = text_of(plain(content)) if _is_text(content) else None
    return text is not None and (text == result or parse(dump(result)) in _values_in(text))


def require_result(content: Any, result: Any, others: Iterable[Any] = ()) -> None:
    """The content must carry this result, whole and as JSON, and none of the other calls' results."""
    require(_is_text(content), _("A result travels as a string. Turn it into JSON text with json.dumps."))
    text = text_of(plain(content))
    strays = [other for other in others if other != result and carries(text, other)]
    if carries(text, result):
        require(not strays, _("One message holds the results of several calls. Each call gets its own alone."))
        return
    if strays:
        raise Hint(_("The result {other} went to a call that it does not belong to.").format(other=shown(strays[0])))
    require(
        repr(result) not in text,
        _("The result is written as Python, as str() or an f-string writes it. That is not JSON: use json.dumps."),
    )
    require(not carries(parse(text), result), _("The result is encoded twice. Call json.dumps once."))
    require(
        not text.startswith("{") or parse(text) is not NOT_JSON,
        _("This text is not valid JSON. Let json.dumps write it: {text}"),
        text=shown(text),
    )
    raise Hint(_("This call's result is {result}, but you sent {text}.").format(result=dump(result), text=shown(text)))


def _require_tool_message(message: Any, calls: list[Json]) -> None:
    """The message must have the form of a result, and the id of one of these calls."""
    require_keys(message, ("role", "tool_call_id", "content"), allowed=["name"])
    require(message["role"] == "tool", _('A result has the role "tool", not {role}.'), role=shown(message["role"]))
    given = message["tool_call_id"]
    names = {call["id"]: function_of(call)["name"] for call in calls}
    require(given not in names.values(), _("tool_call_id holds the function's name. It takes the call's id."))
    require(
        given in list(names),
        _("tool_call_id is {given}, and no call here has that id. Take the id from the call that you answer."),
        given=shown(given),
    )
    require(message.get("name", names[given]) == names[given], _("name is not the name in the call. Leave it out."))


def require_results(sent: list[Any], calls: list[Json], results: dict[str, Any]) -> None:
    """One tool message for each call, in the calls' order."""
    answered = []
    for message in sent:
        _require_tool_message(message, calls)
        call_id = message["tool_call_id"]
        require(call_id not in answered, _("The call {id} is answered twice. Each call gets one result."), id=call_id)
        answered.append(call_id)
    for call in calls:
        require(call["id"] in answered, _("The call {id} has no result. Every call needs one."), id=call["id"])
    for message in sent:
        if message["tool_call_id"] in results:
            require_result(message["content"], results[message["tool_call_id"]], results.values())
    order = _(
        "The results are not in the calls' order: the one for {id} must come before the one for {other}. "
        "Some models pair results with calls by position, so loop over the calls, and append each result."
    )
    for call, call_id in zip(calls, answered, strict=True):
        require(call["id"] == call_id, order, id=call["id"], other=call_id)


def read_messages(value: Any) -> list[Json]:
    require(isinstance(value, list | tuple), _("The messages must be a list."))
    for number, item in enumerate(map(plain, value), 1):
        fields = as_dict(item)
        if "function" in fields or any(map(function_of, as_list(item))):
            text = _("Item {number} holds calls alone. The whole assistant message goes back, with the calls inside.")
        elif isinstance(item, list):
            text = _("Item {number} is a list inside the list. append adds one message, and extend adds several.")
        elif "choices" in fields or "finish_reason" in fields:
            text = _("Item {number} is a whole response, or one of its choices. Only the message inside goes back.")
        elif "role" not in fields and "tool_call_id" not in fields:
            text = _("Item {number} is {item}. A message is a dict with a role.")
        else:
            continue
        raise Hint(text.format(number=number, item=shown(item)))
    return [as_dict(item) for item in value]


def without_instructions(sent: list[Json]) -> list[Json]:
    """A learner may open a conversation with a system message of their own."""
    own = next((place for place, message in enumerate(sent) if not _is_instruction(message)), len(sent))
    return sent[own:] if any(message.get("role") == "user" for message in sent) else sent


def require_conversation(sent: list[Json], expected: list[Json], results: dict[str, Any]) -> str:
    """expected has no tool messages: those of each call must follow it. Returns a note, if one is due."""
    rest, note = list(sent), ""
    for place, wanted in enumerate(expected):
        _require_next(rest, wanted, expected[:place], expected[place + 1 :])
        note = _require_unchanged(rest.pop(0), wanted) or note
        if calls := calls_of(wanted):
            count = next((n for n, message in enumerate(rest) if not _is_result(message)), len(rest))
            if count < len(calls) and rest[count:]:
                _require_no_intruder(rest[count:], calls, expected[: place + 1], expected[place + 1 :])
            require_results(rest[:count], calls, results)
            del rest[:count]
    if rest:
        _require_not_repeated(rest[0], expected)
        raise Hint(_("The messages should end before {message}.").format(message=shown(rest[0])))
    return note


def _require_no_intruder(rest: list[Json], calls: list[Json], earlier: list[Json], later: list[Json]) -> None:
    """A call still lacks its result, and something else comes next. If that is in order, the result is just missing."""
    _require_not_repeated(rest[0], earlier)
    comes_later = any(message.get("tool_call_id") == call["id"] for message in rest for call in calls)
    require(
        any(_is(rest[0], wanted) for wanted in later) and not comes_later,
        _('Each call\'s result must come next, with the role "tool". In its place stands {message}.'),
        message=shown(rest[0]),
    )


def _require_next(rest: list[Json], wanted: Json, earlier: list[Json], later: list[Json]) -> None:
    """The next message must be the wanted one, or an attempt at it."""
    if rest and _is(rest[0], wanted):
        return
    what = _describe(wanted)
    if rest:
        given = rest[0]
        _require_not_repeated(given, earlier)
        comes_later = any(_is(given, other) for other in later)
        if any(_is(message, wanted) for message in rest):
            order = _("The order is wrong: {what} must come before {message}.")
            require(not (comes_later or _is_result(given)), order, what=what, message=shown(given))
            raise Hint(_("Take out {message}, which is no part of this conversation.").format(message=shown(given)))
        if given.get("role") == wanted["role"] and not comes_later:
            return
        role = _('Give {what} the role "{role}", not {given}.')
        is_miscast = _is(given | {"role": wanted["role"]}, wanted)
        require(not is_miscast, role, what=what, role=wanted["role"], given=shown(given.get("role")))
    raise Hint(_("The messages lack {what}. The server remembers nothing, so it must be sent.").format(what=what))


def _require_not_repeated(message: Json, earlier: list[Json]) -> None:
    for wanted in earlier:
        require(not _is(message, wanted), _("The messages hold {what} twice. Send it once."), what=_describe(wanted))


def _require_unchanged(message: Json, wanted: Json) -> str:
    """Returns a note if the message was rebuilt without a provider's own fields."""
    calls, wanted_calls, content = as_list(message.get("tool_calls")), calls_of(wanted), message.get("content")
    require(
        message.get("tool_calls") or not wanted_calls,
        _("The assistant's message has lost its tool_calls. Send the message itself, as it came."),
    )
    require(
        list(map(_essence, calls)) == list(map(_essence, wanted_calls)),
        _("The calls in the assistant's message are not the ones that came. Send the message itself, as it came."),
    )
    empty = [key for key, value in message.items() if not value and wanted["role"] == "assistant"]
    require_keys(message, ["role"] if wanted_calls else ["role", "content"], allowed=[*wanted, *empty, "name"])
    require(
        _is_text(content) and text_of(plain(content)) == wanted["content"] or wanted_calls and content in (None, ""),
        _("The content of the {role} message should be {expected}, but it is {got}."),
        role=wanted["role"],
        expected=shown(wanted["content"]),
        got=shown(content),
    )
    if any(value and key not in message for key, value in wanted.items()):
        return _("You rebuild the assistant's message. Some providers need fields that this drops: send it as it came.")
    return ""


def _describe(message: Json) -> str:
    if calls_of(message):
        return _("the assistant's message with the call {id}").format(id=calls_of(message)[0]["id"])
    kinds = {
        "user": _("the user's message {text}"),
        "assistant": _("the assistant's answer {text}"),
        "system": _("the system message {text}"),
    }
    return kinds[message["role"]].format(text=shown(message["content"]))


def _is(message: Json, wanted: Json) -> bool:
    if message.get("role") != wanted["role"]:
        return False
    if calls_of(wanted):
        return [call.get("id") for call in calls_of(message)] == [call["id"] for call in calls_of(wanted)]
    return bool(text_of(plain(message.get("content"))) == wanted["content"])


def _essence(call: Any) -> tuple[Any, ...]:
    fields, function = as_dict(call), function_of(call)
    return fields.get("id"), fields.get("type"), function.get("name"), parse(function.get("arguments"))


def _is_result(message: Json) -> bool:
    return message.get("role") == "tool" or "tool_call_id" in message


def _is_instruction(message: Json) -> bool:
    return message.get("role") in _INSTRUCTIONS and _is_text(message.get("content"))


def _is_text(content: Any) -> bool:
    parts = [as_dict(part) for part in as_list(content)]
    are_text = all(part.get("type") == "text" and isinstance(part.get("text"), str) for part in parts)
    return isinstance(content, str) or (bool(parts) and are_text)


def _values_in(text: str) -> list[Any]:
    """What the text stands for as JSON, and every object inside it, so that a result may be wrapped or labelled."""
    values = [] if parse(text) is NOT_JSON else [parse(text)]
    for brace in islice(re.finditer("{", text), _MOST_OBJECTS):
        with contextlib.suppress(ValueError, RecursionError):
            values.append(json.JSONDecoder().raw_decode(text, brace.start())[0])
    return values

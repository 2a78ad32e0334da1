"""Bringing an off-specification reply into line, and saying so, so that the lessons' code can stay plain."""

import hashlib
import re
from typing import Any

from toolcall_lab.language import _
from toolcall_lab.wire import (
    Json,
    as_dict,
    as_list,
    calls_of,
    dump,
    function_of,
    messages_of,
    parse,
    split_thinking,
    text_of,
)

UNPARSED = "unparsed_arguments"

_CALL_MARKUP = re.compile(
    r"<[\w:]{0,20}tool_call|\[TOOL_(CALLS|REQUEST)\]|<function[= ]|<invoke |tool[▁_]calls?[▁_]begin|DSML"
)
_FENCE = re.compile(r"```\w*")
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"?')
_ARGUMENTS_KEY = re.compile(r'"(?:arguments|parameters|args|\w{0,7}input)"\s*:')

# Any other finish_reason, such as length or content_filter, means that the model was stopped.
_OWN_ENDINGS = ("stop", "tool_calls", "tool_call", "tool_use", "function_call", "end_turn", "eos", "eos_token")


def mend_reply(reply: Json, request: Json) -> Json:
    """A Chat Completions reply that plain code can use. The original is left as it was."""
    notes: list[str] = []
    choices = []
    for choice in reply["choices"]:
        reason = choice.get("finish_reason")
        message = mend_message(choice["message"], reason, notes, seed=f"{reply.get('id')}{len(messages_of(request))}")
        has_calls = bool(message.get("tool_calls"))
        if reason == ("stop" if has_calls else "tool_calls"):
            reason = "tool_calls" if has_calls else "stop"
            notes.append(_("set finish_reason to {reason}, to agree with tool_calls").format(reason=reason))
        notes += _remarks(message, request)
        choices.append({**choice, "message": message, "finish_reason": reason})
    report(notes)
    return {**reply, "choices": choices}


def report(notes: list[str]) -> None:
    if notes:
        print(_("Note on this reply: {notes}.").format(notes=_("; ").join(dict.fromkeys(notes))))


def mend_message(original: Json, finish_reason: Any, notes: list[str], seed: str) -> Json:
    """The message within the specification, with each change added to notes. Vendor fields are untouched."""
    message = dict(original)
    if message.get("role") != "assistant":
        message["role"] = "assistant"
        notes.append(_("set role to assistant"))
    if not isinstance(message.get("content"), str | None):
        message["content"] = text_of(message["content"])
        notes.append(_("kept only the text of a content that came in parts"))
    calls = message.get("tool_calls")
    if calls:
        ids: set[str] = set()
        cut_off = bool(finish_reason) and str(finish_reason).lower() not in _OWN_ENDINGS
        message["tool_calls"] = [
            _mend_call(as_dict(call), cut_off, ids, notes, seed)
            for call in (calls if isinstance(calls, list) else [calls])
        ]
        return message
    if calls is not None:
        del message["tool_calls"]
        notes.append(_("removed an empty tool_calls list"))
    if message.get("content") is None:
        message["content"] = ""
        notes.append(_("changed a null content to an empty string"))
    return message


def _mend_call(original: Json, cut_off: bool, ids: set[str], notes: list[str], seed: str) -> Json:
    call = dict(original)
    if not isinstance(call.get("id"), str) or not call["id"].strip() or call["id"] in ids:
        # Nine letters and digits suit every provider, and a hash gives the same id on every replay.
        call["id"] = hashlib.sha256(ascii((seed, len(ids), original)).encode()).hexdigest()[:9]
        notes.append(_("made up an id for a call that had none of its own"))
    ids.add(call["id"])
    if not call.get("type"):
        call["type"] = "function"
        notes.append(_("added the missing type of a call"))
    if call["type"] == "function":
        function = call["function"] = dict(function_of(call))
        if not isinstance(function.get("name"), str) or not function["name"]:
            function["name"] = "unnamed"
            notes.append(_("gave the name unnamed to a call that had none"))
        function["arguments"] = _mend_arguments(function.get("arguments"), cut_off, notes)
    return call


def _mend_arguments(arguments: Any, cut_off: bool, notes: list[str]) -> str:
    if isinstance(arguments, dict):
        notes.append(_("turned arguments from an object into a JSON string"))
        return dump(arguments)
    text = text_of(arguments) if isinstance(arguments, str | None) else dump(arguments)
    if text.strip() in ("", "null") and not cut_off:
        notes.append(_("changed empty arguments to an empty object"))
        return "{}"
    value = parse(text, parse_constant=int)  # int refuses NaN and Infinity, which are not JSON
    if isinstance(value, dict):
        return text
    if isinstance(parse(value, parse_constant=int), dict):
        notes.append(_("decoded arguments that were encoded twice"))
        return str(value)
    # No tool takes this argument, so the call cannot run; and the history stays valid JSON.
    notes.append(_("arguments are not one JSON object, so their text is kept under {name}").format(name=UNPARSED))
    return dump({UNPARSED: text})


def _remarks(message: Json, request: Json) -> list[str]:
    """What cannot be mended, but would puzzle a learner who was not told."""
    answer = split_thinking(text_of(message.get("content")))[1]
    if calls_of(message):
        return []
    if not answer.strip():
        return [] if message.get("refusal") else [_("the model sent no answer and no call")]
    after_results = any(last.get("role") == "tool" for last in messages_of(request)[-1:])
    if is_call_as_text(answer, as_list(request.get("tools")), after_results):
        return [_("the model wrote a call into content as text, which is not a call and must not be run")]
    return []


def is_call_as_text(answer: str, tools: list[Any], after_results: bool = False) -> bool:
    """Whether the text is an attempt at a call, and not an answer that mentions one.

    A model that means to call stops there. Words may lead up to the call, but after results those are its answer.
    """
    names = "|".join(re.escape(str(function_of(tool).get("name"))) for tool in tools)
    if not names:
        return False
    text = _FENCE.sub("", answer).strip()
    if _CALL_MARKUP.search(_INLINE_CODE.sub("", text) or text):
        return True
    text = text.strip("`")
    if re.fullmatch(rf"\[?(?:(?:{names})\([^()]*\)[\s,;]*)+\]?", _STRING.sub("", text)):
        return True
    words, _brace, rest = text.partition("{")
    names_a_tool = rf'"(?:name|tool|tool_name|function|action)"\s*:\s*"(?:{names})"'
    is_call = re.search(names_a_tool, rest) and (_ARGUMENTS_KEY.search(rest) or "," not in rest)
    only_json = not re.search(r"[^\W\d]", re.sub("true|false|null", "", _STRING.sub("", rest)))
    return bool(is_call and only_json and not (after_results and words.strip("[ \n")))

"""Joining a stream's fragments into the message that an unstreamed request would have returned."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from toolcall_lab.errors import CourseError
from toolcall_lab.language import _
from toolcall_lab.replies import failures
from toolcall_lab.replies.mending import mend_message, report
from toolcall_lab.wire import NOT_JSON, Json, as_dict, as_list, clip, dump, parse, text_of

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletionMessage

# Providers repeat these on every fragment. Any other text continues from one fragment to the next.
_LABELS = {"role", "id", "type", "name", "format", "channel", "thought_signature"}


def assemble(chunks: Iterable[Any]) -> ChatCompletionMessage:
    """The first choice of a Chat Completions stream as one message, with reasoning and signatures kept."""
    from openai.types.chat import ChatCompletionMessage

    fields: Json = {}
    details: list[Json] = []
    calls = _Calls()
    finish_reason = reply_id = None
    for chunk in map(as_dict, chunks):
        if failures.error_inside(chunk):
            words = clip(failures.details_of(chunk)["message"], 300)
            raise CourseError(_("The stream ended in an error: {words}").format(words=words))
        for choice in map(as_dict, as_list(chunk.get("choices"))):
            if choice.get("index"):
                continue
            reply_id = reply_id or str(chunk.get("id"))
            finish_reason = finish_reason or choice.get("finish_reason")
            delta = dict(as_dict(choice.get("delta")))
            for fragment in as_list(delta.pop("tool_calls", None)):
                calls.add(as_dict(fragment))
            for fragment in as_list(delta.pop("reasoning_details", None)):
                _add_detail(details, as_dict(fragment))
            if isinstance(delta.get("content"), list):
                delta["content"] = text_of(delta["content"])
            _merge(fields, delta)
    if reply_id is None:
        raise CourseError(_("There are no chunks to assemble. A stream can be read once: keep list(stream)."))

    message = {**_joined(fields), "role": "assistant"}
    if details:
        message["reasoning_details"] = [_joined(detail) for detail in details]
    if calls.found:
        message["tool_calls"] = [{"type": "function", **_joined(call.fields)} for call in calls.found]
    notes: list[str] = []
    message = mend_message(message, finish_reason, notes, seed=reply_id)
    report(notes)
    return ChatCompletionMessage.construct(**message)


class _Text(list[str]):
    """Fragments wait in a list, since adding to a string again and again takes quadratic time."""


def _merge(into: Json, fragment: Json) -> None:
    for name, value in fragment.items():
        held = into.get(name)
        if value is None:
            continue
        if name in _LABELS:
            if value and not held:
                into[name] = value
        elif isinstance(value, str):
            into[name] = held = held if isinstance(held, _Text) else _Text()
            held += [value] if value else []
        elif isinstance(value, dict):
            into[name] = held = held if isinstance(held, dict) else {}
            _merge(held, value)
        elif isinstance(value, list):
            into[name] = held = held if type(held) is list else []
            held += value
        else:
            into[name] = value


def _joined(fields: Json) -> Json:
    return {
        name: "".join(value) if isinstance(value, _Text) else _joined(value) if isinstance(value, dict) else value
        for name, value in fields.items()
    }


def _add_detail(details: list[Json], fragment: Json) -> None:
    """Reasoning text continues its block, signature and all. An encrypted block always comes whole."""
    last = details[-1] if details else {}
    continues = all(last.get(name) == fragment.get(name) for name in ("type", "index"))
    if not details or not continues or "data" in fragment or (last.get("signature") and fragment.get("text")):
        details.append({})
    _merge(details[-1], fragment)


@dataclass
class _Call:
    fields: Json = field(default_factory=dict)
    named_again: bool = False

    def ends_before(self, call_id: Any, name: Any, arguments: str) -> bool:
        """Whether a fragment with this call's index really opens the next call, as some servers send it."""
        function = as_dict(self.fields.get("function"))
        if name and function.get("name"):
            another_id = call_id and self.fields.get("id") and call_id != self.fields["id"]
            if another_id or name != function["name"]:
                return True
        so_far = function.get("arguments") or [""]
        return bool(
            (name or self.named_again)
            and arguments.lstrip().startswith("{")
            and so_far[-1].rstrip().endswith("}")
            and parse("".join(so_far)) is not NOT_JSON
        )


class _Calls:
    def __init__(self) -> None:
        self.found: list[_Call] = []
        self._by_index: dict[str, _Call] = {}
        self._by_index_and_id: dict[tuple[str, str], _Call] = {}

    def add(self, fragment: Json) -> None:
        function = dict(as_dict(fragment.get("function")))
        if not isinstance(function.get("arguments"), str | None):
            function["arguments"] = dump(function["arguments"])
        index, call_id = str(fragment.get("index")), fragment.get("id")
        name, arguments = function.get("name"), function.get("arguments") or ""

        call = self._by_index_and_id.get((index, str(call_id))) if call_id else None
        call = call or self._by_index.get(index)
        if call is None and self.found and not name and (not call_id or call_id == self.found[-1].fields.get("id")):
            call = self.found[-1]
        if call is None or call.ends_before(call_id, name, arguments):
            held = as_dict(call.fields.get("function")) if call else {}
            function["name"] = name or held.get("name")
            call = _Call()
            self.found.append(call)
        else:
            call.named_again = not arguments and (bool(name) or call.named_again)
        self._by_index[index] = self._by_index_and_id[index, str(call_id)] = call
        _merge(call.fields, {**fragment, "index": None, "function": function})

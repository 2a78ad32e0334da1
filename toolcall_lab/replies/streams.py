"""Joining a stream's fragments into the message that an unstreamed request would have returned."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from toolcall_lab.errors import CourseError
from toolcall_lab.language import _
from toolcall_lab.replies import failures
from toolcall_lab.replies.fragments import Calls, joined, merge
from toolcall_lab.replies.mending import mend_message, report
from toolcall_lab.wire import RESPONSES, Json, as_dict, as_list, clip, function_of, parse, quoted, text_of

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletionMessage


def assemble(chunks: Iterable[Any]) -> ChatCompletionMessage:
    """The first choice of a Chat Completions stream as one message, with reasoning and signatures kept.

    It takes the chunks of create(stream=True), or the events of the SDK's stream().
    """
    from openai.types.chat import ChatCompletionMessage

    notes: list[str] = []
    message = _join(chunks, notes)
    report(notes)
    return ChatCompletionMessage.construct(**message)


def is_whole(endpoint: str, chunks: list[Json]) -> bool:
    """False for a stream that can be seen to have broken off."""
    if endpoint == RESPONSES:
        return any(chunk.get("type") in ("response.completed", "response.incomplete") for chunk in chunks)
    try:
        _join(chunks, [])
    except CourseError:
        return False
    return True


def _join(chunks: Iterable[Any], notes: list[str]) -> Json:
    fields: Json = {}
    details: list[Json] = []
    calls = Calls()
    finish_reason = reply_id = None
    for chunk in _chunks_in(chunks):
        if failures.error_inside(chunk):
            words = clip(failures.details_of(chunk)["message"], 300)
            raise CourseError(_("The stream ended in an error: {words}").format(words=words))
        for choice in map(as_dict, as_list(chunk.get("choices"))):
            if choice.get("index"):
                continue
            reply_id = reply_id or str(chunk.get("id"))
            delta = dict(as_dict(choice.get("delta")))
            for fragment in as_list(delta.pop("tool_calls", None)):
                if calls.add(as_dict(fragment)):
                    finish_reason = None  # an earlier one vouches only for what came before it
            finish_reason = finish_reason or choice.get("finish_reason")
            for fragment in as_list(delta.pop("reasoning_details", None)):
                _add_detail(details, as_dict(fragment))
            if isinstance(delta.get("content"), list):
                delta["content"] = text_of(delta["content"])
            merge(fields, delta)
    if reply_id is None:
        raise CourseError(_("There are no chunks to assemble. A stream can be read once: keep list(stream)."))

    message = {**joined(fields), "role": "assistant"}
    if details:
        message["reasoning_details"] = [joined(detail) for detail in details]
    if made := calls.made(notes):
        message["tool_calls"] = made
    if not finish_reason:
        _require_finished(made)
        notes.append(_("the stream gave no finish_reason, so more may have been on its way"))
    return mend_message(message, finish_reason, notes, seed=reply_id)


def _chunks_in(stream: Any) -> Iterator[Json]:
    if not isinstance(stream, Iterable) or isinstance(stream, str) or as_dict(stream):
        raise CourseError(
            _("This is not a stream. Pass what create(stream=True) returns, or what `with stream() as events` gives.")
        )
    for event in stream:
        # The other events of stream() repeat what its chunks say, each with a copy of the whole reply so far.
        kind = _field(event, "type")
        if isinstance(kind, str) and kind.startswith("response."):
            raise CourseError(
                _("assemble cannot read a Responses stream. Its response.completed event holds the whole response.")
            )
        if kind in (None, "chunk", "error") or _field(event, "choices"):
            yield as_dict(_field(event, "chunk") or event)


def _field(event: Any, name: str) -> Any:
    return event.get(name) if isinstance(event, dict) else getattr(event, name, None)


def _require_finished(calls: list[Json]) -> None:
    """Some servers never send a finish_reason. Then only the brace that closes its arguments shows a call's end."""
    for function in map(function_of, calls):
        if not isinstance(parse(function.get("arguments")), dict | str):
            text = _("The stream stopped before the call to {name} was finished, so nothing may be run. Ask again.")
            raise CourseError(text.format(name=quoted(function.get("name"))))


def _add_detail(details: list[Json], fragment: Json) -> None:
    """Reasoning text continues its block, signature and all. An encrypted block always comes whole."""
    last = details[-1] if details else {}
    continues = all(last.get(name) == fragment.get(name) for name in ("type", "index"))
    if not details or not continues or "data" in fragment or (last.get("signature") and fragment.get("text")):
        details.append({})
    merge(details[-1], fragment)

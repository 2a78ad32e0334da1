"""Both rounds in the terminal, with what each one cost."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openai

from toolcall_lab.client.connection import connect
from toolcall_lab.client.replayer import REPLAY_URL
from toolcall_lab.display import show
from toolcall_lab.errors import CourseError
from toolcall_lab.language import _, is_chinese
from toolcall_lab.replies.mending import is_call_as_text
from toolcall_lab.tools import Tool, run_call
from toolcall_lab.wire import Json, clip, function_of, split_thinking


def ask(question: str, with_tools: bool) -> None:
    question = question.encode(errors="surrogateescape").decode(errors="replace")  # as typed, in an ASCII locale too
    if not question:
        raise CourseError(_("The question is empty."))
    if is_chinese(question):
        os.environ.setdefault("TOOLCALL_LANGUAGE", "zh")
    try:
        import weather_tool  # only now, since its descriptions follow the language

        schemas = weather_tool.TOOLS if with_tools else []
        tools = [Tool.from_function(getattr(weather_tool, function_of(schema)["name"])) for schema in schemas]
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        raise CourseError(_("weather_tool.py cannot be used. {reason}").format(reason=reason)) from None
    _both_rounds(question, schemas, tools)


def _both_rounds(question: str, schemas: list[Json], tools: list[Tool]) -> None:
    client, model = connect()
    messages: list[Any] = [{"role": "user", "content": question}]
    request = {"model": model, "messages": messages, **({"tools": schemas} if schemas else {})}
    show(messages)
    reply = _round(1, client, request)
    if reply.tool_calls:
        results = [run_call(call, tools) for call in reply.tool_calls]
        show(results)
        messages += [reply, *results]
        reply = _round(2, client, request)
    answer = split_thinking(reply.content or "")[1]
    if reply.tool_calls or not answer.strip() or is_call_as_text(answer, schemas):
        raise CourseError(_("The model gave no answer in two rounds. Try again, or try another model."))
    if schemas and len(messages) == 1:
        print(_("The model answered without calling a tool, so there is no second round."))


def _round(number: int, client: openai.OpenAI, request: Json) -> Any:
    replayed = client.base_url == REPLAY_URL
    started = time.perf_counter()
    with _waiting(request["model"], visible=not replayed):
        response = client.chat.completions.create(**request)
    milliseconds = round((time.perf_counter() - started) * 1000)
    tokens_in, tokens_out = (getattr(response.usage, name, None) for name in ("prompt_tokens", "completion_tokens"))
    line = _("Round {number}: {model}, {milliseconds} ms, {tokens_in} tokens in, {tokens_out} out").format(
        number=number,
        model=clip(str(response.model or request["model"])),
        milliseconds=milliseconds,
        tokens_in=tokens_in if isinstance(tokens_in, int) else "?",
        tokens_out=tokens_out if isinstance(tokens_out, int) else "?",
    )
    print("\n" + line + (" " + _("(replayed)") if replayed else ""))
    show(response)
    return response.choices[0].message


@contextmanager
def _waiting(model: str, visible: bool) -> Iterator[None]:
    """A line on stderr, which a terminal wipes again when the reply comes."""
    wipe = visible and sys.stderr.isatty()
    line = _("Waiting for {model}...").format(model=clip(model, 40))
    if visible:
        sys.stdout.flush()
        print(line, end="\r" if wipe else "\n", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        if wipe:
            print(" " * (len(line) + 8), end="\r", file=sys.stderr, flush=True)

"""Both rounds in the terminal, with what each one cost."""

import os
import time
from contextlib import nullcontext
from typing import Any

import openai

from toolcall_lab.cli.local import model_when_needed
from toolcall_lab.client.connection import connect_with
from toolcall_lab.client.transport import SOURCE
from toolcall_lab.display import show
from toolcall_lab.errors import CourseError
from toolcall_lab.language import _, is_chinese
from toolcall_lab.replies.mending import is_call_as_text
from toolcall_lab.settings.local import running_server
from toolcall_lab.tools import Tool, run_call
from toolcall_lab.wire import Json, clip, function_of, split_thinking


def ask(question: str, with_tools: bool, local: bool = False) -> None:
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
    with model_when_needed() if local else nullcontext(running_server) as find_local:
        _both_rounds(*connect_with(find_local), question, schemas, tools)


def _both_rounds(client: openai.OpenAI, model: str, question: str, schemas: list[Json], tools: list[Tool]) -> None:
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
    if reply.tool_calls:
        raise CourseError(_("The model gave no answer in two rounds: it asked for another call."))
    if not answer.strip() or is_call_as_text(answer, schemas, after_results=len(messages) > 1):
        raise CourseError(_("The model gave no answer in two rounds. Try again, or try another model."))
    if schemas and len(messages) == 1:
        print(_("The model answered without calling a tool, so there is no second round."))


def _round(number: int, client: openai.OpenAI, request: Json) -> Any:
    started = time.perf_counter()
    raw = client.chat.completions.with_raw_response.create(**request)
    response, replayed = raw.parse(), raw.headers[SOURCE] == "replay"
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

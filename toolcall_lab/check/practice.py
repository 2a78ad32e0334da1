"""A client whose replies are constructed. It judges each request as it arrives."""

import sys
from dataclasses import dataclass
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletionMessage

from toolcall_lab.check import samples
from toolcall_lab.check.declarations import require_tools
from toolcall_lab.check.hints import Hint, require, shown
from toolcall_lab.check.messages import (
    carries,
    read_messages,
    require_conversation,
    require_result,
    without_instructions,
)
from toolcall_lab.check.running import Run, tracing
from toolcall_lab.language import _
from toolcall_lab.wire import CHAT, Json, as_dict, as_list, calls_of, dump, function_of, parse, text_of

MODEL = "practice-model"

_send = openai.OpenAI.request  # a Run takes this method away from every other client


class PracticeClient(openai.OpenAI):
    def request(self, *arguments: Any, **options: Any) -> Any:
        with tracing(None):  # none of this is the learner's code, and tracing would make it slow
            return _send(self, *arguments, **options)

    def __repr__(self) -> str:
        return "<practice client>"


@dataclass
class Script:
    """What the practice model does: a reply with calls for each list of cities, and then an answer."""

    rounds: list[list[str]]
    about: str = ""
    content: str | None = None
    finish_reason: str = "tool_calls"
    invents: bool = False
    ends_with_empty_calls: bool = False

    @property
    def question(self) -> str:
        return samples.question(self.rounds[0]) if self.rounds else _("Hello!")

    @property
    def answer(self) -> str:
        return _("This is practice answer {name}.").format(name=samples.new_id(self.rounds)[-4:])


class PracticeServer:
    def __init__(self, script: Script, run: Run, *, most_requests: int, tools_every_time: bool) -> None:
        self.requests = 0
        self.note = ""
        self._script, self._run = script, run
        self._most_requests, self._tools_every_time = most_requests, tools_every_time
        self._conversation = [samples.user(script.question)]
        self._cities: dict[str, str] = {}
        self._results: dict[str, Any] = {}
        http_client = httpx2.Client(transport=httpx2.MockTransport(self._respond), trust_env=False)
        self.client = PracticeClient(api_key="none", base_url="http://practice.invalid", http_client=http_client)
        run.watched.add(samples.WEATHER_TOOL)

    def _respond(self, sent: httpx2.Request) -> httpx2.Response:
        request = as_dict(parse(sent.read()))
        self.requests += 1
        try:
            require(sent.url.path.endswith(CHAT), _("The practice client answers only chat.completions.create."))
            self._judge(request)
        except Hint as hint:
            self._run.stop(Hint(_("In request {number}: {hint}").format(number=self.requests, hint=hint)))
        message = self._reply(request)
        self._run.last_reply = shown(ChatCompletionMessage.construct(**message))
        finish_reason = self._script.finish_reason if calls_of(message) else "stop"
        choice = {"index": 0, "finish_reason": finish_reason}
        usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
        body = {"id": "chatcmpl-practice", "model": MODEL, "created": 0, "usage": usage}
        if not request.get("stream"):
            return httpx2.Response(200, json=body | {"choices": [choice | {"message": message}]})
        fragments = [call | {"index": index} for index, call in enumerate(calls_of(message))]
        delta = message | {"tool_calls": fragments or None}
        chunk = body | {"object": "chat.completion.chunk", "choices": [choice | {"delta": delta}]}
        return httpx2.Response(200, text=f"data: {dump(chunk)}\n\ndata: [DONE]\n\n")

    def _judge(self, request: Json) -> None:
        require(
            self.requests <= len(self._script.rounds) + 1,
            _("The last reply had no call, so its content was already the answer. There is nothing more to send."),
        )
        require(
            self.requests <= self._most_requests,
            _("This is one request more than the limit, which is {limit}."),
            limit=self._most_requests,
        )
        require(
            request.get("model") == MODEL,
            _("The model is {model}. Name the model that your function is given."),
            model=shown(request.get("model")),
        )
        may_call = self.requests == 1 or self._tools_every_time
        if may_call or request.get("tools") or request.get("tool_choice"):
            require_tools(request.get("tools"))
        if self._tools_every_time and (known := _names(self._run.namespace.get("TOOLS"))):
            for name in _names(request["tools"]):
                require(
                    name in known, _("{name} is offered, and it is not in TOOLS. Send TOOLS as the tools."), name=name
                )
        require(
            request.get("tool_choice") in (None, "auto", "auto" if may_call else "none"),
            _("This tool_choice takes the choice between a call and an answer from the model. Leave it out."),
        )
        sent = without_instructions(read_messages(request.get("messages")))
        if self.requests == 1 and sent and self._script.question in _words_of(sent[0]):
            self._conversation = [samples.user(_words_of(sent[0]))]  # the learner may add words of their own
        require_conversation(sent, self._conversation, {})
        for message in sent:
            if message["role"] == "tool":
                self._judge_result(message["tool_call_id"], message["content"])
        self.note = require_conversation(sent, self._conversation, self._results)

    def _judge_result(self, call_id: str, content: Any) -> None:
        """The result must be one that the learner's own tool gave for this call's city."""
        city, seen = self._cities[call_id], list(self._run.seen)
        results = [result for arguments, result in seen if city.lower() in map(str.lower, map(str, arguments))]
        values = {"tool": samples.WEATHER_TOOL, "city": shown(city), "content": shown(content)}
        if self._script.invents:
            require(not results, _("{tool} was run for a call that names another tool."), **values)
            require(as_dict(parse(content)).get("error"), _("Its result must be the error from run, as JSON text."))
            return
        if None in results:  # an edited tool raised, and what the learner says of that is their own choice
            return
        for result in results or self._ask_tool(city):
            if carries(content, result):
                self._results[call_id] = result
                return
        if results:
            require_result(content, results[0], [result for _arguments, result in seen])
        given = _(", ").join(dict.fromkeys(shown(arguments[0]) for arguments, _result in seen if arguments))
        text = _("A call asks about {city}, but {tool} was run with {given}. Run it with each call's own location.")
        require(not given, text, given=given, **values)
        raise Hint(
            _("{tool} did not run for the call about {city}. As its result, you sent {content}.").format(**values)
        )

    def _ask_tool(self, city: str) -> list[Any]:
        """A tool behind a cache does not run again, so there is nothing to see. The same cache answers here."""
        module = sys.modules.get("weather_tool")
        tool = self._run.namespace.get(samples.WEATHER_TOOL) or getattr(module, samples.WEATHER_TOOL, None)
        try:
            return [tool(city)] if tool else []
        except Exception:
            return []

    def _reply(self, request: Json) -> Json:
        if self.requests > len(self._script.rounds):
            answer: Json = {"role": "assistant", "content": self._script.answer}
            return answer | {"tool_calls": []} if self._script.ends_with_empty_calls else answer
        functions = [function_of(tool) for tool in request["tools"]]
        function = next((one for one in functions if one["name"] == samples.WEATHER_TOOL), functions[0])
        self._run.watched.add(function["name"])
        name, calls = "get_tide" if self._script.invents else function["name"], []
        for place, city in enumerate(self._script.rounds[self.requests - 1]):
            arguments = samples.as_written(_arguments(as_dict(function.get("parameters")), city))
            calls.append(samples.call(arguments, name, seed=(self.requests, place)))
            self._cities[calls[-1]["id"]] = city
        message = {"role": "assistant", "content": self._script.content, "tool_calls": calls}
        if self._script.content:
            message["reasoning_content"] = "The tool will know."
        self._conversation.append(message)
        return message


def _names(tools: Any) -> list[Any]:
    return [function_of(tool).get("name") for tool in as_list(tools)]


def _words_of(message: Json) -> str:
    content = message.get("content")
    return text_of(content) if isinstance(content, str | list) else ""


def _arguments(parameters: Json, city: str) -> Json:
    """The city, and a value for whatever else an edited tool requires."""
    properties = as_dict(parameters.get("properties"))
    place = "location" if "location" in properties else next(iter(properties), "location")
    fillers = {"integer": 1, "number": 1, "boolean": True}
    arguments: Json = {place: city}
    for name in as_list(parameters.get("required")):
        schema = as_dict(properties.get(name))
        choices = as_list(schema.get("enum")) or [
            schema.get("default", fillers.get(str(schema.get("type")), "celsius"))
        ]
        arguments.setdefault(name, choices[0])
    return arguments

"""The check for lesson 07. The learner's function talks to a practice server, so any wording works."""

from typing import Any

import httpx2
import openai

from toolcall_lab.check.verdict import attempt, call, exercise, question, require, require_valid
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, as_list, dump, function_of, messages_of, parse, text_of

_ANSWER = "This is the practice server's answer."
_CITIES = ("Paris", "Tokyo")


class _PracticeServer:
    """Constructed replies: a call for each city to the tool that was declared, and then an answer."""

    def __init__(self, cities: tuple[str, ...]) -> None:
        self.cities = cities
        self.requests: list[Json] = []
        transport = httpx2.MockTransport(self._respond)
        self.client = openai.OpenAI(
            api_key="none", base_url="http://practice.invalid", http_client=httpx2.Client(transport=transport)
        )

    def _respond(self, sent: httpx2.Request) -> httpx2.Response:
        request = as_dict(parse(sent.read()))
        self.requests.append(request)
        require(
            len(self.requests) <= 2,
            _("Two requests are enough. Send the second after the loop, once every call has its result."),
        )
        require_valid(request)
        message: Json = {"role": "assistant", "content": _ANSWER}
        if len(self.requests) == 1:
            require(request.get("tools"), _("The first request must offer the tool: tools=TOOLS."))
            if self.cities:
                message = {"role": "assistant", "content": None, "tool_calls": self._calls(request)}
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "tool_calls" if "tool_calls" in message else "stop",
        }
        return httpx2.Response(200, json={"id": "chatcmpl-practice", "model": "practice", "choices": [choice]})

    def _calls(self, request: Json) -> list[Json]:
        function = function_of(as_list(request["tools"])[0])
        argument = next(iter(as_dict(as_dict(function.get("parameters")).get("properties"))), "location")
        return [call(f"call_{city}", dump({argument: city}), str(function.get("name"))) for city in self.cities]


@exercise
def ask(function: Any) -> None:
    server, asked = _PracticeServer(_CITIES), question()["content"]
    hints = {TypeError: _("Is arguments parsed with json.loads before it is used?")}
    answer = attempt(function, server.client, "practice", asked, hints=hints, may_be_none=True)
    require(server.requests, _("No request arrived. Use the client that your function is given."))
    require(
        len(server.requests) == 2,
        _("The model asked for the tool, and no second request came with the results."),
    )
    messages = messages_of(server.requests[1])
    require(
        any(m["role"] == "user" and asked in text_of(m["content"]) for m in messages),
        _("The second request must still hold the question that your function was given."),
    )
    results = [text_of(m["content"]) for m in messages if m["role"] == "tool"]
    require(
        results,
        _("The second request holds no results. Append the assistant message, then a tool message for each call."),
    )
    require(
        all(list(as_dict(parse(result)).values()) not in ([city] for city in _CITIES) for result in results),
        _("You sent the arguments back. Run get_current_weather, and send what it returns."),
    )
    require(
        not any(_quotes_raw_arguments(result) for result in results),
        _("get_current_weather was given the raw text. Parse the arguments, and pass it the location."),
    )
    require(
        len(set(results)) == len(_CITIES) or "error" in as_dict(parse(results[0])),
        _("Both calls got the same result. Run the function with each call's own arguments."),
    )
    require(answer == _ANSWER, _("Give back the text of the second reply: response.choices[0].message.content."))

    no_call = _("When the first reply has no call, tool_calls is None and its content is already the answer.")
    server = _PracticeServer(())
    answer = attempt(function, server.client, "practice", "Hello!", hints={TypeError: no_call}, may_be_none=True)
    require(answer == _ANSWER and len(server.requests) == 1, no_call)


def _quotes_raw_arguments(result: str) -> bool:
    return "{" in str(as_dict(parse(result)).get("error", ""))

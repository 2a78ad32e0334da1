"""The layer under the SDK: check the request, get a reply from the source, mend the reply."""

import json
from collections.abc import Iterable, Iterator
from typing import Protocol

import httpx2

from toolcall_lab.diagnosis import Problem, diagnose
from toolcall_lab.errors import CourseError, status_error
from toolcall_lab.language import _
from toolcall_lab.replies.mending import mend_reply
from toolcall_lab.wire import CHAT, RESPONSES, Json, parse

SOURCE = "x-toolcall-source"  # a header on each response: replay, local or live
MAX_REQUEST_BYTES = 20_000_000
_PROBLEMS_SHOWN = 5

Reply = Json | Iterable[Json]


class Source(Protocol):
    """Where replies come from. One that is not live says so in request.extensions[SOURCE]."""

    def ask(self, request: httpx2.Request, endpoint: str, body: Json | None) -> Reply: ...

    def close(self) -> None: ...


class CourseTransport(httpx2.BaseTransport):
    def __init__(self, base_url: str, source: Source) -> None:
        self.base_url = base_url
        self._source = source
        self._advice_given: set[str] = set()

    def close(self) -> None:
        self._source.close()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = str(request.url)
        if not url.startswith(self.base_url):
            raise CourseError(_("This client is tied to the provider in .env. Edit .env, then connect() again."))
        endpoint = url.removeprefix(self.base_url).partition("?")[0]
        if len(request.read()) > MAX_REQUEST_BYTES:
            raise CourseError(_("The request is over 20 MB, so it was not sent."))
        body = parse(request.content)
        asks_a_model = endpoint in (CHAT, RESPONSES) and request.method == "POST"
        if asks_a_model:
            self._judge(diagnose(body, endpoint), request)
        reply = self._source.ask(request, endpoint, body if isinstance(body, dict) else None)
        headers = {SOURCE: request.extensions.get(SOURCE, "live")}
        if not isinstance(reply, dict):
            return httpx2.Response(200, headers=headers | {"content-type": "text/event-stream"}, stream=_Events(reply))
        if asks_a_model and endpoint == CHAT:
            reply = mend_reply(reply, body)
        return httpx2.Response(200, headers=headers | {"content-type": "application/json"}, content=json.dumps(reply))

    def _judge(self, problems: list[Problem], request: httpx2.Request) -> None:
        """Refuse a request that cannot work. Give each piece of advice once, and let the request go."""
        if blocking := [problem for problem in problems if problem.blocks]:
            raise _refusal(blocking, request)
        if advice := [problem for problem in problems if str(problem) not in self._advice_given]:
            self._advice_given.update(map(str, advice))
            print(_listed(_("Advice from Tool Call Lab. The request goes ahead as it is."), advice))


class _Events(httpx2.SyncByteStream):
    def __init__(self, chunks: Iterable[Json]) -> None:
        self._chunks = chunks

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            yield f"data: {json.dumps(chunk)}\n\n".encode()
        yield b"data: [DONE]\n\n"

    def close(self) -> None:
        self._chunks = ()  # dropping a live stream's generator hangs up on the provider


def _listed(heading: str, problems: list[Problem]) -> str:
    lines = [heading, *map(str, problems[:_PROBLEMS_SHOWN])]
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(_("diagnose(request) lists {count} more.").format(count=len(problems) - _PROBLEMS_SHOWN))
    return "\n".join(lines)


def _refusal(problems: list[Problem], request: httpx2.Request) -> Exception:
    heading = _("The request was not sent. This explanation is Tool Call Lab's own, not a provider's.")
    first = problems[0]
    body = {"message": first.message, "type": "invalid_request_error", "param": first.param, "code": None}
    return status_error(400, _listed(heading, problems), request, body)

"""Sending a request to a model's server. The key is added here, so the SDK's client never holds it."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import httpx2
import openai

from toolcall_lab.client.waiting import WaitingLine
from toolcall_lab.errors import SettingsError, brief, status_error, stopped
from toolcall_lab.language import _
from toolcall_lab.replies import failures
from toolcall_lab.replies.failures import Failure
from toolcall_lab.settings import Provider, provider_changed
from toolcall_lab.settings.network import Call, http_client
from toolcall_lab.wire import CHAT, NOT_JSON, RESPONSES, Json, as_dict, as_list, clip, dump, is_reply, parse

MAX_REPLY_MEGABYTES = 20
HIDDEN_KEY = "[key hidden]"

# What people type for a server that wants no key, and a model might well write too: "anything", "EMPTY", "1234".
_ORDINARY_WORD = re.compile(r".{0,3}|[A-Za-z][a-z]{,10}|[A-Z]{,11}|\d{,6}")

# Where the Responses API wants a field of Chat Completions that it would refuse.
_IN_RESPONSES: dict[str, Callable[[Any], Json]] = {
    "reasoning_effort": lambda value: {"reasoning": {"effort": value}},
    "verbosity": lambda value: {"text": {"verbosity": value}},
    "max_tokens": lambda value: {"max_output_tokens": value},
    "max_completion_tokens": lambda value: {"max_output_tokens": value},
}


class OwnServer(NamedTuple):
    name: str
    advise: Callable[[Failure], str]


class Live:
    """The provider in .env, or a server of the course's own, which has a name and advice of its own."""

    def __init__(self, provider: Provider, own: OwnServer | None = None) -> None:
        self.provider = provider
        self.server = provider.host
        self._own = own
        self._name = own.name if own else provider.host
        self._advise = own.advise if own else failures.advise
        self._key_is_a_word = bool(_ORDINARY_WORD.fullmatch(provider.key)) or provider.key in provider.model
        try:
            self._http = http_client(provider.base_url)
        except (ValueError, httpx2.InvalidURL):
            raise SettingsError(
                _("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is unusable. It must start with http:// or socks5://.")
            ) from None

    def close(self) -> None:
        self._http.close()

    def ask(self, request: httpx2.Request, endpoint: str, body: Json | None) -> Json | Iterator[Json]:
        """The server's reply, or its chunks as they arrive. Dropping the chunks hangs up."""
        if not self._own and provider_changed(self.provider):
            raise SettingsError(
                _("The settings have changed since connect(), so nothing was sent. Run the cell with connect() again.")
            )
        replies = self._replies(request, endpoint, body)
        first = next(replies)
        if body and body.get("stream"):
            return chain([first], replies)
        next(replies, None)
        return first

    def without_key(self, body: Json) -> Json:
        return as_dict(parse(self._hide_key(dump(body))))

    def _replies(self, request: httpx2.Request, endpoint: str, body: Json | None) -> Iterator[Json]:
        """The one reply, or each chunk of a stream."""
        outgoing = self._outgoing(request, endpoint, body)
        streaming = bool(body and body.get("stream"))
        line = WaitingLine(self._name)
        call = Call(request.extensions["timeout"]["read"] or self.provider.timeout, line.update)
        with self._explained(request, call, line):
            response = call.send(self._http, outgoing)
            software = self._hide_key(response.headers.get("server", ""), even_a_word=True)
            self.server = f"{self.provider.host} {software}".strip()
            pieces = call.read(response, MAX_REPLY_MEGABYTES)
            if streaming and response.is_success and "event-stream" in response.headers.get("content-type", ""):
                for chunk in self._chunks(request, pieces):
                    if _is_progress(chunk):
                        call.waited = 0
                        line.clear()
                    yield chunk
                return
            reply = self._checked(request, response.status_code, b"".join(pieces).decode(errors="replace"))
            expected = is_reply(endpoint, reply) if endpoint in (CHAT, RESPONSES) else isinstance(reply, dict)
            if streaming or not expected:
                words = self._hide_key(dump(reply), even_a_word=True)
                raise self._error(request, Failure("shape", 502, words, "stream" if expected else ""))
            yield reply

    def _outgoing(self, request: httpx2.Request, endpoint: str, body: Json | None) -> httpx2.Request:
        content = request.content
        if body is not None:
            # A model that read the key could repeat it a few letters at a time, where no search would find it.
            content = self._hide_key(dump(self._extra_body(endpoint) | body)).encode(errors="backslashreplace")
        return self._http.build_request(
            request.method,
            self.provider.base_url.copy_with(path=self.provider.base_url.path + endpoint),
            params=request.url.params or None,
            headers=self._headers(request),
            content=content,
            extensions=request.extensions,
        )

    def _extra_body(self, endpoint: str) -> Json:
        if endpoint != RESPONSES:
            return self.provider.extra_body if endpoint == CHAT else {}
        extra: Json = {}
        for name, value in self.provider.extra_body.items():
            extra |= _IN_RESPONSES[name](value) if name in _IN_RESPONSES else {name: value}
        return extra

    def _headers(self, request: httpx2.Request) -> dict[str, str]:
        # The SDK adds these from the environment, where they may belong to another provider.
        foreign = {"openai-organization", "openai-project"} | {
            line.partition(":")[0].strip().lower() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        }
        dropped = foreign | {"authorization", "content-length", "host"}
        headers = {name: value for name, value in request.headers.items() if name not in dropped}
        return headers | ({"authorization": f"Bearer {self.provider.key}"} if self.provider.key else {})

    def _chunks(self, request: httpx2.Request, pieces: Iterator[bytes]) -> Iterator[Json]:
        events = httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=pieces, request=request)
        empty = True
        for event in httpx2.EventSource(events):
            if event.data.startswith("[DONE]"):
                break
            if event.data.strip() and isinstance(chunk := self._checked(request, 200, event.data), dict):
                empty = False
                yield chunk
        if empty:
            raise self._error(request, Failure("empty", 502))

    def _checked(self, request: httpx2.Request, status: int, text: str) -> Any:
        """The JSON in a body, unless the body or its status says that something failed."""
        body = parse(text)
        if 300 <= status < 400 or (body is NOT_JSON and (status < 300 or text.lstrip().startswith("<"))):
            raise self._error(
                request, Failure("page", status, failures.title_of(self._hide_key(text, even_a_word=True)))
            )
        if failed := status if status >= 400 else failures.error_inside(body):
            details = failures.details_of(text if body is NOT_JSON else body)
            words = self._hide_key(details["message"], even_a_word=True)
            details = self.without_key(details) | {"message": words}
            raise self._error(request, Failure("status", failed, words, str(details.get("code") or "")), details)
        # JSON can spell a key with escapes, so look for it in one known spelling.
        return self.without_key(body) if isinstance(body, dict) else body

    def _hide_key(self, text: str, even_a_word: bool = False) -> str:
        """A key that is an ordinary word stays in a conversation, and goes only from what the server says itself."""
        key = self.provider.key
        if self._key_is_a_word and not (even_a_word and len(key) > len("ollama")):
            return text
        return text.replace(key, HIDDEN_KEY).replace(dump(key)[1:-1], HIDDEN_KEY)

    def _message(self, failure: Failure) -> str:
        return f"{failure.describe(self._name)}\n{self._advise(failure)}".strip()

    def _error(self, request: httpx2.Request, failure: Failure, details: Json | None = None) -> Exception:
        message = self._message(failure)
        status = failure.status if failure.status >= 400 else 502
        return status_error(status, message, request, details or {"message": message})

    @contextmanager
    def _explained(self, request: httpx2.Request, call: Call, line: WaitingLine) -> Iterator[None]:
        try:
            yield
        except httpx2.ReadTimeout:
            timeout = openai.APITimeoutError(request)
            timeout.message = self._message(Failure("timeout", words=f"{call.seconds:g}"))
            timeout.args = (timeout.message,)
            raise brief(timeout) from None
        except httpx2.HTTPError as error:
            words = clip(self._hide_key(str(error) or type(error).__name__, even_a_word=True), 200)
            failure = Failure("connection", words=words, code=type(error).__name__)
            raise brief(openai.APIConnectionError(message=self._message(failure), request=request)) from None
        except KeyboardInterrupt:
            raise stopped(self._name) from None
        finally:
            call.close()
            line.clear()


def _is_progress(chunk: Json) -> bool:
    """Whether a chunk adds to the reply. One that only keeps the connection alive does not hold the timeout off."""
    deltas = [as_dict(as_dict(choice).get("delta")) for choice in as_list(chunk.get("choices"))]
    written = [value for delta in deltas for name, value in delta.items() if name != "role"]
    return any([*written, chunk.get("delta"), chunk.get("item")])

"""Sending a request to the provider. The key is held here and nowhere else."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from toolcall_lab.errors import SettingsError, brief, status_error
from toolcall_lab.language import _
from toolcall_lab.replies import failures
from toolcall_lab.settings import Provider
from toolcall_lab.settings.network import http_client
from toolcall_lab.wire import CHAT, NOT_JSON, RESPONSES, Json, as_dict, clip, dump, is_reply, parse

MAX_REPLY_BYTES = 20_000_000
HIDDEN_KEY = "[key hidden]"
_SHORTEST_SECRET = 7  # shorter "keys" are words for local servers, such as "ollama" or "none"


class Live:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.server = provider.host
        try:
            self._http = http_client(provider.base_url)
        except (ValueError, httpx2.InvalidURL):
            raise SettingsError(
                _("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is unusable. It must start with http:// or socks5://.")
            ) from None

    def close(self) -> None:
        self._http.close()

    def ask(self, request: httpx2.Request, endpoint: str, body: Json | None) -> Json | Iterator[Json]:
        """The provider's reply, or its chunks as they arrive."""
        if body is not None and endpoint in (CHAT, RESPONSES):
            body = self.provider.extra_body | body
        outgoing = self._http.build_request(
            request.method,
            self.provider.base_url.copy_with(path=self.provider.base_url.path + endpoint),
            params=request.url.params or None,
            headers=self._headers(request),
            content=request.content if body is None else dump(body).encode(errors="backslashreplace"),
            extensions=request.extensions,
        )
        clock = _Clock(request.extensions["timeout"]["read"] or self.provider.timeout)
        with self._explained(request, clock):
            response = self._http.send(outgoing, stream=True)
        self.server = self._hide_key(f"{self.provider.host} {response.headers.get('server', '')}".strip())
        streaming = bool(body and body.get("stream"))
        if streaming and response.is_success and "event-stream" in response.headers.get("content-type", ""):
            return self._chunks(request, response, clock)
        with self._explained(request, clock):
            text = b"".join(clock.read(response)).decode(errors="replace")
        reply = self._checked(request, response.status_code, text)
        if (
            streaming
            or not isinstance(reply, dict)
            or (endpoint in (CHAT, RESPONSES) and not is_reply(endpoint, reply))
        ):
            message = _("{host} did not send the kind of reply asked for: {words}\nCheck OPENAI_BASE_URL.")
            message = message.format(host=self.provider.host, words=clip(dump(reply), 200))
            raise status_error(502, message, request, {"message": message})
        return reply

    def _headers(self, request: httpx2.Request) -> dict[str, str]:
        # The SDK adds these from the environment, where they may belong to another provider.
        foreign = {"openai-organization", "openai-project"} | {
            line.partition(":")[0].strip().lower() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        }
        dropped = foreign | {"authorization", "content-length", "host"}
        headers = {name: value for name, value in request.headers.items() if name not in dropped}
        return headers | ({"authorization": f"Bearer {self.provider.key}"} if self.provider.key else {})

    def _chunks(self, request: httpx2.Request, response: httpx2.Response, clock: "_Clock") -> Iterator[Json]:
        kind = {"content-type": "text/event-stream"}
        paced = httpx2.Response(200, headers=kind, content=clock.read(response), request=request)
        empty = True
        try:
            with self._explained(request, clock):
                for event in httpx2.EventSource(paced):
                    if event.data.startswith("[DONE]"):
                        break
                    if event.data.strip() and isinstance(chunk := self._checked(request, 200, event.data), dict):
                        empty = False
                        yield chunk
                        clock.restart()
        finally:
            response.close()
        if empty:
            message = _("{host} sent an empty stream. Try again.").format(host=self.provider.host)
            raise status_error(502, message, request, {"message": message})

    def _checked(self, request: httpx2.Request, status: int, text: str) -> Any:
        """The JSON in a body, unless the body or its status says that something failed."""
        body = parse(text)
        # JSON can spell a key with escapes, so look for it in one known spelling.
        text = text if body is NOT_JSON else dump(body)
        hidden = self._hide_key(text)
        if body is not NOT_JSON and hidden != text:
            body = parse(hidden)
        if 300 <= status < 400 or (body is NOT_JSON and (status < 300 or hidden.lstrip().startswith("<"))):
            message = failures.explain_page(self.provider.host, status, hidden)
            raise status_error(status if status >= 400 else 502, message, request, {"message": message})
        failed = status if status >= 400 else failures.error_inside(body)
        if failed:
            details = failures.details_of(hidden if body is NOT_JSON else body)
            raise status_error(failed, failures.explain_status(self.provider.host, failed, details), request, details)
        return body

    def without_key(self, body: Json) -> Json:
        return as_dict(parse(self._hide_key(dump(body))))

    def _hide_key(self, text: str) -> str:
        key = self.provider.key
        if len(key) < _SHORTEST_SECRET:
            return text
        return text.replace(key, HIDDEN_KEY).replace(dump(key)[1:-1], HIDDEN_KEY)

    @contextmanager
    def _explained(self, request: httpx2.Request, clock: "_Clock") -> Iterator[None]:
        try:
            yield
        except httpx2.ReadTimeout:
            message = _("{host} did not answer within {seconds:g} s.\nTry again, or raise TOOLCALL_TIMEOUT.")
            timeout = openai.APITimeoutError(request)
            timeout.message = message.format(host=self.provider.host, seconds=clock.seconds)
            timeout.args = (timeout.message,)
            raise brief(timeout) from None
        except httpx2.HTTPError as error:
            message = _(
                "The connection to {host} failed: {words}\n"
                "Check that the server is running, and check OPENAI_BASE_URL, your network and any proxy."
            ).format(host=self.provider.host, words=clip(self._hide_key(str(error) or type(error).__name__), 200))
            raise brief(openai.APIConnectionError(message=message, request=request)) from None


class _Clock:
    """A socket's timeout never fires on a server that sends blank lines while it stalls. This does."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.restart()

    def restart(self) -> None:
        self._deadline = time.monotonic() + self.seconds

    def read(self, response: httpx2.Response) -> Iterator[bytes]:
        size = 0
        try:
            for data in response.iter_bytes():
                size += len(data)
                if size > MAX_REPLY_BYTES:
                    raise httpx2.ReadError(_("the reply is over 20 MB"))
                if time.monotonic() > self._deadline:
                    raise httpx2.ReadTimeout("")
                yield data
        finally:
            response.close()

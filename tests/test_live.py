import socket
import threading
import traceback

import openai
import pytest

from tests.wire import KEY, QUESTION, assistant, call, chunk, event, reply, result
from toolcall_lab import connect
from toolcall_lab.errors import CourseError


def create(messages=(QUESTION,), **options):
    client, model = connect()
    return client.chat.completions.create(model=model, messages=list(messages), **options)


def everything_shown(error):
    return "\n".join([*traceback.format_exception(error), *error._render_traceback_(), repr(error.body)])


def test_sends_the_key_and_extra_body_but_no_other_providers_headers(live, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-other")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer other\nX-Api-Key: other")
    monkeypatch.setenv("TOOLCALL_EXTRA_BODY", '{"reasoning_effort": "none"}')
    live.send(reply())
    assert create().choices[0].message.content == "It is 28°C."
    (sent,) = live.requests
    assert (sent.path, sent.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert sent.body == {"model": "mock-model", "messages": [QUESTION], "reasoning_effort": "none"}
    assert "other" not in str(sent.headers)
    assert capsys.readouterr().out == f"Live: mock-model at 127.0.0.1:{live.server_port}, with sample weather.\n"


def test_the_client_neither_shows_its_key_nor_takes_it_elsewhere(live):
    client, model = connect()
    assert KEY not in client.api_key
    with pytest.raises(CourseError, match="tied to the provider"):
        client.with_options(base_url=live.url + "/other").chat.completions.create(model=model, messages=[QUESTION])
    assert not live.requests


def test_a_broken_request_costs_nothing_and_is_explained_briefly(live):
    with pytest.raises(openai.BadRequestError) as raised:
        create([QUESTION, assistant(call()), result("wrong")])
    assert not live.requests
    assert (raised.value.status_code, raised.value.param) == (400, "messages[2].tool_call_id")
    shown = "\n".join(raised.value._render_traceback_())
    assert "Tool Call Lab's own" in shown and "call_a" in shown and "completions.create" in shown
    assert len(shown.splitlines()) == 4


def error(message, **more):
    return {"error": {"message": message, **more}}


def minimax(code, message):
    return {"choices": None, "base_resp": {"status_code": code, "status_msg": message}}


@pytest.mark.parametrize(
    ("body", "status", "kind", "words", "step"),
    [
        (error(f"Incorrect API key: {KEY}"), 401, openai.AuthenticationError, "Incorrect API key", "OPENAI_API_KEY"),
        (b'{"error": "bad sk-secret\\/0123456789"}', 401, openai.AuthenticationError, "bad [key", "OPENAI_API_KEY"),
        ("Invalid token", 401, openai.AuthenticationError, "Invalid token", "OPENAI_API_KEY"),
        ([error("API key not valid")], 400, openai.BadRequestError, "API key not valid", "OPENAI_API_KEY"),
        (error("Insufficient Balance"), 402, openai.APIStatusError, "Insufficient Balance", "no credit"),
        (error("Over quota", code="insufficient_quota"), 429, openai.RateLimitError, "Over quota", "no credit"),
        ({"code": 30001, "message": "account balance is insufficient"}, 403, openai.APIError, "balance", "no credit"),
        (error("Slow down"), 429, openai.RateLimitError, "Slow down", "Wait a minute"),
        (error("model 'x' not found"), 404, openai.NotFoundError, "'x' not found", "OPENAI_MODEL"),
        (error("Model Not Exist"), 400, openai.BadRequestError, "Model Not Exist", "OPENAI_MODEL"),
        (error("x does not support tools"), 400, openai.BadRequestError, "does not support", "does not take tools"),
        (b"404 page not found", 404, openai.NotFoundError, "404 page not found", "/v1"),
        (b"<html><title>Bad Gateway</title>", 502, openai.InternalServerError, "Bad Gateway", "Try again"),
        (b"<html><title>Hotel Wi-Fi</title>", 200, openai.APIError, "Hotel Wi-Fi", "sign in"),
        (b"", 302, openai.APIError, "302", "sign in"),
        (minimax(1008, "insufficient balance"), 200, openai.APIError, "insufficient balance", "no credit"),
        (minimax(1004, "login fail"), 200, openai.AuthenticationError, "login fail", "OPENAI_API_KEY"),
        (error("Upstream busy", code=429), 200, openai.RateLimitError, "Upstream busy", "Wait a minute"),
        ({"choices": []}, 200, openai.APIError, '"choices": []', "OPENAI_BASE_URL"),
        (error("\x1b[2Jwiped"), 500, openai.InternalServerError, "\\x1b[2Jwiped", "Try again"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("stream", [False, True])
def test_a_failure_gives_the_providers_words_and_the_next_step(live, body, status, kind, words, step, stream):
    live.send(body, status)
    with pytest.raises(kind) as raised:
        create(stream=stream)
    said, next_step = str(raised.value).splitlines()
    assert words in said and step in next_step
    assert KEY not in everything_shown(raised.value)
    assert len(live.requests) == 1


def test_a_server_that_is_down(live):
    live.shutdown()
    live.server_close()
    with pytest.raises(openai.APIConnectionError, match="server is running") as raised:
        create()
    assert KEY not in everything_shown(raised.value)


@pytest.mark.parametrize("filler", [b"", b"\n", b": keep-alive\n\n"])
def test_a_stalled_server_times_out_even_if_it_sends_filler(live, monkeypatch, filler):
    def stall():
        while not live.finished.wait(0.02):
            yield filler

    monkeypatch.setenv("TOOLCALL_TIMEOUT", "0.2")
    stream = filler.startswith(b":")
    live.send(stall(), kind="text/event-stream" if stream else "application/json")
    with pytest.raises(openai.APITimeoutError, match="within 0.2 s"):
        list(create(stream=stream))


def test_an_endless_reply_is_refused(live):
    live.send(b" " * 1_000_000 for _ in range(25))
    with pytest.raises(openai.APIConnectionError, match="over 20 MB"):
        create()


def test_a_stream_is_passed_on_as_it_arrives(live):
    first_was_read = threading.Event()

    def pieces():
        yield event(chunk(content="It "))
        yield event(chunk(content="arrived" if first_was_read.wait(10) else "was buffered"))
        yield event(error(f"lost {KEY}"))

    live.send(pieces(), kind="text/event-stream")
    stream = create(stream=True)
    assert next(stream).choices[0].delta.content == "It "
    first_was_read.set()
    assert next(stream).choices[0].delta.content == "arrived"
    with pytest.raises(openai.APIError, match=r"lost \[key hidden\]"):
        next(stream)


def test_loopback_goes_round_a_proxy(live, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", live.url)
    live.send(reply())
    create()
    assert live.requests[0].path == "/v1/chat/completions"  # a proxy would have been given the whole address


@pytest.fixture
def elsewhere(live, course):
    settings = course / ".env"
    settings.write_text(settings.read_text().replace(live.url, "http://provider.invalid"))
    return live


def test_an_http_proxy_is_used(elsewhere, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", elsewhere.url)
    elsewhere.send(reply())
    create()
    assert elsewhere.requests[0].path == "http://provider.invalid/v1/chat/completions"


def test_a_socks_proxy_is_used(elsewhere, monkeypatch):
    asked = []

    def serve_as_proxy():
        connection, address = proxy.accept()
        with connection:
            connection.recv(16)
            connection.sendall(b"\x05\x00")
            asked.append(connection.recv(300))
            connection.sendall(b"\x05\x00\x00\x01" + bytes(6))
            elsewhere.finish_request(connection, address)

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=serve_as_proxy, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.getsockname()[1]}")
        elsewhere.send(reply())
        assert create().id == "chatcmpl-1"
    assert b"provider.invalid" in asked[0]

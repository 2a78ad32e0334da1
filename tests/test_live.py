import socket
import threading
import traceback

import openai
import pytest

from tests.wire import KEY, QUESTION, assistant, call, chunk, event, reply, result
from toolcall_lab import connect
from toolcall_lab.errors import CourseError, SettingsError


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


def test_the_requests_own_fields_beat_the_extra_body(live, monkeypatch):
    monkeypatch.setenv("TOOLCALL_EXTRA_BODY", '{"temperature": 1, "model": "other", "seed": 7}')
    live.send(reply())
    create(temperature=0)
    assert live.requests[0].body == {"model": "mock-model", "messages": [QUESTION], "temperature": 0, "seed": 7}


@pytest.mark.parametrize(("options", "effort"), [({}, "none"), ({"reasoning": {"effort": "high"}}, "high")])
def test_the_extra_body_is_put_as_the_responses_api_wants_it(live, monkeypatch, options, effort):
    monkeypatch.setenv("TOOLCALL_EXTRA_BODY", '{"reasoning_effort": "none", "max_tokens": 99, "store": false}')
    live.send({"output": []})
    client, model = connect()
    client.responses.create(model=model, input="Hi", **options)
    expected = {"reasoning": {"effort": effort}, "max_output_tokens": 99, "store": False}
    assert live.requests[0].body == {"model": model, "input": "Hi", **expected}


def edit_env(course, old, new):
    (course / ".env").write_text((course / ".env").read_text().replace(old, new))


@pytest.mark.parametrize("key", ["anything", "Anything", "EMPTY", "mock-model", "x", "1234", "content", "assistant"])
def test_a_key_that_is_an_ordinary_word_leaves_the_conversation_alone(live, course, key):
    edit_env(course, KEY, key)
    live.send(reply(assistant(content=f"Ask me {key}.")))
    question = {"role": "user", "content": f"May I ask {key}?"}
    assert create([question]).choices[0].message.content == f"Ask me {key}."
    assert live.requests[0].body["messages"] == [question]


@pytest.mark.parametrize(
    "key", [KEY, "sk-1234", "sk-secret", "20270102", "abc123", "qWeRtYuIoP", "correcthorsebatterystaple", 'a"b\\c1']
)
def test_any_other_key_reaches_neither_the_model_nor_the_notebook(live, course, key):
    edit_env(course, KEY, key)
    live.send(reply(assistant(content=f"Yours is {key}.")))
    assert (
        create([{"role": "user", "content": f"Is {key} mine?"}]).choices[0].message.content == "Yours is [key hidden]."
    )
    assert live.requests[0].body["messages"][0]["content"] == "Is [key hidden] mine?"


def test_an_error_hides_even_a_key_that_is_a_word(live, course):
    edit_env(course, KEY, "swordfish")
    live.send({"error": {"message": "Wrong key: swordfish"}}, 401)
    with pytest.raises(openai.AuthenticationError, match=r"Wrong key: \[key hidden\]") as raised:
        create()
    assert "swordfish" not in everything_shown(raised.value)


@pytest.mark.parametrize(
    ("old", "new"), [(KEY, "sk-corrected-0123"), ("=live", "=replay"), ("mock-model", "other"), ("http:", "htp:")]
)
def test_a_client_sends_nothing_once_env_has_changed(live, course, old, new):
    client, model = connect()
    edit_env(course, old, new)
    with pytest.raises(SettingsError, match=r"connect\(\) again"):
        client.chat.completions.create(model=model, messages=[QUESTION])
    assert not live.requests


def test_a_comment_in_env_is_no_change(live, course):
    client, model = connect()
    edit_env(course, "TOOLCALL_MODE", "# mine\nTOOLCALL_MODE")
    live.send(reply())
    assert client.chat.completions.create(model=model, messages=[QUESTION]).id == "chatcmpl-1"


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


def test_a_server_that_is_down(live):
    live.shutdown()
    live.server_close()
    with pytest.raises(openai.APIConnectionError, match="server is running") as raised:
        create()
    assert KEY not in everything_shown(raised.value)
    assert "client.chat.completions.create(" in raised.value._render_traceback_()[0]


def test_an_endless_reply_is_refused(live):
    live.send(b" " * 1_000_000 for _ in range(25))
    with pytest.raises(openai.APIConnectionError, match="over 20 MB"):
        create()


def test_a_stream_is_passed_on_as_it_arrives(live):
    first_was_read = threading.Event()

    def pieces():
        yield event(chunk(content="It "))
        yield event(chunk(content="arrived" if first_was_read.wait(10) else "was buffered"))
        yield event({"error": {"message": f"lost {KEY}"}})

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
    edit_env(course, live.url, "http://provider.invalid")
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

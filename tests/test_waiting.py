"""What a learner sees while a server is slow, and what the server sees when the learner gives up."""

import _thread
import json
import socket
import sys
import threading
import time
from types import SimpleNamespace

import httpx2
import openai
import pytest

from tests.test_live import create, edit_env
from tests.wire import chunk, event, reply
from toolcall_lab.client.live import Live, OwnServer
from toolcall_lab.settings import load_settings
from toolcall_lab.wire import CHAT

SSE = "text/event-stream"


def stall(server, filler=b"", first=b""):
    yield first
    while not server.finished.wait(0.02):
        yield filler


def after(seconds, *pieces):
    for piece in pieces:
        time.sleep(seconds)
        yield piece


@pytest.mark.parametrize(
    "filler",
    [
        b"",
        b"\n",
        b": keep-alive\n\n",
        event({"choices": []}),
        event(chunk(role="assistant", content="")),
        event({"type": "keepalive", "sequence_number": 3}),
    ],
)
def test_a_stalled_server_times_out_whatever_filler_it_sends(live, monkeypatch, filler):
    monkeypatch.setenv("TOOLCALL_TIMEOUT", "0.15")
    stream = len(filler) > 1
    live.send(stall(live, filler), kind=SSE if stream else "application/json")
    with pytest.raises(openai.APITimeoutError, match="within 0.15 s"):
        list(create(stream=stream))


@pytest.fixture
def clock(monkeypatch):
    """The course's clock, which moves only when a test moves it."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr("toolcall_lab.settings.network.time", clock)
    return clock


def test_a_stream_can_be_read_long_after_it_was_asked_for(live, clock):
    live.send(after(0.01, *[event(chunk(content=word)) for word in "abc"]), kind=SSE)
    stream = create(stream=True)
    for word in "abc":
        clock.now += 1000
        assert next(stream).choices[0].delta.content == word


def test_a_stream_may_outlast_the_timeout_while_it_has_something_to_say(live, clock):
    def slowly():
        for word in "abcde":
            time.sleep(0.02)
            clock.now += 40
            yield event(chunk(reasoning_content=word))

    live.send(slowly(), kind=SSE)
    assert len(list(create(stream=True))) == 5


@pytest.fixture
def notebook(monkeypatch):
    """What a kernel would be asked to display, in order."""
    drawn = []
    handle = SimpleNamespace(display=lambda data, raw: drawn.append(data), update=lambda data, raw: drawn.append(data))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(DisplayHandle=lambda: handle))
    monkeypatch.setattr("toolcall_lab.client.waiting.in_notebook", lambda: True)
    return drawn


def test_a_quick_reply_draws_nothing(live, notebook, clock):
    live.send(reply())
    create()
    assert notebook == []


def answer_late(live, clock):
    def late():
        time.sleep(0.05)
        clock.now += 3
        yield from after(0.05, b" ", json.dumps(reply()).encode())

    live.send(late())
    create()
    return f"Waiting for 127.0.0.1:{live.server_port}... 3 s"


def test_a_slow_reply_draws_a_line_and_takes_it_away(live, notebook, clock):
    line = answer_late(live, clock)
    assert notebook == [{"text/plain": line}, {}]


@pytest.mark.parametrize("terminal", [True, False])
def test_outside_a_notebook_the_line_goes_to_stderr(live, clock, capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    line = answer_late(live, clock)
    back = "\b" * len(line)
    assert capsys.readouterr().err == line + (back + " " * len(line) + back if terminal else "\n")


def test_without_threads_the_line_is_drawn_at_once(live, notebook, monkeypatch):
    for module in ("settings.network", "client.waiting"):
        monkeypatch.setattr(f"toolcall_lab.{module}.HAS_THREADS", False)
    monkeypatch.setattr("toolcall_lab.settings.network.threading", None)
    live.send(reply())
    assert create().id == "chatcmpl-1"
    assert notebook == [{"text/plain": f"Waiting for 127.0.0.1:{live.server_port}..."}, {}]


@pytest.fixture
def hanging(live, course):
    """A server that sends what it is given and then hangs. The event is set when the client hangs up."""
    hung_up = threading.Event()

    def serve(answer, then):
        connection, _ = listener.accept()
        with connection:
            while not connection.recv(65536).endswith(b"}"):
                pass
            connection.sendall(answer)
            then()
            if not connection.recv(1):
                hung_up.set()

    def start(answer, then=lambda: None):
        threading.Thread(target=serve, args=(answer, then), daemon=True).start()
        return hung_up

    with socket.create_server(("127.0.0.1", 0)) as listener:
        edit_env(course, live.url, f"http://127.0.0.1:{listener.getsockname()[1]}")
        yield start


STREAM_BEGINS = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n"


@pytest.mark.parametrize("answer", [b"", STREAM_BEGINS])
def test_the_stop_button_prints_two_lines_and_hangs_up(hanging, answer):
    hung_up = hanging(answer, then=_thread.interrupt_main)  # as on Windows, this wakes no socket
    with pytest.raises(KeyboardInterrupt) as raised:
        create(stream=bool(answer))
    where, what = raised.value._render_traceback_()
    assert "client.chat.completions.create(" in where and what.startswith("KeyboardInterrupt: Stopped waiting")
    assert hung_up.wait(10)


def test_closing_a_stream_that_was_never_read_hangs_up(hanging):
    hung_up = hanging(STREAM_BEGINS + event(chunk(content="It")))
    stream = create(stream=True)
    stream.close()
    assert hung_up.wait(10)


def test_a_server_of_the_courses_own_has_its_own_name_and_advice_and_ignores_env(live, course):
    server = Live(load_settings().provider, OwnServer("the local model", lambda failure: f"Mind {failure.status}."))
    (course / ".env").unlink()
    live.send({"error": "Loading model"}, 503)
    with pytest.raises(openai.InternalServerError) as raised:
        server.ask(httpx2.Request("POST", live.url, extensions={"timeout": {"read": 9}}), CHAT, {})
    assert str(raised.value) == "the local model said (503): Loading model\nMind 503."

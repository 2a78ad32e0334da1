"""What was not recorded goes to the local model, which a mock stands in for."""

import os
import sys
from contextlib import ExitStack

import openai
import pytest

import weather_tool
from tests.wire import KEY, QUESTION, chunk, event, reply
from toolcall_lab import assemble, connect
from toolcall_lab.cli.local import usual_tools
from toolcall_lab.errors import NotRecorded
from toolcall_lab.settings import uses_sample_weather
from toolcall_lab.settings.local import LocalModelError, LocalServer, announced, cache_folder

OWN = {"role": "user", "content": "A question of my own"}


@pytest.fixture
def local(course, server, monkeypatch):
    """The mock, announced as `start --local` announces its server. It is ready unless `health` says otherwise."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: course / "cache")
    monkeypatch.setenv("TOOLCALL_MODE", "local")
    server.health, server.answer = [], (reply(), 200, {"content-type": "application/json"})
    server.default = lambda sent: server.answer if sent else ({}, server.health.pop(0) if server.health else 200, {})
    with ExitStack() as server.running:
        server.running.enter_context(announced(LocalServer(f"{server.url}/v1/", "Local_key-0123456789", "Small")))
        yield server


def send(question, client=None, **more):
    client = client or connect()[0]
    return client.chat.completions.create(model="SmolLM3-3B", messages=[question], tools=weather_tool.TOOLS, **more)


def asked(server):
    return [request for request in server.requests if request.body]


def test_what_is_recorded_replays_and_the_rest_is_asked_but_not_stored(local, course, capsys):
    assert send(QUESTION).choices[0].message.tool_calls and not local.requests
    assert "Not recorded" not in capsys.readouterr().out
    assert send(OWN).choices[0].message.content == "It is 28°C."
    assert "Not recorded, so Small on this computer answers." in capsys.readouterr().out
    assert asked(local)[0].headers["authorization"] == "Bearer Local_key-0123456789"
    assert {path.name for path in course.iterdir()} == {".env.example", "cache"}


def test_a_stream_comes_from_it_too(local):
    local.answer = (event(chunk(content="Hi")) + event(chunk("stop")), 200, {"content-type": "text/event-stream"})
    assert assemble(send(OWN, stream=True)).content == "Hi"


def test_a_request_waits_for_the_model_to_load(local):
    local.health = [503, 503]
    send(OWN)
    assert not local.health and local.requests[-1].body


@pytest.mark.parametrize("env_file", [f"TOOLCALL_MODE=live\nOPENAI_API_KEY={KEY}", "TOOLCALL_MODE=what", "\0\0\0"])
def test_local_holds_whatever_env_says_and_spends_no_key(local, course, env_file):
    (course / ".env").write_text(env_file)
    send(OWN)
    assert KEY not in str(asked(local)[0].headers) and uses_sample_weather()


def test_another_editor_chooses_it_in_env_and_can_have_real_weather(local, course, monkeypatch, capsys):
    monkeypatch.delenv("TOOLCALL_MODE")
    (course / ".env").write_text("TOOLCALL_MODE=local\nTOOLCALL_WEATHER=open-meteo")
    send(OWN)
    assert asked(local) and not uses_sample_weather() and "Open-Meteo" in capsys.readouterr().out


@pytest.mark.parametrize(("mode", "env_file"), [("replay", "TOOLCALL_MODE=local"), ("", "")])
def test_plain_replay_never_reaches_a_running_model(local, course, monkeypatch, mode, env_file):
    monkeypatch.setenv("TOOLCALL_MODE", mode)
    (course / ".env").write_text(env_file)
    with pytest.raises(NotRecorded):
        send(OWN)
    assert not local.requests


def test_a_kernel_outlives_one_server_and_finds_the_next(local):
    client = connect()[0]
    local.running.close()
    with pytest.raises(LocalModelError, match="start --local"):
        send(OWN, client)
    with announced(LocalServer(f"{local.url}/v1/", "Second_key-0123456789", "Small")):
        send(OWN, client)
    assert "Second_key" in asked(local)[0].headers["authorization"]


def test_what_a_killed_command_left_behind_is_passed_over_and_cleared(local):
    (left,) = cache_folder().iterdir()
    local.health = [404, 404]
    with pytest.raises(LocalModelError, match="no local model is running"):
        send(OWN)
    with announced(LocalServer(f"{local.url}/v1/", "", "Small")):
        assert not left.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="there the user's folder keeps others out")
def test_only_its_user_can_read_the_key(local):
    assert [os.stat(file).st_mode & 0o077 for file in cache_folder().iterdir()] == [0]


def test_a_class_asks_the_teachers_computer_with_no_key_and_hears_when_it_is_busy(course, server, monkeypatch, capsys):
    monkeypatch.setenv("TOOLCALL_CLASS_URL", f"{server.url}/v1/")
    monkeypatch.setenv("TOOLCALL_CLASS_MODEL", "Small")
    server.send(reply())
    server.send({"error": {"message": "Full.", "code": "busy"}}, 503)
    send(OWN)
    assert "Small on the teacher's computer" in capsys.readouterr().out
    assert "authorization" not in server.requests[0].headers
    with pytest.raises(openai.InternalServerError, match="busy. Wait a minute"):
        send(OWN)


def test_the_prompt_that_is_warmed_has_the_lessons_tools():
    assert repr(usual_tools(chinese=False)) == repr(weather_tool.TOOLS)  # the order of keys counts too
    assert "城市" in repr(usual_tools(chinese=True))

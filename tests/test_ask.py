"""toolcall-lab ask."""

import json
import re
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.wire import KEY, QUESTION, assistant, call, reply
from toolcall_lab.cli import main
from toolcall_lab.settings.local import LocalServer, announced

ASKED = QUESTION["content"]


def test_ask_replays_both_rounds(capsys):
    assert main(["ask", ASKED]) == 0
    out = capsys.readouterr().out
    assert re.search(r"get_current_weather\(.*sample data.*assistant\n.*28", out, re.DOTALL)
    assert len(re.findall(r"Round \d: \S+, \d+ ms, \d+ tokens in, \d+ out \(replayed\)", out)) == 2


def test_no_tools_is_one_round(capsys):
    assert main(["ask", *ASKED.split(), "--no-tools"]) == 0
    out = capsys.readouterr().out
    assert "Round 1" in out and "Round 2" not in out and "get_current_weather" not in out


def test_live_it_answers_a_bad_call_with_an_error(live, capsys):
    live.send(reply(assistant(call(), call("call_b", '{"location": "Par'))))
    live.send(reply(usage=None))
    assert main(["ask", ASKED]) == 0
    out = capsys.readouterr().out
    assert "11 tokens in, 7 out\n" in out and "? tokens in" in out and "replayed" not in out
    good, bad = (json.loads(message["content"]) for message in live.requests[1].body["messages"][2:])
    assert good["temperature_c"] == 28 and "Par" in bad["arguments"] and bad["error"]


def test_as_a_check_of_a_provider_it_fails_if_the_tool_is_not_used_to_the_end(live, capsys):
    live.send(reply(assistant(call())))
    live.send(reply(assistant(call("call_b"))))
    assert main(["ask", ASKED]) == 1
    assert "no answer in two rounds" in capsys.readouterr().err


def test_a_call_written_as_text_fails_and_a_plain_answer_is_pointed_out(live, capsys):
    live.send(reply(assistant(content='{"name": "get_current_weather"}')))
    assert main(["ask", ASKED]) == 1
    live.send(reply())
    assert main(["ask", ASKED]) == 0
    assert "without calling a tool" in capsys.readouterr().out


def test_a_failure_is_a_message_and_an_exit_code(live, capsys):
    live.send({"error": {"message": f"Bad key {KEY}"}}, 401)
    assert main(["ask", ASKED]) == 1
    assert "Bad key [key hidden]" in capsys.readouterr().err


def test_an_answer_may_quote_its_call(live):
    live.send(reply(assistant(call())))
    quoting = 'It is 28°C. I used {"name": "get_current_weather", "arguments": {"location": "Shenzhen"}}'
    live.send(reply(assistant(content=quoting)))
    assert main(["ask", ASKED]) == 0


@pytest.fixture
def local(live, course, monkeypatch):
    """The mock as the local model, which notes when it is started and ended. .env names a provider and a key."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: course / "cache")
    monkeypatch.setenv("TOOLCALL_MODE", "live")
    answers = [reply(assistant(call())), reply()]
    live.default = lambda sent: (answers.pop(0) if sent else {}, 200, {})

    class Model(LocalServer):
        wait = wait_until_listening = staticmethod(lambda: None)

    mock = SimpleNamespace(life=[], server=Model(f"{live.url}/local/", "", "Small"), requests=live.requests)

    @contextmanager
    def local_model():
        mock.life.append("started")
        yield mock.server
        mock.life.append("ended")

    monkeypatch.setattr("toolcall_lab.cli.local.local_model", local_model)
    return mock


def test_local_starts_no_model_for_a_recorded_question(local, capsys):
    assert main(["ask", "--local", ASKED]) == 0
    assert capsys.readouterr().out.count("(replayed)") == 2 and not local.life and not local.requests


def test_local_starts_one_model_for_both_rounds_and_spends_no_key(local, capsys):
    assert main(["ask", "--local", "Do I need a coat?"]) == 0
    assert local.life == ["started", "ended"] and "(replayed)" not in capsys.readouterr().out
    assert all(sent.path.startswith("/local/") and KEY not in str(sent.headers) for sent in local.requests)


def test_local_shares_a_model_that_is_running(local):
    with announced(local.server):
        assert main(["ask", "--local", "Do I need a coat?"]) == 0
    assert local.requests and not local.life


@pytest.mark.parametrize(
    ("flags", "has", "words"),
    [(["--local"], "pip", "-m pip install"), (["--local"], "", "uv pip install --python"), ([], "", "start --local")],
)
def test_without_the_extra_or_the_flag_a_miss_gives_the_next_step(flags, has, words, course, monkeypatch, capsys):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: course / "cache")
    monkeypatch.setattr("toolcall_lab.local.server.find_spec", lambda name: name == has)
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert main(["ask", *flags, "Do I need a coat?"]) == 1
    assert words in capsys.readouterr().err and not (course / "cache").exists()

"""Each provider's oddity, through the real SDK and lesson 07's own code."""

import json
import re

import pytest

from scripts import lessons
from tests.wire import assistant, call, reply
from toolcall_lab import connect

LESSON = lessons.code_cells(lessons.read(lessons.ROOT / "notebooks/07_the_whole_exchange.ipynb"))[1].source
GOOD = '{"location": "Shenzhen"}'


@pytest.fixture
def exchange(live, capsys):
    """Run the lesson on these replies. Gives the messages of the last request, and the lines printed."""

    def exchange(first, second=None):
        live.send(first)
        live.send(second or reply())
        client, model = connect()
        capsys.readouterr()
        exec(LESSON, {"client": client, "model": model})
        return live.requests[-1].body["messages"], capsys.readouterr().out.splitlines()

    return exchange


@pytest.mark.parametrize(
    ("first", "note"),
    [
        (reply(assistant(call(arguments=json.loads(GOOD)))), "from an object"),
        (reply(assistant(call(arguments=json.dumps(GOOD)))), "encoded twice"),
        (reply(assistant({"id": "call_a", "function": call()["function"]})), "missing type"),
        (reply(assistant(call()), "stop"), "finish_reason to tool_calls"),
    ],
)
def test_a_reply_is_mended_with_one_line(exchange, first, note):
    messages, printed = exchange(first)
    assert messages[1] == assistant(call())
    assert json.loads(messages[2]["content"])["temperature_c"] == 28
    assert len(printed) == 2 and note in printed[0]


def test_missing_and_repeated_ids_are_made_up(exchange):
    messages, printed = exchange(reply(assistant(call(""), call(None), call("call_a"), call("call_a"))))
    ids = [made["id"] for made in messages[1]["tool_calls"]]
    assert ids == [message["tool_call_id"] for message in messages[2:]]
    assert len(set(ids)) == 4 and ids[2] == "call_a"
    assert all(re.fullmatch("[a-z0-9]{9}", ids[place]) for place in (0, 1, 3))
    assert len(printed) == 2


@pytest.mark.parametrize(
    ("arguments", "finish_reason", "sent_back"),
    [
        ("", "tool_calls", {}),
        ("", "length", {"unparsed_arguments": ""}),
        ('{"location": "Shen', "length", {"unparsed_arguments": '{"location": "Shen'}),
        (GOOD + GOOD, "tool_calls", {"unparsed_arguments": GOOD + GOOD}),
        ('["Shenzhen"]', "tool_calls", {"unparsed_arguments": '["Shenzhen"]'}),
        ('{"location": NaN}', "tool_calls", {"unparsed_arguments": '{"location": NaN}'}),
    ],
)
def test_a_call_that_cannot_run_gets_an_error_and_a_valid_history(exchange, arguments, finish_reason, sent_back):
    messages, printed = exchange(reply(assistant(call(arguments=arguments)), finish_reason))
    history = messages[1]["tool_calls"][0]["function"]["arguments"]
    assert json.loads(history) == sent_back
    assert history in json.loads(messages[2]["content"])["error"]
    assert printed[-1] == "It is 28°C."


@pytest.mark.parametrize(
    "message",
    [
        assistant(call(index=0), content="<think>\nWeather.\n</think>\n", name="MiniMax AI", audio_content=""),
        assistant(call(index=0), content="", reasoning_content=""),
        assistant(call(extra_content={"google": {"thought_signature": "c2ln"}})),
        assistant(call(), reasoning_details=[{"type": "reasoning.text", "text": "Hm.", "signature": "c2ln"}]),
    ],
    ids=["MiniMax", "DeepSeek", "Gemini", "OpenRouter"],
)
def test_vendor_fields_go_back_untouched_and_unremarked(exchange, message):
    messages, printed = exchange(reply(message, base_resp={"status_code": 0, "status_msg": ""}))
    assert messages[1] == message
    assert printed == ["It is 28°C."]


@pytest.mark.parametrize(
    ("first", "note", "answer"),
    [
        (reply(assistant(content="Hi.", tool_calls=[]), "tool_calls"), "empty tool_calls", "Hi."),
        (reply(assistant(content=[{"type": "text", "text": "Hi."}])), "in parts", "Hi."),
        (reply(assistant(content="<tool_call>x</tool_call>")), "as text", "<tool_call>x</tool_call>"),
        (reply(assistant(content='{"name": "get_current_weather"}')), "as text", '{"name": "get_current_weather"}'),
    ],
)
def test_a_reply_without_a_call_ends_the_exchange(exchange, first, note, answer):
    messages, printed = exchange(first)
    assert len(messages) == 1
    assert note in printed[0] and printed[1:] == [answer]


@pytest.mark.parametrize(("second", "note"), [(assistant(call("call_b")), "another tool"), (assistant(), "no answer")])
def test_round_two_without_an_answer_says_so(exchange, second, note):
    _, printed = exchange(reply(assistant(call())), reply(second))
    assert note in printed[0] and "None" not in printed

"""Each provider's oddity, through the real SDK and lesson 07's own code."""

import json
import re

import pytest

from scripts import lessons
from tests.wire import QUESTION, assistant, call, reply, result
from toolcall_lab import connect
from toolcall_lab.replies.mending import is_call_as_text, mend_reply
from weather_tool import TOOLS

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
    ("arguments", "finish_reason", "mended"),
    [
        ("", "tool_calls", {}),
        ("", "length", {"unparsed_arguments": ""}),
        ("", "content_filter", {"unparsed_arguments": ""}),
        ('{"location": "Shen', "length", {"unparsed_arguments": '{"location": "Shen'}),
        (GOOD + GOOD, "tool_calls", {"unparsed_arguments": GOOD + GOOD}),
        ('["Shenzhen"]', "tool_calls", {"unparsed_arguments": '["Shenzhen"]'}),
        ('{"location": NaN}', "tool_calls", {"unparsed_arguments": '{"location": NaN}'}),
    ],
)
def test_a_call_that_cannot_run_gets_an_error_and_a_valid_history(exchange, arguments, finish_reason, mended):
    first = reply(assistant(call(arguments=arguments)), finish_reason)
    (made,) = mend_reply(first, {})["choices"][0]["message"]["tool_calls"]
    assert json.loads(made["function"]["arguments"]) == mended
    messages, printed = exchange(first)
    assert messages[1] == assistant(call(arguments="{}"))
    assert "location" in json.loads(messages[2]["content"])["error"]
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


def test_an_empty_round_two_is_remarked_on(exchange):
    _, printed = exchange(reply(assistant(call())), reply(assistant()))
    assert "no answer and no call" in printed[0] and "None" not in printed


AS_TEXT = f'{{"name": "get_current_weather", "arguments": {GOOD}}}'


@pytest.mark.parametrize("second", [assistant(call("call_b")), assistant(content=f"It is 28°C. I sent:\n{AS_TEXT}")])
def test_another_call_or_an_answer_that_quotes_its_call_is_no_fault(second, capsys):
    mend_reply(reply(second), {"messages": [QUESTION, assistant(call()), result()], "tools": TOOLS})
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("after_results", [False, True])
@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        (AS_TEXT, True),
        (AS_TEXT[:-8], True),
        (f"```json\n[{AS_TEXT}, {AS_TEXT}]\n```", True),
        (f'{{"type": "function", "function": {AS_TEXT}}}', True),
        (f'{{"parameters": {GOOD}, "name": "get_current_weather"}}', True),
        ('[get_current_weather(location="Paris (France)")]', True),
        ('`get_current_weather("Paris")`', True),
        (f"One moment. <tool_call>{AS_TEXT}</tool_call>", True),
        ('"get_current_weather" returned {"temperature_c": 28}', False),
        (f'I called "get_current_weather" with {GOOD}. It is 28°C.', False),
        (f"I sent {AS_TEXT}, and it is 28°C.", False),
        (f'我调用了 {AS_TEXT}，得到 {{"temperature_c": 28}}', False),
        ('{"tool": "get_current_weather", "temperature_c": 28}', False),
        ('get_current_weather("Shenzhen") says that it is 28°C (sunny)', False),
        ("A model writes its call between `<tool_call>` tags.", False),
    ],
)
def test_a_call_as_text_is_told_from_an_answer_that_mentions_one(text, is_call, after_results):
    assert is_call_as_text(text, TOOLS, after_results) is is_call


def test_words_may_lead_up_to_a_call_as_text():
    assert is_call_as_text(f"Let me check.\n```json\n{AS_TEXT}\n```", TOOLS)

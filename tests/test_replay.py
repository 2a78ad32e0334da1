import copy
import json
import re

import openai
import pytest

from scripts import lessons
from tests.wire import QUESTION, assistant, call, result
from toolcall_lab import connect
from toolcall_lab.errors import NotRecorded, RecordingError
from toolcall_lab.replay.recordings import Recordings, file_name
from toolcall_lab.settings.course import RECORDINGS, lay_out, shipped_course
from weather_tool import TOOLS, get_current_weather

WEATHER = get_current_weather("Shenzhen")
SECOND = [QUESTION, assistant(call()), result(content=json.dumps(WEATHER))]


@pytest.fixture
def send():
    client, model = connect()
    assert type(client) is openai.OpenAI

    def send(messages, **options):
        options = {"model": model, "tools": TOOLS, **options}
        return client.chat.completions.create(messages=messages, **options).choices[0].message

    return send


def test_requests_are_answered_in_any_order_and_any_number_of_times(send):
    answer, first = send(SECOND), send([QUESTION])
    assert "28" in answer.content
    assert first.tool_calls[0].function.name == "get_current_weather"
    assert (send([QUESTION]), send(SECOND)) == (first, answer)


def test_spelling_makes_no_difference(send):
    first = send([QUESTION])
    respelled = json.dumps(dict(reversed(WEATHER.items())) | {"temperature_c": 28.0}, indent=2).replace("S", "\\u0053")
    parts = {"role": "user", "content": [{"type": "text", "text": QUESTION["content"]}]}
    for messages in (
        [QUESTION, first, result(first.tool_calls[0].id, respelled)],
        [parts, first.model_dump(), result(first.tool_calls[0].id, respelled, name="get_current_weather")],
        [QUESTION, assistant(call("mine", '{"location":"Shenzhen"}')), result("mine", respelled)],
    ):
        assert send(messages, model="another", tool_choice="auto", stream=False) == send(SECOND)


def test_parallel_results_match_in_any_order_but_not_on_the_wrong_calls(send):
    question = {"role": "user", "content": "What is the weather in Paris and Tokyo today?"}
    first = send([question])
    paris, tokyo = (json.dumps(get_current_weather(city)) for city in ("Paris", "Tokyo"))
    a, b = (made.id for made in first.tool_calls)
    assert "Tokyo" in send([question, first, result(b, tokyo), result(a, paris)]).content
    with pytest.raises(NotRecorded):
        send([question, first, result(a, tokyo), result(b, paris)])


def other_description():
    tools = copy.deepcopy(TOOLS)
    tools[0]["function"]["description"] = "Weather."
    return tools


@pytest.mark.parametrize(
    ("messages", "options", "shown"),
    [
        ([{"role": "user", "content": "What is the weather in Lima today?"}], {}, r"messages\[0\].content\n.*Lima"),
        ([QUESTION], {"tools": other_description()}, r'tools\[0\].function.description\n.*"Weather."'),
        ([QUESTION], {"temperature": 0}, r"temperature\n.*0\n.*\(nothing\)"),
        ([*SECOND[:2], result(content=json.dumps(WEATHER | {"temperature_c": 29}))], {}, r"temperature_c\n.*29\n.*28"),
        ([*SECOND[:2], result(content=str(WEATHER))], {}, r"json.dumps\(result\)"),
    ],
)
def test_a_different_request_misses_and_is_told_how(send, messages, options, shown):
    with pytest.raises(NotRecorded, match=shown) as raised:
        send(messages, **options)
    traceback = "\n".join(raised.value._render_traceback_())
    assert "TOOLCALL_MODE=live" in traceback and "Beijing, Berlin, Cairo" in traceback
    assert len(traceback.splitlines()) <= 16


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:200],
        lambda text: "",
        lambda text: "[]",
        lambda text: text.replace('"choices"', '"choice"'),
        lambda text: text.replace('"provenance"', '"source"'),
        lambda text: text.replace('"format": 1', '"format": 2'),
    ],
)
def test_a_damaged_recording_is_named(course, damage):
    lay_out(course)
    file = course / RECORDINGS / file_name(QUESTION["content"])
    file.write_text(damage(file.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(RecordingError, match=file.name):
        connect()


def test_a_recording_saved_by_a_windows_editor_still_replays(course):
    lay_out(course)
    file = course / RECORDINGS / file_name(QUESTION["content"])
    file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
    client, model = connect()
    assert "28" in client.chat.completions.create(model=model, messages=SECOND, tools=TOOLS).choices[0].message.content


def test_every_recorded_weather_answer_gives_the_tools_temperature():
    checked = set()
    for exchange in Recordings(shipped_course() / RECORDINGS):
        results = [m["content"] for m in exchange.request.get("messages", []) if m["role"] == "tool"]
        if results and not exchange.request.get("stream"):
            answer = exchange.response["choices"][0]["message"]["content"].replace("零下", "-")
            given = re.findall(r'"temperature_c": (-?\d+)', "".join(results))
            assert re.findall(r"(-?\d+) ?(?:°C|degrees|摄氏度|度|℃)", answer) == given, answer
            checked.add(exchange.request["messages"][0]["content"])
    assert checked >= {*lessons.city_questions("en"), *lessons.city_questions("zh")}

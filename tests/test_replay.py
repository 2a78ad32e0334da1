import json
import re
import subprocess
import sys

import openai
import pytest

from scripts import lessons
from tests.course import lay_out
from tests.wire import QUESTION, assistant, call, result
from toolcall_lab import connect
from toolcall_lab.errors import NotRecorded, RecordingError
from toolcall_lab.replay.differences import Difference
from toolcall_lab.replay.matching import key_of
from toolcall_lab.replay.misses import _describe, _excerpts
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.settings.course import RECORDINGS, shipped_course
from toolcall_lab.wire import CHAT, RESPONSES
from weather_tool import SAMPLE_CITIES, TOOLS, get_current_weather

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


def test_results_in_another_order_or_with_swapped_ids_are_another_request(send):
    question = {"role": "user", "content": "What is the weather in Paris and Tokyo today?"}
    first = send([question])
    paris, tokyo = (json.dumps(get_current_weather(city)) for city in ("Paris", "Tokyo"))
    a, b = (made.id for made in first.tool_calls)
    in_order = [question, first, result(a, paris), result(b, tokyo)]
    assert "Tokyo" in send(in_order).content
    swapped = [question, first, result(b, tokyo), result(a, paris)]
    assert key_of(CHAT, {"messages": in_order}) != key_of(CHAT, {"messages": swapped})
    with pytest.raises(NotRecorded, match="each other's ids"):
        send([question, first, result(b, paris), result(a, tokyo)])


def user(text):
    return {"role": "user", "content": text}


@pytest.mark.parametrize("ending", ["", "?", "？", " ?!", "。", "...", "\u3000\n"])
def test_case_spaces_and_closing_punctuation_make_no_difference(send, ending):
    assert send([user(" what is  THE weather\u00a0in shenzhen today" + ending)]) == send([QUESTION])


@pytest.mark.parametrize("typed", ["What is the weather in Shenzhen?", "What is the weather in Shen zhen today?"])
def test_other_words_miss(send, typed):
    with pytest.raises(NotRecorded):
        send([user(typed)])


@pytest.mark.parametrize(
    "words", [["北京今天天气怎么样?"], ["深圳明天会下雨吗?"], ["--no-tools", "北京今天天气怎么样?"]]
)
def test_chinese_questions_work_with_the_ascii_question_mark(words):
    command = [sys.executable, "-m", "toolcall_lab", "ask", *words]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_the_responses_api_is_not_matched_loosely():
    def key(*items):
        made = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
        return key_of(RESPONSES, {"input": [QUESTION, made, *items]})

    output = {"type": "function_call_output", "call_id": "a", "output": '{"x": 1}'}
    assert len({key(output), key(output | {"output": {"x": 1}}), key(result("a", '{"x": 1}'))}) == 3


def edited(old, new):
    assert old in json.dumps(TOOLS)
    return {"tools": json.loads(json.dumps(TOOLS).replace(old, new))}


def miss(send, messages, **options):
    with pytest.raises(NotRecorded) as raised:
        send(messages, **options)
    return "\n".join(raised.value._render_traceback_())


@pytest.mark.parametrize(
    ("messages", "options", "shown"),
    [
        ([user("What is the weather in Lima today?")], {}, r"messages\[0\].content\n.*Lima.*\n.*What is"),
        ([QUESTION], edited("in a city", "in a  city"), r"function.description\n.*a  city.*\n.*a city"),
        ([QUESTION], edited('{"location"', '{"unit": {"type": "string"}, "location"'), r"properties.unit\n"),
        ([QUESTION], edited("parameters", "paramters"), r"tools\[0\].function.paramters\n"),
        ([QUESTION], {"tools": [*edited("get_current", "get_old")["tools"], *TOOLS]}, r"tools\[0\]\n.*get_old"),
        ([{"role": "system", "content": "Rhyme."}, QUESTION], {}, r"messages\[0\].*\n.*Rhyme.*\n.*\nWith"),
        ([*SECOND, assistant(content="Warm."), user("And Lima?")], {}, r"messages\[[34]\]"),
        (SECOND, {"tools": []}, r"here:\n  tools\n"),
        ([QUESTION], {"temperature": 0}, r"temperature\n.*0\n.*\(nothing\)"),
        ([*SECOND[:2], result(content=json.dumps(WEATHER | {"temperature_c": 29}))], {}, r"temperature_c\n.*29\n"),
        (
            [*SECOND[:2], result(content='{"degrees": 3, "sky": "grey"}')],
            {},
            r"here:\n  messages\[2\].content.degrees\n",
        ),
        ([*SECOND[:2], result(content=str(WEATHER))], {}, r"json.dumps\(result\)"),
        ([*SECOND[:2], result(content=json.dumps(json.dumps(WEATHER)))], {}, r"json.dumps\(result\), once"),
        ([*SECOND[:2], result(content="Warm.")], {}, r'"Warm."\n.*\nWith'),
    ],
)
def test_a_miss_names_the_learners_edit_and_leads_with_the_way_to_an_answer(send, messages, options, shown):
    told = miss(send, messages, **options)
    assert re.search(shown, told), told
    assert told.index("start --local") < told.index("differs") < told.index("TOOLCALL_MODE=live")
    assert len(told.splitlines()) <= 16


def test_a_responses_miss_is_compared_with_a_responses_recording():
    client, model = connect()
    tools = [{"type": "function", "strict": False, **TOOLS[0]["function"]}]
    with pytest.raises(NotRecorded, match=r"here:\n  input\[0\].content\n.*Lima"):
        client.responses.create(model=model, tools=tools, input="What is the weather in Lima today?")
    output = {"type": "function_call_output", "call_id": "a", "output": json.dumps(WEATHER)}
    with pytest.raises(NotRecorded, match=r"here:\n  previous_response_id\n"):
        client.responses.create(model=model, tools=tools, input=[output], previous_response_id="resp_1")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('{"temperature_c": 3}', r"input\[2\].output.temperature_c\n"),
        ("cold", r'input\[2\].output\n.*"cold"\n.*\nWith'),
    ],
)
def test_a_responses_miss_uses_that_apis_names(text, shown):
    client, model = connect()
    tools = [{"type": "function", "strict": False, **TOOLS[0]["function"]}]
    (made,) = client.responses.create(model=model, tools=tools, input=[QUESTION]).output
    output = {"type": "function_call_output", "call_id": made.call_id, "output": text}
    with pytest.raises(NotRecorded, match=shown):
        client.responses.create(model=model, tools=tools, input=[QUESTION, made, output])


def test_a_whole_message_is_quoted_as_it_was_sent(send):
    again = [assistant(call("call_b", arguments='{"location": "Lima"}')), result("call_b", '{"degrees": 3}')]
    told = miss(send, [*SECOND, *again])
    assert f"you sent: {json.dumps(again[1])}" in told, told


def test_an_id_inside_a_result_is_not_taken_for_results_out_of_order():
    told = _describe([Difference(("messages", 2, "content", "call_id"), 7, 8)])
    assert told[1] == "  messages[2].content.call_id"


def test_a_difference_late_in_a_long_text_is_in_sight():
    sent, recorded = _excerpts(Difference(("content",), "word " * 50 + "new", "word " * 50 + "old"))
    assert sent.endswith('word new"') and recorded.endswith('word old"') and len(sent) < 100


def test_only_cities_that_would_be_answered_are_offered(send):
    lima = [user("What is the weather in Lima today?")]
    offered = re.search("for: (.*)", miss(send, lima))[1].split(", ")
    assert set(offered) == {city.name for city in SAMPLE_CITIES} | {"Oslo"}
    assert "for: " not in miss(send, lima, temperature=0) + miss(send, [QUESTION], temperature=0)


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
    file = course / RECORDINGS / "lesson-06_send_the_second_request.json"
    file.write_text(damage(file.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(RecordingError, match=file.name):
        connect()


def test_a_recording_saved_by_a_windows_editor_still_replays(course):
    lay_out(course)
    file = course / RECORDINGS / "lesson-06_send_the_second_request.json"
    file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
    client, model = connect()
    assert "28" in client.chat.completions.create(model=model, messages=SECOND, tools=TOOLS).choices[0].message.content


def test_every_recorded_weather_answer_gives_the_tools_temperature():
    checked = set()
    for exchange in Recordings(shipped_course() / RECORDINGS):
        results = [m["content"] for m in exchange.request.get("messages", []) if m["role"] == "tool"]
        if results and exchange.lesson.endswith("variations"):
            answer = exchange.response["choices"][0]["message"]["content"].replace("零下", "-")
            given = re.findall(r'"temperature_c": (-?\d+)', "".join(results))
            assert re.findall(r"(-?\d+) ?(?:°C|degrees|摄氏度|度|℃)", answer) == given, answer
            checked.add(exchange.request["messages"][0]["content"])
    assert checked >= {*lessons.city_questions("en"), *lessons.city_questions("zh")}

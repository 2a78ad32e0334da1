import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion, ChatCompletionMessage

from tests.wire import QUESTION as Q
from tests.wire import assistant, call, reply, result
from toolcall_lab import diagnose
from toolcall_lab.diagnosis import diagnose_responses
from weather_tool import TOOLS, get_current_weather

ONE, TWO = assistant(call()), assistant(call(), call("call_b"))
A, B = result(), result("call_b")
FUNCTION = TOOLS[0]["function"]
SCHEMA = FUNCTION["parameters"]
AT = "tools[0].function.parameters"


@pytest.mark.parametrize(
    ("messages", "param", "words"),
    [
        ([Q, A], "messages[1].role", "answers no call"),
        ([Q, A, B], "messages[1].role", "answers no call"),
        ([Q, ONE, {"role": "tool", "content": "x"}], "messages[2].tool_call_id", '"call_a"'),
        ([Q, ONE, result("nope")], "messages[2].tool_call_id", '"call_a"'),
        ([Q, ONE, result("chatcmpl-1")], "messages[2].tool_call_id", "id of the response"),
        ([Q, ONE, result("get_current_weather")], "messages[2].tool_call_id", "function's name"),
        ([Q, TWO, result("nope"), A], "messages[2].tool_call_id", '"call_b"'),
        ([Q, TWO, A, A], "messages[3].tool_call_id", '"call_b"'),
        ([Q, ONE, A, A], "messages[3].tool_call_id", "del messages[3]"),
        ([Q, ONE, A, B], "messages[3].tool_call_id", "left over"),
        ([Q, ONE, A, B, result("call_c")], "messages[3].tool_call_id", "left over"),
        ([Q, TWO, {"role": "user", "content": "It is 28."}, B], "messages[2].role", '"call_a"'),
        ([Q, ONE], "messages", '"call_a"'),
        ([Q, TWO, A], "messages", '"call_b"'),
        ([Q, ONE, Q], "messages[2].role", '"call_a"'),
        ([Q, TWO, Q, A, B], "messages[2].role", "stands between"),
        ([Q, TWO, A, Q, B], "messages[3].role", "stands between"),
        ([Q, A, B, TWO], "messages[1].role", "before its call"),
        ([Q, ONE, ONE, A], "messages[1]", "twice"),
        ([Q, ONE, A, ONE], "messages[3]", "twice"),
        ([Q, ONE, result(content={"c": 28})], "messages[2].content", "json.dumps"),
        ([Q, ONE, result(content=[28])], "messages[2].content", "json.dumps"),
        ([Q, ONE, result(role="user")], "messages[2].role", '"call_a"'),
        ([Q, ONE, {"role": "user", "content": '{"c": 28}'}], "messages[2].role", '"call_a"'),
        ([Q, ONE, {"role": "user", "content": "It is 28."}], "messages[2].role", '"call_a"'),
        ([Q, ONE, {"role": "function", "name": "f", "content": "x"}], "messages[2].role", '"function"'),
        ([Q, ONE, {"tool_call_id": "call_a", "content": "x"}], "messages[2].role", '"tool"'),
        ([Q, ONE, {"temperature_c": 28}], "messages[2]", "tool_call_id"),
        ([Q, ONE, {"type": "function_call_output", "call_id": "call_a"}], "messages[2]", "Responses"),
        ([Q, TWO, [A, B]], "messages[2]", "extend"),
        ([Q, assistant(), A], "messages[1].tool_calls", "dropped"),
        ([Q, assistant(content=""), A, B], "messages[1].tool_calls", "dropped"),
        ([Q, assistant(content="Hi", tool_calls=[])], "messages[1].tool_calls", "one or more"),
        ([Q, assistant(tool_calls=[]), A], "messages[1].tool_calls", "one or more"),
        ([Q, assistant(tool_calls=call()), A], "messages[1].tool_calls", "one or more"),
        ([Q, assistant(call(arguments={"a": 1})), A], "messages[1].tool_calls[0].function.arguments", "string"),
        ([Q, assistant(call(None)), A], "messages[1].tool_calls[0].id", "lost its id"),
        ([Q, assistant(call(), call()), A, A], "messages[1].tool_calls[1].id", "share the id"),
        ([Q, ChatCompletion.construct(**reply(ONE)), A], "messages[1]", "whole response"),
        ([Q, reply(ONE)["choices"][0], A], "messages[1]", "whole response"),
        ([Q, call(), A], "messages[1]", "on their own"),
        ([Q, TWO["tool_calls"], A, B], "messages[1]", "choices[0].message"),
        ([Q, "", A], "messages[1]", "choices[0].message"),
        ([Q, None, A], "messages[1]", "choices[0].message"),
        ([{"role": "human", "content": "Hi"}], "messages[0].role", '"human"'),
        (["Hi"], "messages[0]", '"role": "user"'),
        ("Hi", "messages", "list"),
    ],
)
def test_a_mistake_in_the_messages_is_one_problem(messages, param, words):
    (problem,) = diagnose({"messages": messages, "tools": TOOLS})
    assert problem.param == param
    assert words in problem.message


def tool(**fields):
    return {"tools": [{"type": "function", "function": FUNCTION | fields}]}


def schema(strict=False, **fields):
    return tool(parameters=SCHEMA | fields, strict=strict)


@pytest.mark.parametrize(
    ("options", "param", "words"),
    [
        ({"tools": [{"type": "function", **FUNCTION}]}, "tools[0].function", "inner dict"),
        ({"tools": [FUNCTION]}, "tools[0].function", "inner dict"),
        ({"tools": [{"function": FUNCTION}]}, "tools[0].type", '"type": "function"'),
        ({"tools": TOOLS[0]}, "tools", "list"),
        ({"tools": [TOOLS]}, "tools[0]", "brackets"),
        ({"tools": [get_current_weather]}, "tools[0]", "never sent"),
        (tool(name="get weather"), "tools[0].function.name", "get_weather"),
        (tool(parameters=SCHEMA["properties"]), AT, "under properties"),
        (schema(properties={"location": {"type": "str"}}), f"{AT}.properties.location.type", '"type": "string"'),
        (schema(properties={"location": {"type": int}}), f"{AT}.properties.location.type", '"type": "integer"'),
        (schema(properties={"location": "string"}), f"{AT}.properties.location", "dict of its own"),
        (schema(required=["city"]), f"{AT}.required", '"city"'),
        (schema(required="location"), f"{AT}.required", '["location"]'),
        (schema(strict=True), AT, "additionalProperties"),
        (schema(strict=True, additionalProperties=False, required=[]), AT, '["location"]'),
        ({"tool_choice": "auto"}, "tool_choice", "together with tools"),
        ({"tools": TOOLS, "tool_choice": "get_current_weather"}, "tool_choice", "To force"),
        ({"functions": [FUNCTION]}, "functions", "deprecated"),
    ],
)
def test_a_mistake_in_the_tools_is_one_problem(options, param, words):
    (problem,) = diagnose({"messages": [Q], **options})
    assert problem.param == param
    assert words in problem.message


def test_the_deprecated_exchange_is_told_to_use_tools_and_nothing_else():
    old = [Q, assistant(function_call=call()["function"]), {"role": "function", "name": "f", "content": "x"}]
    assert [p.param for p in diagnose({"messages": old, "functions": [FUNCTION]})] == [
        "messages[1].function_call",
        "functions",
    ]


@pytest.mark.parametrize("messages", [[Q, A, ONE], [Q, ONE, Q, A], [Q, A, B, TWO], [Q, TWO, Q, A, B], [Q, ONE, A, A]])
def test_the_line_that_moves_or_removes_a_message_really_fixes_it(messages):
    (problem,) = diagnose({"messages": messages})
    exec(problem.message.partition("Fix: ")[2], {"messages": messages})
    assert diagnose({"messages": messages}) == []


def test_separate_mistakes_are_all_found():
    problems = diagnose({"messages": [Q, ONE, result("nope", {"c": 28})], **tool(name="a b")})
    assert {p.param for p in problems} == {"messages[2].content", "messages[2].tool_call_id", "tools[0].function.name"}


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [Q, TWO, B, A, assistant(content="Hi"), Q, ONE, A, ONE, A]},
        {"messages": (Q, ChatCompletionMessage.construct(**ONE, reasoning_content=""), A)},
        {"messages": [{"role": "developer", "content": ""}, Q, ONE, result(content=[{"type": "text", "text": "x"}])]},
        {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:"}}]}]},
        {"messages": [Q, assistant({"id": "call_a", "type": "custom", "custom": {"name": "f", "input": ""}}), A]},
        {"messages": [Q, assistant(refusal="No."), Q], "tools": [{"type": "web_search"}], "tool_choice": "any"},
        {"messages": [Q], **tool(parameters={})},
        {
            "messages": [Q],
            **schema(properties={"location": {"type": ["string", "null"]}, "type": {}, "required": True}),
        },
        {"messages": [Q], **schema(anyOf=[{"properties": {}, "required": ["location"]}], default={"type": "str"})},
    ],
)
def test_no_false_alarm(request_):
    assert diagnose(request_) == []


def test_ten_thousand_messages_with_one_mistake():
    messages = [Q, *(m for n in range(5000) for m in (assistant(call(f"c{n}")), result(f"c{n}")))]
    messages[6000] = result("nope")
    assert [problem.param for problem in diagnose({"messages": messages})] == ["messages[6000].tool_call_id"]


def test_an_endless_schema_is_refused():
    endless = {"type": "object", "properties": {}}
    endless["properties"].update(a=endless, b=endless)
    (problem,) = diagnose({"messages": [Q], **tool(parameters=endless)})
    assert "50 levels" in problem.message


def test_the_responses_api_has_its_two_mistakes_explained():
    items = [Q, {"type": "function_call", "call_id": "call_a"}, {"type": "function_call_output", "call_id": "fc_1"}]
    assert [p.param for p in diagnose_responses({"input": items, "tools": TOOLS})] == [
        "tools[0].name",
        "input[2].call_id",
    ]
    assert diagnose_responses({"input": items[2:], "previous_response_id": "resp_1"}) == []


WORDS = st.sampled_from(
    ["role", "tool", "assistant", "content", "tool_calls", "tool_call_id", "id", "type", "function", "name", "choices"]
    + ["arguments", "parameters", "properties", "required", "strict", "items", "anyOf", "object", "{0}", "message"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)


def with_one_value_replaced(value, junk):
    yield junk
    if isinstance(value, dict):
        yield from ({**value, key: new} for key in value for new in with_one_value_replaced(value[key], junk))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ([*value[:at], new, *value[at + 1 :]] for new in with_one_value_replaced(item, junk))


@given(JSON)
def test_any_json_anywhere_gives_problems_and_no_crash(junk):
    good = {"messages": [Q, TWO, A, B], "tool_choice": "auto", **schema(strict=True, additionalProperties=False)}
    for request in with_one_value_replaced(good, junk):
        assert all(problem.param and problem.message for problem in diagnose(request))

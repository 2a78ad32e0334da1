import copy
import json
import re
from collections import deque
from pathlib import Path

import openai
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion, ChatCompletionMessage

from tests.following import follow
from tests.wire import QUESTION as Q
from tests.wire import assistant, call, reply, result
from toolcall_lab import connect, diagnose
from weather_tool import TOOLS, get_current_weather

ONE, TWO = assistant(call()), assistant(call(), call("call_b"))
A, B = result(), result("call_b")
FUNCTION = TOOLS[0]["function"]
SCHEMA = FUNCTION["parameters"]
FLAT = {"type": "function", **FUNCTION}
AT = "tools[0].function.parameters"
CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_a", **call()["function"]}
CALL_B = CALL | {"id": "fc_2", "call_id": "call_b"}
OUTPUT = {"type": "function_call_output", "call_id": "call_a", "output": "28"}
OUTPUT_B = OUTPUT | {"call_id": "call_b"}
OWN = {**FUNCTION, **SCHEMA, "tools": TOOLS[0], "input": Q, "enum": "a", "anyOf": [SCHEMA], "tool_call_id": "call_a"}
OWN |= {"id": "call_a", "call_id": "call_a", "arguments": "{}"}


Stop = pydantic.create_model("Stop", city=str, days=(int | None, None))
Trip = pydantic.create_model("Trip", stops=list[Stop], first=Stop)


def unshared(value):
    if isinstance(value, dict):
        return {key: unshared(inner) for key, inner in value.items()}
    return list(map(unshared, value)) if isinstance(value, list) else value


def expect(request, param, words, blocks):
    """The one problem is found, and doing what its fix says leaves none."""
    request = unshared(request)
    (problem,) = diagnose(request)
    assert (problem.param, problem.blocks) == (param, blocks)
    assert words in problem.message
    made = [CALL] if "input" in request else [TWO if "call_b" in str(request) else ONE]
    follow(request, problem, unshared(OWN | {"reply": made}))
    assert diagnose(request) == []


@pytest.mark.parametrize(
    ("messages", "param", "words"),
    [
        ([Q, A], "messages[1].role", "answers no call"),
        ([Q, A, B], "messages[1].role", "answers no call"),
        ([Q, ONE, {"role": "tool", "content": "x"}], "messages[2].tool_call_id", '"call_a"'),
        ([Q, ONE, result("nope")], "messages[2].tool_call_id", '"call_a"'),
        ([Q, ONE, result("chatcmpl-1")], "messages[2].tool_call_id", "id of the response"),
        ([Q, ONE, result("chatcmpl-tool-1")], "messages[2].tool_call_id", "No call in"),
        ([Q, ONE, result("get_current_weather")], "messages[2].tool_call_id", "function's name"),
        ([Q, TWO, result("nope"), A], "messages[2].tool_call_id", '"call_b"'),
        ([Q, TWO, A, A], "messages[3].tool_call_id", '"call_b"'),
        ([Q, ONE, A, A], "messages[3].tool_call_id", "run twice"),
        ([Q, ONE, A, A, A], "messages[3].tool_call_id", "messages[3] and messages[4]"),
        ([Q, TWO, A, B, A, B], "messages[4].tool_call_id", "messages[4] and messages[5]"),
        ([Q, ONE, A, B], "messages[3].tool_call_id", "left over"),
        ([Q, ONE, A, B, result("call_c")], "messages[3].tool_call_id", "left over"),
        ([Q, TWO, {"role": "user", "content": "It is 28."}, B], "messages[2].role", '"call_a"'),
        ([Q, ONE], "messages", '"call_a"'),
        ([Q, TWO, A], "messages", '"call_b"'),
        ([Q, TWO, Q], "messages[2].role", '"call_a" and "call_b"'),
        ([Q, assistant(*(call(f"c{n}") for n in range(9)))], "messages", '"c8"'),
        ([Q, TWO, Q, A, B], "messages[2].role", "stands between"),
        ([Q, TWO, A, Q, Q, B], "messages[4].role", "stands between"),
        ([Q, A, B, TWO], "messages[1].role", "before its call"),
        ([Q, ONE, ONE, A], "messages[1]", "twice"),
        ([Q, ONE, A, ONE], "messages[3]", "twice"),
        ([Q, TWO, A, TWO, B], "messages[3]", "goes in once"),
        ([Q, ONE, result(content={"天气": 28})], "messages[2].content", "ensure_ascii=False"),
        ([Q, ONE, result(content=[28])], "messages[2].content", "json.dumps"),
        ([Q, ONE, result(content=[{"type": "rain"}])], "messages[2].content", "json.dumps"),
        ([Q, ONE, result(content=None)], "messages[2].content", "None"),
        ([Q, ONE, {"role": "tool", "tool_call_id": "call_a"}], "messages[2].content", "missing"),
        ([Q, ONE, {"role": "tool", "tool_call_id": "call_a", "result": "28"}], "messages[2].result", "to content"),
        ([{"role": "user", "contnet": "Hi"}], "messages[0].contnet", "to content"),
        ([Q, ONE, result(role="user")], "messages[2].role", '"call_a"'),
        ([Q, ONE, {"role": "user", "content": '{"c": 28}'}], "messages[2].role", '"call_a"'),
        ([Q, ONE, {"role": "user", "content": {"c": 28}}], "messages[2].role", '"call_a"'),
        ([Q, ONE, {"role": "user", "content": "It is 28."}], "messages[2].role", '"call_a"'),
        ([Q, ONE, {"role": "function", "name": "f", "content": "x"}], "messages[2].role", '"function"'),
        ([Q, ONE, {"tool_call_id": "call_a", "content": "x"}], "messages[2].role", '"tool"'),
        ([Q, ONE, {"temperature_c": 28}], "messages[2]", "tool_call_id"),
        ([Q, ONE, OUTPUT], "messages[2]", "Responses"),
        ([Q, TWO, [A, B]], "messages[2]", "extend"),
        ([Q, assistant(), A], "messages[1].tool_calls", "dropped"),
        ([Q, assistant(content=""), A, B], "messages[1].tool_calls", "dropped"),
        ([Q, assistant(tool_calls=[]), A], "messages[1].tool_calls", "dropped"),
        ([Q, assistant(tool_calls=call()), A], "messages[1].tool_calls", "one or more"),
        ([Q, assistant(call(arguments=None)), A], "messages[1].tool_calls[0].function.arguments", "string"),
        ([Q, assistant(call(None)), A], "messages[1].tool_calls[0].id", "lost its id"),
        ([Q, assistant(call(), call()), A, B], "messages[1].tool_calls[1].id", "share the id"),
        ([Q, ChatCompletion.construct(**reply(ONE)), A], "messages[1]", "whole response"),
        ([Q, reply(ONE)["choices"][0], A], "messages[1]", "whole response"),
        ([Q, call(), A], "messages[1]", "on their own"),
        ([Q, TWO["tool_calls"], A, B], "messages[1]", "choices[0].message"),
        ([Q, "", A], "messages[1]", "choices[0].message"),
        ([Q, None, A], "messages[1]", "choices[0].message"),
        ([{"role": "human", "content": "Hi"}], "messages[0].role", '"user"'),
        ([{"role": "user", "content": 3}], "messages[0].content", "string"),
        (["Hi"], "messages[0]", '"role": "user"'),
        ("Hi", "messages", "list"),
    ],
)
def test_a_broken_conversation_blocks(messages, param, words):
    expect({"messages": messages, "tools": TOOLS}, param, words, blocks=True)


TOOL_USE = {"type": "tool_use", "id": "call_a", "name": "f", "input": {}}


@pytest.mark.parametrize(
    ("messages", "param", "words"),
    [
        ([Q, assistant(content="Hi", tool_calls=[])], "messages[1].tool_calls", "one or more"),
        ([Q, ONE, A, ONE, A], "messages[3]", "run twice"),
        ([Q, TWO, A, B, TWO, A, B, TWO, A, B], "messages[4]", "run twice"),
        ([Q, assistant(call(arguments={"a": 1})), A], "messages[1].tool_calls[0].function.arguments", "string"),
        ([Q, assistant(call(arguments="{'a': 1}")), A], "messages[1].tool_calls[0].function.arguments", "not JSON"),
        ([Q, assistant(call(name="multi.use")), A], "messages[1].tool_calls[0].function.name", "multi_use"),
        ([Q, assistant(call("c" * 41)), result("c" * 41)], "messages[1].tool_calls[0].id", "at most 40"),
        ([Q, assistant(call(type=None)), A], "messages[1].tool_calls[0].type", '"function"'),
    ],
)
def test_a_history_that_some_provider_takes_is_advice(messages, param, words):
    expect({"messages": messages, "tools": TOOLS}, param, words, blocks=False)


def tool(**fields):
    return {"tools": [{"type": "function", "function": FUNCTION | fields}]}


def schema(strict=False, **fields):
    return tool(parameters=SCHEMA | fields, strict=strict)


def days(described, **fields):
    return schema(properties=SCHEMA["properties"] | {"days": described}, **fields)


def choice(value):
    return {"tools": TOOLS, "tool_choice": value}


FORCED = {"type": "function", "function": {"name": "get_current_weather"}}
CLOSED = {"strict": True, "additionalProperties": False, "required": ["location", "days"]}
UNDECLARED = {"name": "f", "description": "d"}


@pytest.mark.parametrize(
    ("options", "param", "words"),
    [
        ({"tools": [FLAT]}, "tools[0].function", "inner dict"),
        ({"tools": [FUNCTION]}, "tools[0].function", "inner dict"),
        ({"tools": [TOOLS[0] | {"type": "get_current_weather"}]}, "tools[0].type", '"function"'),
        ({"tools": TOOLS[0]}, "tools", "list"),
        ({"tools": [TOOLS]}, "tools[0]", "brackets"),
        ({"tools": [get_current_weather]}, "tools[0]", "never sent"),
        (tool(name=None), "tools[0].function.name", "needs a name"),
        (tool(description=("a",)), "tools[0].function.description", "comma"),
        (tool(parameters=json.dumps(SCHEMA)), AT, "type object"),
        (days({"type": "int"}), f"{AT}.properties.days.type", 'to "integer"'),
        (days({"type": float}), f"{AT}.properties.days.type", 'to "number"'),
        (days({"type": "date"}), f"{AT}.properties.days.type", "one of these"),
        (days({"type": ["integer", None]}), f"{AT}.properties.days.type", 'to ["integer", "null"]'),
        (days({"type": "string", "enum": "a, b"}), f"{AT}.properties.days.enum", "list"),
        (days("integer"), f"{AT}.properties.days", '{"type": "integer"}'),
        (days({"type": "array", "items": "string"}), f"{AT}.properties.days.items", '{"type": "string"}'),
        (days({"type": "integer"}, required="location"), f"{AT}.required", 'to ["location"].'),
        (schema(properties=["location"]), f"{AT}.properties", "dict"),
        (schema(properties={"a": {}, "required": ["a"]}, required=[]), f"{AT}.properties.required", "beside"),
        (choice("requierd"), "tool_choice", 'to "required"'),
        (choice("yes"), "tool_choice", "one of these"),
        (choice(True), "tool_choice", "one of these"),
        (choice({"type": "auto"}), "tool_choice", 'to "auto"'),
        (choice("get_current_weather"), "tool_choice", json.dumps(FORCED)),
        (choice({"name": "get_current_weather"}), "tool_choice", json.dumps(FORCED)),
        (choice({"type": "tool", "name": "get_current_weather"}), "tool_choice", json.dumps(FORCED)),
        (choice(FORCED | {"function": {"name": "other"}}), "tool_choice", "tools that you sent"),
    ],
)
def test_tools_that_no_server_can_read_block(options, param, words):
    expect({"messages": [Q], **options}, param, words, blocks=True)


@pytest.mark.parametrize(
    ("options", "param", "words"),
    [
        ({"tools": [{"function": FUNCTION}]}, "tools[0].type", '"function"'),
        (tool(name="get weather"), "tools[0].function.name", "get_weather"),
        (tool(name="n" * 65), "tools[0].function.name", "64"),
        ({"tools": TOOLS * 2}, "tools[1]", "also named"),
        ({"tools": [tool(name=f"f{n}")["tools"][0] for n in range(129)]}, "tools", "128"),
        (tool(parameters=SCHEMA["properties"]), AT, "under properties"),
        (tool(parameters={"properties": {}}), f"{AT}.type", '"object"'),
        (tool(parameters={"type": "object"}), f"{AT}.properties", "no arguments"),
        (tool(parameters={"anyOf": [SCHEMA]}), f"{AT}.anyOf", "at the top"),
        (schema(required=["city"]), f"{AT}.required", '"city"'),
        (days({"type": "array"}), f"{AT}.properties.days.items", "items"),
        (days({"type": ["array", "null"]}), f"{AT}.properties.days.items", "items"),
        (days({"type": "INTEGER"}), f"{AT}.properties.days.type", '"integer"'),
        (days({"type": "integer", "required": True}), f"{AT}.properties.days.required", "beside"),
        (schema(strict=True), AT, "additionalProperties to False"),
        (days({"type": "integer"}, **CLOSED | {"required": ["location"]}), AT, '["location", "days"]'),
        (days({"description": "How many."}, **CLOSED), AT, "properties.days.type"),
        (days({"oneOf": [{"type": "null"}]}, **CLOSED), AT, "anyOf"),
        ({"tool_choice": "auto"}, "tool_choice", "together with tools"),
        ({"parallel_tool_calls": False}, "parallel_tool_calls", "together with tools"),
        (choice("any"), "tool_choice", 'to "required"'),
        (choice({"function": FORCED["function"]}), "tool_choice", json.dumps(FORCED)),
        (choice("required") | {"messages": [Q, ONE, A]}, "tool_choice", "never answer"),
        (choice(FORCED) | {"messages": [Q, ONE, A]}, "tool_choice", "never answer"),
        ({"tool": TOOLS}, "tool", '"tools"'),
        ({"tools": TOOLS, "toolChoice": "auto"}, "toolChoice", '"tool_choice"'),
        ({"tools": [TOOLS[0] | {"strict": False}]}, "tools[0].strict", "into tools[0].function."),
        (
            {"tools": [TOOLS[0] | {"function": UNDECLARED | {"input_schema": SCHEMA}}]},
            "tools[0].function.input_schema",
            "parameters",
        ),
        (
            {"tools": [TOOLS[0] | {"function": UNDECLARED | {"paramaters": SCHEMA}}]},
            "tools[0].function.paramaters",
            "parameters",
        ),
        (tool(required=["location"]), "tools[0].function.required", f"into {AT}."),
        (tool(parameters=SCHEMA | {"strict": False}), f"{AT}.strict", "into tools[0].function."),
        (schema(days={"type": "integer"}), f"{AT}.days", f"into {AT}.properties."),
        (days({"tpye": "integer"}), f"{AT}.properties.days.tpye", '"type"'),
        (days({"type": "array", "item": {"type": "string"}}), f"{AT}.properties.days.item", '"items"'),
        (days({"type": "string", "max_length": 3}), f"{AT}.properties.days.max_length", '"maxLength"'),
    ],
)
def test_tools_that_some_provider_takes_are_advice(options, param, words):
    expect({"messages": [Q], **options}, param, words, blocks=False)


@pytest.mark.parametrize(
    ("options", "param", "words"),
    [
        ({"input": [Q, CALL, OUTPUT | {"output": {"c": 28}}]}, "input[2].output", "json.dumps"),
        ({"input": [Q, CALL, A]}, "input[2].role", "function_call_output"),
        ({"input": [A], "previous_response_id": "resp_1"}, "input[0].role", "function_call_output"),
        ({"input": [Q, ONE, OUTPUT]}, "input[1].tool_calls", "no tool_calls"),
        ({"input": [Q, CALL, OUTPUT | {"call_id": "fc_1"}]}, "input[2].call_id", "id of the item"),
        ({"input": [Q, CALL, OUTPUT | {"call_id": "nope"}]}, "input[2].call_id", '"call_a"'),
        ({"input": [Q, CALL, OUTPUT | {"call_id": None}]}, "input[2].call_id", '"call_a"'),
        ({"input": [Q, CALL, CALL_B, OUTPUT, OUTPUT]}, "input[4].call_id", '"call_b"'),
        ({"input": [Q, OUTPUT]}, "input[1].call_id", "No function_call"),
        ({"input": [Q, OUTPUT, CALL]}, "input[1].call_id", "before its call"),
        ({"input": [Q, CALL, CALL_B, OUTPUT]}, "input", '"call_b"'),
        ({"input": [Q, CALL, OUTPUT, OUTPUT]}, "input[3]", "twice"),
        ({"input": [Q, CALL, OUTPUT, CALL, OUTPUT]}, "input[3]", "input[3] and input[4]"),
        ({"input": [Q, [CALL], OUTPUT]}, "input[1]", "extend"),
        ({"input": [Q, {"id": "resp_1", "output": [CALL]}, OUTPUT]}, "input[1]", "whole response"),
        ({"input": [Q, CALL | {"arguments": None}, OUTPUT]}, "input[1].arguments", "string"),
        ({"input": [Q, CALL | {"call_id": None}, OUTPUT]}, "input[1].call_id", "lost"),
        ({"input": [Q, CALL, {"call_id": "call_a", "output": "28"}]}, "input[2].type", "function_call_output"),
        (
            {"input": [Q, CALL, {"type": OUTPUT["type"], "call_id": "call_a", "content": ""}]},
            "input[2].content",
            "output",
        ),
        ({"input": ["Hi"]}, "input[0]", "role"),
        ({"input": Q}, "input", "list"),
        ({"input": "Hi", "tools": TOOLS}, "tools[0].name", "flat"),
        ({"input": "Hi", "tools": [FUNCTION]}, "tools[0].type", '"function"'),
        ({"input": "Hi", "tool_choice": FORCED}, "tool_choice", '{"type": "function", "name": "get_current_weather"}'),
    ],
)
def test_a_broken_responses_request_blocks(options, param, words):
    expect({"tools": [FLAT], **options}, param, words, blocks=True)


def test_a_responses_request_gets_the_same_advice():
    request = {"input": [Q, CALL, OUTPUT], "tools": [FLAT]}
    expect(request | {"tool_choice": "required"}, "tool_choice", "never answer", blocks=False)
    expect(request | {"tools": [FLAT | {"strict": True}]}, "tools[0].parameters", "additionalProperties", blocks=False)


def test_the_endpoint_outranks_the_keys():
    assert "Rename messages to input" in diagnose({"messages": [Q]}, "responses")[0].message
    assert "Rename input to messages" in diagnose({"input": [Q]}, "chat/completions")[0].message


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [Q, TWO, A, B, A, B, Q, ONE, A, A, Q, assistant(call("call_c")), Q]},
        {"messages": [Q, ONE, A, A, Q, TWO, result("nope", {"c": 28}), B], **tool(name="a b")},
        {"messages": [Q, assistant(content=[TOOL_USE]), {"role": "user", "content": [{"type": "tool_result"}]}]},
        {"input": [Q, assistant(content=[TOOL_USE]), {"role": "user", "content": [{"type": "tool_result"}]}]},
        {"messages": [Q], "tools": [TOOLS, TOOLS[0] | {"function": UNDECLARED}, [{"type": "web_search"}]]},
        {"input": [Q, CALL, CALL_B, OUTPUT_B | {"call_id": "fc_2"}, OUTPUT | {"output": {}}]},
    ],
)
def test_several_fixes_work_one_after_another_as_printed(request_):
    request = unshared(request_)
    problems = diagnose(request)
    assert len(problems) > 1
    for problem in problems:
        follow(request, problem, OWN | {"reply": [ONE]})
    assert diagnose(request) == []


def test_the_deprecated_exchange_is_only_advised_to_use_tools():
    old = [Q, assistant(function_call=call()["function"]), {"role": "function", "name": "f", "content": "x"}]
    found = [(p.param, p.blocks) for p in diagnose({"messages": old, "functions": [FUNCTION]})]
    assert found == [("messages[1].function_call", False), ("functions", False)]


def test_a_tool_of_anthropics_is_told_both_differences():
    problems = diagnose({"messages": [Q], "tools": [UNDECLARED | {"input_schema": SCHEMA}]})
    assert [problem.param for problem in problems] == ["tools[0].function", "tools[0].input_schema"]


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [Q, TWO, B, A, assistant(content="Hi"), Q, ONE, A, assistant(call(arguments="{}")), A]},
        {"messages": (Q, ChatCompletionMessage.construct(**ONE, reasoning_content=""), A)},
        {"messages": deque([Q]), "tools": {"weather": TOOLS[0]}.values()},
        {"messages": [{"role": "developer", "content": ""}, Q, ONE, result(content=[{"type": "text", "text": "x"}])]},
        {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:"}}]}]},
        {"messages": [Q, assistant({"id": "call_a", "type": "custom", "custom": {"name": "f", "input": ""}}), A]},
        {"messages": [Q, assistant(refusal="No."), Q], "tools": [{"type": "web_search"}], "tool_choice": "required"},
        {
            "messages": [Q, assistant(content="", tool_calls=openai.omit)],
            "tools": openai.omit,
            "tool_choice": openai.NOT_GIVEN,
        },
        {"messages": [Q], "tool_choice": "auto", "extra_body": {"tools": TOOLS, "tool_stream": True, "top_k": 1}},
        {"messages": [Q, ONE, A], **choice({"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": []}})},
        {"messages": [Q, ONE, A, Q], **choice(FORCED)},
        {"messages": [Q], "tools": [{"type": "builtin_function", "function": {"name": "$web_search"}}]},
        {
            "messages": [Q],
            "tools": [openai.pydantic_function_tool(Trip)],
        },
        {"messages": [Q], **tool(parameters={})},
        {
            "messages": [Q],
            **schema(properties={"location": {"type": ["string", "null"]}, "type": {}, "required": True}),
        },
        {"messages": [Q], **days({"anyOf": [{"properties": {}, "required": ["a"]}], "default": {"type": "str"}})},
        {"messages": [Q], **schema(default={"type": "string"}, **{"x-vendor": {"type": "string"}})},
        {"input": "Hi", "tools": [FLAT, {"type": "web_search"}], "tool_choice": {"type": "web_search"}},
        {"input": [Q, {"type": "reasoning", "id": "rs_1"}, CALL, CALL_B, Q, OUTPUT_B, OUTPUT], "tool_choice": "auto"},
        {"input": [Q, CALL, OUTPUT | {"output": [{"type": "input_text", "text": "28"}]}]},
        {"input": [OUTPUT], "previous_response_id": "resp_1"},
        {"input": [OUTPUT], "conversation": "conv_1"},
        {"input": [Q, {"type": "item_reference", "id": "fc_1"}, OUTPUT]},
        {"input": [Q, {"id": "fc_1"}, OUTPUT]},
        {"previous_response_id": "resp_1"},
    ],
)
def test_no_false_alarm(request_):
    assert diagnose(request_) == []


@pytest.mark.parametrize("wrong", [OUTPUT | {"output": {"c": 28}}, A, OUTPUT | {"call_id": "fc_1"}])
def test_the_client_stops_a_broken_responses_request(live, wrong):
    client, model = connect()
    with pytest.raises(openai.BadRequestError, match=r"input\[2\]"):
        client.responses.create(model=model, input=[Q, CALL, wrong], tools=[FLAT])
    assert live.requests == []


def test_the_client_knows_which_api_a_request_is_for(live):
    client, model = connect()
    with pytest.raises(openai.BadRequestError, match="Rename messages to input"):
        client.responses.create(model=model, extra_body={"messages": [Q]})


def test_ten_thousand_messages_with_one_mistake():
    messages = [Q, *(m for n in range(5000) for m in (assistant(call(f"c{n}")), result(f"c{n}")))]
    messages[6000] = result("nope")
    assert [problem.param for problem in diagnose({"messages": messages})] == ["messages[6000].tool_call_id"]


def test_an_endless_schema_is_refused():
    endless = {"type": "object", "properties": {}}
    endless["properties"].update(a=endless, b=endless)
    (problem,) = diagnose({"messages": [Q], **tool(parameters=endless)})
    assert "50 levels" in problem.message


WORDS = st.sampled_from(
    ["role", "tool", "assistant", "content", "tool_calls", "tool_call_id", "id", "type", "function", "name", "choices"]
    + ["arguments", "parameters", "properties", "required", "strict", "items", "anyOf", "object", "{0}", "message"]
    + ["function_call", "function_call_output", "call_id", "output", ""]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)
GOOD = [
    {"messages": [Q, TWO, A, B], "tool_choice": FORCED, **schema(strict=True, additionalProperties=False)},
    {"input": [Q, CALL, OUTPUT], "tools": [FLAT], "tool_choice": {"type": "function", "name": FLAT["name"]}},
]


def with_one_value_replaced(value, junk):
    yield junk
    if isinstance(value, dict):
        yield from ({**value, key: new} for key in value for new in with_one_value_replaced(value[key], junk))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ([*value[:at], new, *value[at + 1 :]] for new in with_one_value_replaced(item, junk))


@settings(max_examples=30)
@given(JSON)
def test_any_json_anywhere_gives_problems_and_no_crash(junk):
    before = copy.deepcopy((GOOD, junk))
    for request in (each for good in GOOD for each in with_one_value_replaced(good, junk)):
        assert all(problem.param and problem.message for problem in diagnose(request))
    assert before == (GOOD, junk)


def test_the_manuals_example_prints_what_the_manual_shows(capsys):
    manual = (Path(__file__).parents[1] / "docs/errors.md").read_text(encoding="utf-8")
    code, shown = re.findall("```(?:python|text)\n(.*?)```", manual, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == shown

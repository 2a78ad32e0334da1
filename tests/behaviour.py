"""What an answer does, seen with no help from the checks: other inputs, plain stand-ins for the SDK, and jsonschema.

For each check there is a function from an answer to its behaviour. Whatever the exercise leaves to the learner,
such as the wording of a description, is left out of it.
"""

import itertools
import json
import re
from types import SimpleNamespace

from jsonschema import Draft202012Validator

from weather_tool import TOOLS

CITY_LISTS = [["Mumbai"], ["上海", "Sydney"], ["Sydney", "Lima", "Mumbai", "Sydney"]]
IDS = ["q7", "a1", "z9", "c3"]


class Fields(SimpleNamespace):
    def __bool__(self):
        return True


def outcome(function, *arguments, read=lambda value: value):
    try:
        return read(function(*arguments))
    except Exception:
        return "raises"


def call(text, name="get_current_weather", call_id="q7"):
    return Fields(id=call_id, type="function", function=Fields(name=name, arguments=text))


def calls_for(cities, prefix=""):
    return [call(json.dumps({"location": city}), call_id=prefix + IDS[n]) for n, city in enumerate(cities)]


def reply(calls, content=None):
    return Fields(role="assistant", content=content, tool_calls=calls or None)


def as_sent(messages):
    """Messages with each result parsed."""
    return [
        m | {"content": json.loads(m["content"])} if isinstance(m, dict) and m["role"] == "tool" else m
        for m in messages
    ]


def accepted(parameters, values):
    Draft202012Validator.check_schema(parameters)
    assert parameters.keys() <= {"type", "properties", "required", "additionalProperties"}
    assert all(field.keys() <= {"type", "description"} for field in parameters["properties"].values())
    validator = Draft202012Validator(parameters)
    objects = (
        {key: v for key, v in zip(values, row, strict=True) if v is not ...}
        for row in itertools.product(*values.values())
    )
    return [validator.is_valid(value) for value in [*objects, "Lima"]]


def declared(tool, described):
    function = tool["function"]
    assert function.keys() <= {"name", "description", "parameters", "strict"}
    parts = [function, *function["parameters"]["properties"].values()]
    assert all(isinstance(part.get("description", ""), str) for part in parts)
    assert not described or all(part["description"] for part in parts)
    values = {"location": [..., "Lima", None], "days": [..., 2, 2.5, None], "x": [..., 1]}
    return tool.keys(), tool["type"], function["name"], function.get("strict"), accepted(function["parameters"], values)


def request(body):
    (message,) = body["messages"]
    texts = [isinstance(text, str) and bool(text) for text in (body["model"], message["content"])]
    return body.keys(), message.keys(), message["role"], texts, body["tools"]


def converter(tool):
    assert re.fullmatch("[A-Za-z0-9_-]+", tool.name) and isinstance(tool.description, str) and tool.description
    results = [tool.execute(**dict(tool.parameters(celsius=degrees))) for degrees in (-3.5, 12.5, 60)]
    return [re.findall(r"\d+\.\d", str(result)) for result in results]


def exchange(function, rounds, *limit):
    sent, replies = [], [*(reply(calls_for(cities, str(n)), "Hm") for n, cities in enumerate(rounds)), reply([], "Hi")]

    def create(*, model, messages, tools=None):
        assert tools == TOOLS or (tools is None and sent and not limit)
        sent.append((model, as_sent(messages)))
        return Fields(choices=[Fields(message=replies[len(sent) - 1], finish_reason="stop")])

    return function(Fields(chat=Fields(completions=Fields(create=create))), "m", "Rain?", *limit), sent


def chunks(*groups):
    """A chunk for each group of fragments, and two with none."""
    calls = [[Fields(index=n, function=Fields(arguments=text)) for n, text in group] for group in groups] + [None]
    return [*(Fields(choices=[Fields(delta=Fields(tool_calls=some))]) for some in calls), Fields(choices=[])]


def on(inputs, read=lambda value: value):
    return lambda function: [outcome(function, *arguments, read=read) for arguments in inputs()]


def bad_and_good_calls():
    texts = ['{"location": "Lima"}', '{"location": 1}', '{"location": "Lima", "x": 1}', '{"x": 1}', '["location"]', "{"]
    return [(call(text, name),) for text in texts for name in ("get_current_weather", "get_tide")]


def notes():
    files = ["x.txt", "x.txt.sh", "x", "xtxt", "d/e.txt", "d\\e.txt", 3, None]
    return itertools.product(["save_note", "rm"], [{"text": "Hi"}, *({"name": f, "text": "Hi"} for f in files)])


def weather(cities):
    return {city: {"place": city, "wet": None} for city in cities}


BLOCK = '<tool_call>\n{"name": "f", "arguments": {"on": true}}\n</tool_call>'
BEHAVIOUR = {
    "schema": lambda tool: declared(tool, described=True),
    "strict_schema": lambda tool: declared(tool, described=False),
    "first_request": request,
    "own_tool": converter,
    "call_names": on(lambda: [(reply([call("{}", name) for name in names]),) for names in ("", "b", "cabb")]),
    "location_of": on(lambda: [(one,) for one in calls_for(CITY_LISTS[1])]),
    "problem_with": on(bad_and_good_calls, lambda found: found if found is None else (type(found), bool(found))),
    "approve": on(notes, bool),
    "tool_message": on(lambda: [(call("{}"), {"wet": None})], lambda message: as_sent([message])),
    "function_output": on(lambda: [(Fields(id="fc", call_id="q7", name="f"), {"wet": None})]),
    "round_two": on(lambda: [("Rain?", reply(calls_for(c)), [weather(c)[k] for k in c]) for c in CITY_LISTS], as_sent),
    "tool_messages": on(lambda: [(calls_for(c), weather(sorted(c))) for c in [[], *CITY_LISTS]], as_sent),
    "join_arguments": on(lambda: [(chunks(),), (chunks([(0, "{"), (1, None)], [(1, "["), (1, "]")], [(0, "}")]),)]),
    "parse_calls": on(lambda: [("Hi",), (BLOCK,), (f"So {BLOCK} and {BLOCK.replace('true', 'null')}.",)]),
    "next_turn": on(lambda: [([{"role": "user", "content": text} for text in "ab"], reply([], "Hi"), "Rain?")]),
    "ask": lambda f: [outcome(exchange, f, rounds) for rounds in [[], *([cities] for cities in CITY_LISTS)]],
    "loop": lambda f: [outcome(exchange, f, CITY_LISTS[:count], limit) for count in range(4) for limit in (1, 3, 5)],
}

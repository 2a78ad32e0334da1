"""Every exercise as the notebook prints it: the starter, the solution, and the solution with a likely slip."""

import contextlib
import functools
import io
import re
import sys

import pytest

import weather_tool
from scripts import lessons
from toolcall_lab import check
from toolcall_lab.language import is_chinese, language_of

NOTEBOOKS = lessons.ROOT / "notebooks"
WITH_EXERCISE = [path for path in lessons.lesson_paths() if not path.name.startswith("00")]

# For each lesson: text in its solution, what a learner might write instead, and words from the hint for that.
SLIPS = {
    "01": [
        ('"type": "function",\n', "", '"type": "function"'),
        ('"function": {', "**{", "inner dict"),
        ('"get_forecast"', '"forecast"', "must be get_forecast"),
        ('"string"', '"str"', 'no type "str"'),
        ('"integer"', '"string"', "whole number"),
        ('"type": "object",', "", 'needs "type": "object"'),
        ('"days": {', '"count": {', "two arguments"),
        (', "description": "How many days ahead to look."', "", "Give days a description"),
        ('["location"]', "[]", "without a location"),
        ('["location"]', '["location", "days"]', "has a default"),
    ],
    "02": [
        ('"model": model,', "", "name the model"),
        ('"tools": TOOLS,', "", "never hears"),
        ("TOOLS", "TOOLS[0]", "must be a list, even"),
        ('[{"role": "user", "content": "Do I need a coat in Berlin?"}]', '"Hi"', "messages must be a list"),
        ('"user"', '"assistant"', "comes from you"),
    ],
    "03": [
        (" or []", "", "tool_calls is None"),
        ("call.function.name", "call.name", "one level down"),
        ("call.function.name", 'call["function"]', "use dots"),
        ("call.function.name", "call.id", "the ids"),
        (" or []]", "][:1]", "only the first"),
        ("return ", "", "gave back None"),
        ("(call_names)", "([])", "function itself"),
    ],
    "04": [
        ("json.loads", "", "is a string"),
        ("json.loads", "eval", "eval would run"),
        ("call.function.arguments", "call.arguments", "is at call.function.arguments"),
        ('arguments["location"]', "arguments", "whole dict"),
        ('arguments["location"]', "call.function.arguments", "raw text"),
        ('arguments["location"]', '"Shenzhen"', "expected Oslo"),
    ],
    "05": [
        ('"tool",', '"user",', 'the role "tool"'),
        ('"tool_call_id"', '"id"', "spelled tool_call_id"),
        ("call.id", "call.function.name", "function's name"),
        ("call.id", "response.id", "that you are given"),
        ('"content"', '"result"', "under the key content"),
        ("json.dumps", "", "travel as a string"),
        ("json.dumps", "str", "single quotes"),
        ("json.dumps(result)", "json.dumps(json.dumps(result))", "encoded twice"),
    ],
    "06": [
        (", message]", "]", "answers no call"),
        ('{"role": "user", "content": text}, ', "", "Start with the question"),
        ("return messages", "return messages[:3]", "has no result"),
        ("return messages", "return messages[:1]", "After the question"),
        ("return messages", "return messages[::-1]", "before its call"),
        ("json.dumps(result)", "json.dumps(results[0])", "This call's result is"),
        ("json.dumps", "", "must be a string"),
    ],
    "07": [
        ("messages.append(message)", "pass", "answers no call"),
        ("in message.tool_calls:", "in message.tool_calls[:1]:", "has no result"),
        (", tools=TOOLS).choices", ").choices", "must offer the tool"),
        ("if not message.tool_calls", "if False", "has no call"),
        ("if not message.tool_calls", "if True", "no second request"),
        ('get_current_weather(arguments["location"])', "arguments", "arguments back"),
        ('arguments["location"]', "call.function.arguments", "raw text"),
        ('arguments["location"]', '"Shenzhen"', "same result"),
        ("return response.choices[0].message.content", "return response", "text of the second reply"),
        ('"content": question', '"content": "Hi"', "still hold the question"),
    ],
    "further/01": [
        ("in calls", "in calls[:1]", "has no result"),
        ("call.id", "calls[0].id", "already answered"),
        ('weather_by_city[json.loads(call.function.arguments)["location"]]', "weather_by_city[call.id]", "keyed by"),
        ("json.dumps(result)", "json.dumps(list(weather_by_city.values())[len(messages)])", "This call's result"),
    ],
    "further/02": [
        ('call.function.name != "get_current_weather"', "False", "Check the name"),
        ("except ValueError", "except KeyError", "Catch the ValueError"),
        ("not isinstance(arguments, dict) or ", "", "that it is a dict"),
        ('list(arguments) != ["location"]', "False", "location is there"),
        ('list(arguments) != ["location"]', '"location" not in arguments', "besides location"),
        ('not isinstance(arguments["location"], str)', "False", "location is a string"),
        ("return None", 'return "Fine."', "give back None"),
    ],
    "further/03": [
        ('name != "save_note" or ', "", "delete_note got"),
        ('name != "save_note"', 'name == "delete_note"', "List what is allowed"),
        ('file.endswith(".txt")', '".txt" in file', "must end in .txt"),
        (' and "/" not in file', "", "../todo.txt got"),
        ('.get("name")', '["name"]', "leave an argument out"),
        ('file.endswith(".txt")', "False", "should be allowed"),
    ],
    "further/04": [
        ("Temperature, to_f", "Temperature.model_json_schema(), to_f", "class itself"),
        ("Temperature, to_fahrenheit)", "Temperature, to_fahrenheit(1))", "execute is the function"),
        ("celsius: float", "celsius: int", "is a float"),
        ("celsius: float", "c: float", "one field"),
        ("def to_fahrenheit(celsius)", "def to_fahrenheit(c)", "is called as"),
        (" + 32", "", "212"),
    ],
    "further/05": [
        ('"strict": True,', "", 'Put "strict"'),
        ('"additionalProperties": False,', "", "forbid other"),
        ('["location", "days"]', '["location"]', "leaves out"),
        ('["integer", "null"]', '"integer"', "no preference"),
    ],
    "further/06": [
        ("so_far + ", "", "replaced the one before"),
        ("fragment.index", "0", "Keep them apart"),
        ('.get(fragment.index, "")', "[fragment.index]", "empty string"),
        (" or []", "", "no tool_calls"),
        ("in chunk.choices", "in [chunk.choices[0]]", "no choices"),
        (' or "")', ")", "can be None"),
    ],
    "further/07": [
        ('"type": "function_call_output"', '"role": "tool"', "has no role"),
        ('"call_id"', '"tool_call_id"', "is call_id"),
        ("item.call_id", "item.id", "names the item"),
        ('"output"', '"content"', "under the key output"),
        ("json.dumps", "", "travel as a string"),
    ],
}

OWN_WORDS = [
    ("01", "Get the weather for the coming days in a city.", "预报"),
    ("02", "Do I need a coat in Berlin?", "Anything at all."),
    ("05", "json.dumps(result)", "json.dumps(result, indent=2, sort_keys=True)"),
    ("06", ", message]", ", message.to_dict()]"),
    ("07", "messages = [", 'messages = [{"role": "system", "content": "Be brief."}, '),
    ("07", "json.dumps(result)", 'f"The tool says {result}"'),
    ("further/04", '{"fahrenheit": celsius * 9 / 5 + 32}', "round(celsius * 1.8 + 32, 1)"),
    ("further/05", '{"type": ["integer", "null"]}', '{"anyOf": [{"type": "integer"}, {"type": "null"}]}'),
]


@functools.cache
def exercise(path):
    """The names that the lesson has defined by the time of its exercise, the starter, and the solution."""
    cells = lessons.read(path).cells
    (place,) = (place for place, cell in enumerate(cells) if cell.metadata.get("tags") == ["exercise"])
    names = {"__name__": "lesson"}
    with contextlib.redirect_stdout(io.StringIO()):
        for cell in cells[:place]:
            exec(cell.source if cell.cell_type == "code" else "", names)
    folded = re.fullmatch(r"<details>.*```python\n(.*)```\s*</details>", cells[place + 1].source, re.DOTALL)
    return names, cells[place].source, folded[1]


def verdict(source, names):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(source, dict(names))
    return printed.getvalue()


def changed(lesson, old, new):
    (path,) = NOTEBOOKS.glob(f"{lesson}_*.ipynb")
    names, _, solution = exercise(path)
    assert old in solution
    return verdict(solution.replace(old, new), names)


@pytest.mark.parametrize("path", WITH_EXERCISE, ids=lambda path: str(path.relative_to(NOTEBOOKS)))
def test_the_starter_fails_and_the_solution_passes_in_the_lessons_language(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    monkeypatch.delitem(sys.modules, weather_tool.__name__)  # its schema is in the language of its import
    names, starter, solution = exercise(path)
    failed, passed = verdict(starter, names), verdict(solution, names)
    assert (failed[0], passed[0]) == ("✗", "✓")
    assert is_chinese(failed) == is_chinese(passed) == (language_of(path) == "zh")


@pytest.mark.parametrize("lesson", SLIPS)
def test_each_likely_slip_gets_its_own_hint(lesson):
    hints = [changed(lesson, old, new) for old, new, _ in SLIPS[lesson]]
    for hint, (*_, words) in zip(hints, SLIPS[lesson], strict=True):
        assert hint.startswith("✗") and words in hint
    assert len(set(hints)) == len(hints)


def test_every_exercise_has_slips():
    assert 2 * len(SLIPS) == len(WITH_EXERCISE)


@pytest.mark.parametrize(("lesson", "old", "new"), OWN_WORDS)
def test_a_right_answer_in_other_words_passes(lesson, old, new):
    assert changed(lesson, old, new).startswith("✓")


@pytest.mark.parametrize("name", check.__all__)
def test_a_check_answers_anything_with_a_hint(name, capsys):
    oddities = [
        None,
        0,
        "",
        "text",
        [],
        [[]],
        [None],
        [{}],
        {},
        {"role": "tool"},
        {"function": {}},
        {0: 1},
        object,
        print,
    ]
    for odd in oddities:
        for answer in (odd, lambda *_, odd=odd: odd):
            getattr(check, name)(answer)
            assert capsys.readouterr().out.count("✗") == 1

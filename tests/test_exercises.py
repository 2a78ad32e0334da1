"""The checks, on the notebooks' own exercises and on answers as learners write them."""

import json
import linecache
import sys

import pytest

import weather_tool
from scripts import lessons
from tests.answers import BASE, REBUILT, RIGHT, SLIPS, WEATHER, edited
from tests.exercises import WITH_EXERCISE, defined_above, exercise, printed, verdict
from toolcall_lab import check, open_meteo
from toolcall_lab.language import is_chinese, language_of

TICK = "✓ That is right.\n"


@pytest.mark.parametrize("path", WITH_EXERCISE, ids=lessons.name_of)
def test_the_starter_fails_and_the_solution_passes_in_the_lessons_language(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    monkeypatch.delitem(sys.modules, weather_tool.__name__)  # its schema is in the language of its import
    names, (_, starter, solution) = defined_above(path), exercise(path)
    failed, passed = printed(starter, names), printed(solution, names)
    assert (failed[0], passed[0]) == ("✗", "✓")
    assert "..." in failed and failed.count("\n") == passed.count("\n") == 1
    assert is_chinese(failed) == is_chinese(passed) == (language_of(path) == "zh")


def test_every_check_has_right_and_wrong_answers():
    assert BASE.keys() == RIGHT.keys() == SLIPS.keys() == set(check.__all__) - {"examples"}


@pytest.mark.parametrize("name", BASE)
def test_a_right_answer_passes_however_it_is_written(name):
    assert verdict(name, BASE[name]) == TICK
    for old, new in RIGHT[name]:
        assert verdict(name, edited(name, old, new)).startswith(TICK), new


@pytest.mark.parametrize("name", BASE)
def test_a_slip_gets_a_hint_about_that_slip(name):
    for old, new, words in SLIPS[name]:
        hint = verdict(name, edited(name, old, new))
        assert hint.startswith("✗") and words in hint, new
        assert ("eval" in hint) <= ("eval" in new) and ("with dots" in hint) <= ('call["' in new)


@pytest.mark.parametrize(
    ("name", "old", "slip"),
    [
        ("schema", '"required": ["location"]', '"required": "location"'),
        ("schema", '"required": ["location"]', '"required": ["city"]'),
        ("schema", '"type": "integer"', '"type": "int"'),
        ("schema", '"type": "integer"', '"type": ["integer", None]'),
        ("strict_schema", '"type": ["integer", "null"]', '"type": int'),
        ("strict_schema", '"required": ["location", "days"]', '"required": "location"'),
        ("strict_schema", '"additionalProperties": False', '"additionalProperties": "false"'),
        ("first_request", '"model": model', '"model": "model"'),
    ],
)
def test_the_code_in_a_hint_mends_the_answer(name, old, slip):
    hint = verdict(name, edited(name, old, slip)).rstrip(".\n")
    fix = hint[hint.rindex(slip.split(":")[0] + ":") :]
    assert verdict(name, edited(name, old, fix)) == TICK


@pytest.fixture
def cells(monkeypatch):
    """Runs sources as a notebook does, each as a file whose lines are kept. Returns what the last printed."""

    def run(*sources):
        names = {"check": check}
        for number, source in enumerate(sources):
            file = f"cell{number}"
            monkeypatch.setitem(linecache.cache, file, (0, None, source.splitlines(True), file))
            output = printed(compile(source, file, "exec"), names)
        return output

    return run


@pytest.mark.parametrize("body", ["return 'Oslo'", "return 1 / 0"])
@pytest.mark.parametrize("is_above", [True, False])
def test_the_line_in_a_hint_is_in_the_exercises_cell(cells, body, is_above):
    helper, answer = f"def helper(call):\n    pass\n    {body}\n", "def city(call):\n    return helper(call)\n"
    hint = cells(*([helper, answer] if is_above else [answer + helper]), "check.location_of(city)")
    assert (f"Line 5: {body}" if "/" in body and not is_above else "Line 2: return helper(call)") in hint


@pytest.mark.parametrize(
    ("body", "words", "is_said"),
    [
        ("return [name for call in message.tool_calls]", "reads name, a variable that was set outside it", True),
        ("return [NAME, tools, len]", "set outside it", False),
        ("names = []\n    names = names.append(1)\n    return names", "what append or extend gives back", True),
        ("names = []\n    names.append(1)\n    return names", "what append or extend gives back", False),
        ("return [call for one in message.tool_calls]", "Did you mean", False),
        ("return city", "Did you mean", False),
    ],
)
def test_a_hint_says_what_the_code_shows_and_no_more(cells, body, words, is_said):
    above = "name = NAME = 'left over'\nfrom weather_tool import TOOLS as tools"
    hint = cells(above, f"def city_(message):\n    {body}\ncheck.call_names(city_)")
    assert hint.startswith("✗") and (words in hint) == is_said


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return False", "return None", "give back None"),
        ("return file", 'return ".." not in file and file', "stricter"),
    ],
)
def test_a_gate_that_works_but_strays_from_the_words_passes_with_a_note(old, new, words):
    said = verdict("approve", edited("approve", old, new))
    assert said.startswith(TICK) and words in said


def test_with_no_evidence_the_hint_is_the_line_the_input_and_what_was_expected(cells):
    hint = cells("def city(call):\n    return 1 / len(call.id[:0])\ncheck.location_of(city)")
    raised, line, given, expected = hint.splitlines()
    assert raised == "✗ Not yet. Your function raised ZeroDivisionError: division by zero"
    assert (line.strip(), expected.strip()) == ("Line 2: return 1 / len(call.id[:0])", "Expected: 'Paris'")
    assert """arguments='{"location": "Paris"}'""" in given


def test_a_rebuilt_message_passes_with_a_note():
    assert "as it came" in verdict("round_two", edited("round_two", ", message]", f", {REBUILT}]")).removeprefix(TICK)


@pytest.mark.parametrize("name", BASE)
def test_a_check_answers_anything_with_the_same_hint_each_time(name, capsys):
    holds_itself = []
    holds_itself += [holds_itself] * 50
    dicts = [{}, {0: 1}, {"role": []}, {"role": "tool", "tool_call_id": [], "content": 1}, {"function": {}}]
    for odd in [None, 0, "", "text", [], [[]], [None], {1, "a"}, object, print, holds_itself, *dicts, dicts]:
        for answer in (odd, lambda *_, odd=odd: odd):
            getattr(check, name)(answer)
            hint = capsys.readouterr().out
            assert hint.count("✗") == 1 and "cannot read" not in hint and " at 0x" not in hint and len(hint) < 5000


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("while True: pass", "ran on and on"),
        ("while True:\n    try: int('x')\n    except: pass", "ran on and on"),
        ("while True:\n    try: [n for n in range(3)]\n    except: pass", "ran on and on"),
        ("items = [1]\nfor item in items: items.append(item)", "ran on and on"),
        ("import time\nwhile True: time.sleep(60)", "ran on and on"),
        (
            "while True:\n    try: client.chat.completions.create(model=model, messages=[])\n    except: pass",
            "request 1",
        ),
        ("return answer(client, model, question)", "RecursionError"),
        ("raise SystemExit", "SystemExit"),
        ("return type('Odd', (), {'__repr__': lambda self: 1 / 0})()", "cannot read"),
    ],
)
def test_a_check_ends_whatever_the_function_does(body, words):
    tracer = sys.gettrace()
    assert words in verdict("ask", edited("ask", "", body))
    assert sys.gettrace() is tracer


def test_live_weather_is_not_looked_up(monkeypatch):
    looked_up = []
    monkeypatch.setattr(weather_tool, "uses_sample_weather", lambda: False)
    monkeypatch.setattr(open_meteo, "current_weather", looked_up.append)
    assert verdict("ask", BASE["ask"]) == verdict("loop", BASE["loop"]) == TICK
    assert "did not run" in verdict("ask", edited("ask", WEATHER, "arguments"))
    assert looked_up == []


@pytest.mark.parametrize(
    "edit",
    [
        "def get_current_weather(location, unit='F', ticks=iter(range(99))): return {'now': next(ticks)}",
        "def get_current_weather(location): return f'Sunny in {location}'",
        "TOOLS = [{'type': 'function', 'function': {'name': 'get_time'}}, *TOOLS]",
    ],
)
def test_an_edited_tool_is_judged_by_what_it_returns(edit):
    assert verdict("ask", f"{edit}\n{BASE['ask']}") == TICK
    assert verdict("ask", f"{edit}\n{edited('ask', WEATHER, 'arguments')}").startswith("✗")


def test_hints_are_in_the_lessons_language(monkeypatch):
    monkeypatch.setenv("TOOLCALL_LANGUAGE", "zh")
    for name in BASE:
        assert verdict(name, BASE[name]) == "✓ 答对了。\n"
        assert verdict(name, edited(name, *SLIPS[name][0][:2])).startswith("✗ 还不对。")


@pytest.mark.parametrize(
    ("function", "cases", "words"),
    [
        (lambda a, b: {"sum": [a + b]}, [((1, 2), {"sum": [3]}), ((0.1, 0.2), {"sum": [0.3]})], "✓"),
        (lambda text: eval(text), [("1 + 1", 2)], "✓"),
        (lambda items: items.clear(), [(([1],), None)], "✓"),
        (lambda n: sum(1 for _ in range(n)), [((30_000,), 30_000)], "✓"),
        (lambda a, b: a * b, [((2, 2), 4), ((2, 3), 5)], "a = 2\n        b = 3\n    Expected: 5\n    Got: 6"),
        (lambda a: ..., [((1,), 1)], "✗ Not yet. Replace the ..."),
        (lambda a: a, [((5,), {"euros": 5})], "Give back a dict."),
        (lambda a: {"euro": a}, [((5,), {"euros": 5})], "needs 'euros' as a key, and 'euro' does not"),
        (lambda a: a, [], "one or more pairs"),
        (lambda a: a, [(1, 2, 3)], "one or more pairs"),
    ],
)
def test_examples_is_the_check_for_any_lesson(function, cases, words, capsys):
    before = json.dumps(cases)
    check.examples(function, cases)
    assert words in capsys.readouterr().out and json.dumps(cases) == before

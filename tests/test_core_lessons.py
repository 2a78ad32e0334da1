"""Lessons 00 to 07: their code on a bare client, their printed fixes, and what their prose says that a reply shows."""

import ast
import json
import re
import runpy
import sys
from types import ModuleType, SimpleNamespace

import httpx2
import pytest
from openai import OpenAI
from wcwidth import wcswidth

from scripts import lessons
from tests.wire import assistant, call, reply
from toolcall_lab.language import language_of
from weather_tool import TOOLS, get_current_weather

CORE = [path for path in lessons.lesson_paths() if lessons.is_core(path)]

UNUSABLE = {
    "cut off": '{"location": "Shen',
    "empty": "",
    "missing": None,
    "null": "null",
    "a list": '["location"]',
    "a string": '"location"',
    "a number": "7",
    "parsed already": {"location": "Paris"},
    "two objects": '{"location": "Paris"}{"location": "Tokyo"}',
    "no location": '{"city": "Paris"}',
    "a null location": '{"location": null}',
    "a list of locations": '{"location": ["Paris"]}',
    "half an emoji": '{"location": "\\ud83d"}',
    "endless digits": "9" * 5000,
    "endless brackets": "[" * 100_000,
}


def lesson(number, language="en"):
    return next(lessons.read(path) for path in CORE if path.name.startswith(number) and language_of(path) == language)


def cell_with(text, notebook):
    return next(cell for cell in lessons.code_cells(notebook) if text in cell.source)


@pytest.fixture(params=["en", "zh"])
def language(request, monkeypatch):
    """The language of a test, with weather_tool as a kernel in that language would load it."""
    monkeypatch.setenv("TOOLCALL_LANGUAGE", request.param)
    tool = ModuleType("weather_tool")
    vars(tool).update(runpy.run_path(lessons.ROOT / "weather_tool.py"))
    monkeypatch.setitem(sys.modules, "weather_tool", tool)
    return request.param


@pytest.fixture
def printed(capsys):
    """Run a notebook down to the cell that holds some text, and give what that cell printed."""

    def run_down_to(text, notebook):
        names = {}
        for cell in lessons.code_cells(notebook):
            capsys.readouterr()
            exec(cell.source, names)
            if text in cell.source:
                return capsys.readouterr().out
        pytest.fail(f"No cell holds {text}")

    return run_down_to


@pytest.mark.parametrize("number", ["04", "05", "06", "07"])
def test_run_answers_any_call(number):
    tree = ast.parse(cell_with("def run(", lesson(number)).source)
    names = {"json": json, "get_current_weather": get_current_weather}
    exec(ast.unparse(next(node for node in tree.body if isinstance(node, ast.FunctionDef))), names)

    def run(arguments, name="get_current_weather"):
        return names["run"](SimpleNamespace(function=SimpleNamespace(name=name, arguments=arguments)))

    assert [kind for kind, arguments in UNUSABLE.items() if "error" not in run(arguments)] == []
    assert "get_tide" in run('{"location": "Paris"}', "get_tide")["error"]
    assert run('{"unit": "C", "location": "Paris"}') == get_current_weather("Paris")


def whole_exchange(*calls):
    """Lesson 07 on a bare client, against a server that refuses broken JSON as llama.cpp does. Its last request."""
    requests = []

    def respond(sent):
        requests.append(json.loads(sent.content))
        if len(requests) == 1:
            return httpx2.Response(200, json=reply(assistant(*calls)))
        for made in requests[-1]["messages"][1]["tool_calls"]:
            assert isinstance(json.loads(made["function"]["arguments"]), dict)
        return httpx2.Response(200, json=reply())

    client = OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(respond)))
    exec(cell_with("def run(", lesson("07")).source, {"client": client, "model": "any"})
    return requests[-1]


def test_lesson_07_answers_each_call_in_order_on_a_bare_client(capsys):
    calls = call("b", '{"location": "Tokyo"}', extra_content="kept"), call("a", '{"location": "Paris"}')
    second = whole_exchange(*calls)
    assert capsys.readouterr().out == "It is 28°C.\n"
    assert second["tools"] == TOOLS
    _, message, *results = second["messages"]
    assert message["tool_calls"] == list(calls)
    assert [(m["tool_call_id"], json.loads(m["content"])["temperature_c"]) for m in results] == [("b", 22), ("a", 14)]


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("kind", UNUSABLE)
def test_lesson_07_survives_any_arguments_on_a_bare_client(kind, capsys):
    second = whole_exchange(call(arguments=UNUSABLE[kind]))
    assert "error" in json.loads(second["messages"][2]["content"])
    assert capsys.readouterr().out == "It is 28°C.\n"


@pytest.mark.parametrize("number", ["01", "07"])
def test_the_schema_that_a_lesson_writes_out_is_the_tools_own(number, language):
    assert lessons.shown(cell_with("tools == TOOLS", lesson(number, language))) == "True"


@pytest.mark.parametrize(
    ("number", "cell", "edit", "english", "chinese"),
    [
        ("00", "without_tool =", None, r"assistant\n\D+$", r"assistant\n\D+$"),
        ("00", "with_tool =", None, r'\({"location": "Shenzhen"}\)', r'\({"location": "深圳"}\)'),
        ("00", "with_tool =", 0, r'\({"location": "Paris"}\)', r'\({"location": "巴黎"}\)'),
        ("01", "two_tools =", None, r"tool_b\(.*Shenzhen", r"tool_b\(.*深圳"),
        ("01", "two_tools =", 0, r"tool_a\(.*Shenzhen", r"tool_a\(.*深圳"),
        ("01", "two_tools =", 1, r"tool_b\(.*深圳", r"tool_b\(.*[Ss]henzhen"),
        ("02", "raw.text", 0, "New York", "北京"),
        ("03", "other =", None, "^None", "^None"),
        ("03", "other =", 0, r"(?s)weather\(.*Paris.*weather\(.*Tokyo", r"(?s)weather\(.*巴黎.*weather\(.*东京"),
        ("03", "other =", 1, r"(?s)^None.*55", r"weather\(.*17 \+ 38"),
        ("06", "second =", 0, r"^\D*Oslo\D*$", r"^\D*奥斯陆\D*$"),
        ("06", "lie =", None, "-40", "-40"),
        ("06", "lie =", 1, "frogs", "青蛙"),
        ("07", "def run(", 0, "(?s)14.*22", "(?s)14.*22"),
    ],
)
def test_an_experiment_shows_what_the_prose_says(number, cell, edit, english, chinese, language, printed):
    notebook = lesson(number, language)
    edited = notebook if edit is None else list(lessons.variations(notebook))[edit]
    assert re.search({"en": english, "zh": chinese}[language], printed(cell, edited))


@pytest.mark.parametrize(
    ("number", "mistake", "place", "edit"),
    [
        ("05", "response.id", "messages[2].tool_call_id", 0),
        ("05", "    question,\n    {", "messages[1].role", 1),
        ("06", "as_dict =", "messages[2].content", 2),
        ("06", "diagnose(", "messages[3].tool_call_id", 3),
    ],
)
def test_the_fix_of_a_deliberate_mistake_works_in_its_own_cell(number, mistake, place, edit, language, printed):
    notebook = lesson(number, language)
    assert place in printed(mistake, notebook)
    fixed = list(lessons.variations(notebook))[edit]
    fixed.cells[notebook.cells.index(cell_with(mistake, notebook))].source += "\n# fixed"
    assert re.fullmatch("" if mistake == "diagnose(" else r"assistant\n.*28.*\n", printed("# fixed", fixed))


@pytest.mark.parametrize("path", CORE, ids=lessons.name_of)
def test_a_lesson_fits_the_projector_and_says_what_to_do_after_a_restart(path):
    notebook = lessons.read(path)
    assert "Run All Above Selected Cell" in notebook.cells[0].source
    cells = lessons.code_cells(notebook) + lessons.code_cells(lessons.solved(notebook))
    # Presentation Mode shows 80 columns at 1280x720, with the file list open.
    assert [line for cell in cells for line in cell.source.splitlines() if wcswidth(line) > 80] == []


def test_lesson_07_links_to_the_template_and_to_every_further_lesson_that_it_names(language):
    closing = lesson("07", language).cells[-1].source
    assert "(template.ipynb)" in closing
    listed = [line for line in closing.splitlines() if line.startswith("- ")]
    assert listed
    assert [line for line in listed if "](further/" not in line] == []

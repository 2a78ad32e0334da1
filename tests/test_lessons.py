"""What nbval cannot check: cells run twice, suggested edits, and every sample city."""

import json
import re

import pytest
from nbformat import v4
from openai import OpenAI

from scripts import lessons
from tests.wire import assistant, call, reply
from weather_tool import SAMPLE_CITIES, TOOLS

NOTEBOOKS = lessons.ROOT / "notebooks"
FOLDERS = sorted({path.parent for path in lessons.lesson_paths()})


def run_together(notebooks, folder):
    """Each notebook's executed code cells. They share one kernel, for speed, and no variables."""
    groups = [lessons.code_cells(notebook) for notebook in notebooks]
    sources = [source for group in groups for source in ("%reset -f", *(cell.source for cell in group))]
    executed = iter(lessons.execute(v4.new_notebook(cells=[v4.new_code_cell(s) for s in sources]), folder).cells)
    return [[next(executed) for _ in range(len(group) + 1)][1:] for group in groups]


def shown(cell):
    """A cell's printed text and its drawings, whichever way the kernel happened to cut the text up."""
    text = "".join(output.get("text", "") for output in cell.outputs)
    return text + "".join(output.data["text/plain"] for output in cell.outputs if "data" in output)


def in_folder(folder):
    return [lessons.read(path) for path in lessons.lesson_paths() if path.parent == folder]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: str(folder.relative_to(lessons.ROOT)))
def test_every_cell_gives_its_stored_output_twice_and_every_suggested_edit_is_recorded(folder):
    doubled = in_folder(folder)
    suggested = [varied for notebook in doubled for varied in lessons.variations(notebook)]
    for notebook in doubled:
        notebook.cells = [cell for cell in lessons.code_cells(notebook) for _ in range(2)]
    # A suggested edit with no recording raises in its cell, and so fails the run.
    for notebook, executed in zip(doubled, run_together(doubled + suggested, folder), strict=False):
        assert list(map(shown, executed)) == list(map(shown, notebook.cells))


@pytest.mark.parametrize(("language", "folder"), [("en", NOTEBOOKS), ("zh", NOTEBOOKS / "zh")], ids=["en", "zh"])
def test_every_city_goes_through_both_rounds(language, folder):
    questions = lessons.city_questions(language)
    cities = []
    for question in questions:
        # Lesson 00 asks without the tool, and lesson 07 does both rounds.
        for name in ("00_why_tools.ipynb", "07_the_whole_exchange.ipynb"):
            cells = lessons.code_cells(lessons.read(folder / name))[:2]
            source = "\n".join(cell.source for cell in cells).replace(questions[0], question)
            cities.append(v4.new_notebook(cells=[v4.new_code_cell(source)]))
    executed = run_together(cities, folder)

    *answers, unknown = (shown(cells[0]).splitlines()[-1] for cells in executed[1::2])
    for answer, (_, _, _, temperature, *_) in zip(answers, SAMPLE_CITIES, strict=True):
        assert str(abs(temperature)) in answer
    assert not re.search(r"\d", unknown)


@pytest.mark.parametrize("path", lessons.lesson_paths(), ids=lambda path: str(path.relative_to(NOTEBOOKS)))
def test_links_lead_somewhere_and_every_try_it_is_a_tested_edit(path):
    notebook = lessons.read(path)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert all((path.parent / target).is_file() for target in re.findall(r"\]\((\S+?\.ipynb)\)", prose))
    assert len(re.findall("Try it|试一试", prose)) <= len(list(lessons.variations(notebook)))


@pytest.mark.parametrize("folder", [NOTEBOOKS, NOTEBOOKS / "zh"], ids=["en", "zh"])
def test_lesson_01_writes_out_the_same_schema_as_the_tool(folder):
    cells = lessons.code_cells(lessons.read(folder / "01_declare_the_schema.ipynb"))
    assert [shown(cell) for cell in cells if cell.source == "tools == TOOLS"] == ["True"]


def test_lesson_07_works_with_a_bare_client(server, capsys):
    server.send(reply(assistant(call())))
    server.send(reply())
    source = lessons.code_cells(lessons.read(NOTEBOOKS / "07_the_whole_exchange.ipynb"))[1].source
    exec(source, {"client": OpenAI(base_url=server.url, api_key="none"), "model": "any"})
    assert capsys.readouterr().out == "It is 28°C.\n"
    second = server.requests[1].body
    assert second["tools"] == TOOLS
    assert json.loads(second["messages"][2]["content"])["temperature_c"] == 28


@pytest.mark.parametrize(
    ("lesson", "mistake", "fixed", "temperature"),
    [
        ("05", '"tool_call_id": response.id', '"tool_call_id": call.id', "28"),
        ("05", "[question, right_id]", "[question, response.choices[0].message, right_id]", "28"),
        ("06", '"content": result}', '"content": json.dumps(result)}', "28"),
        ("further/01", "results[0]]", "*results]", "22"),
    ],
)
def test_fixing_a_deliberate_mistake_brings_the_answer(lesson, mistake, fixed, temperature, capsys):
    (path,) = NOTEBOOKS.glob(f"{lesson}_*.ipynb")
    sources = [cell.source for cell in lessons.code_cells(lessons.read(path))]
    (place,) = (place for place, source in enumerate(sources) if mistake in source)
    names = {}
    exec("\n".join(sources[:place]), names)
    capsys.readouterr()
    exec(sources[place].replace(mistake, fixed), names)
    printed = capsys.readouterr().out
    assert printed.startswith("assistant") and temperature in printed

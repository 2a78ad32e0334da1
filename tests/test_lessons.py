"""What nbval cannot check, in every notebook: conventions, cells run twice, suggested edits, solutions, cities."""

import re

import pytest
from nbformat import v4

from scripts import conventions, lessons
from weather_tool import SAMPLE_CITIES

NOTEBOOKS = lessons.ROOT / "notebooks"
FOLDERS = sorted({path.parent for path in lessons.lesson_paths()})
FAULT = "A notebook breaks a convention. See docs/teaching.md, on a lesson of one's own."


def relative(path):
    return str(path.relative_to(lessons.ROOT))


@pytest.mark.parametrize("path", lessons.lesson_paths(), ids=relative)
def test_the_notebook_keeps_the_conventions(path):
    assert conventions.faults_on_reading(path) == [], FAULT


@pytest.mark.parametrize("folder", FOLDERS, ids=relative)
def test_cells_run_twice_and_suggested_edits_and_solutions_work(folder):
    paths = [path for path in lessons.lesson_paths() if path.parent == folder]
    assert conventions.faults_on_replaying(paths) == [], FAULT


@pytest.mark.parametrize(("language", "folder"), [("en", NOTEBOOKS), ("zh", NOTEBOOKS / "zh")], ids=["en", "zh"])
def test_every_city_goes_through_both_rounds(language, folder):
    questions = lessons.city_questions(language)
    # Lesson 00 asks without the tool, and lesson 07 does both rounds.
    scripts = []
    for name in ("00_why_tools.ipynb", "07_the_whole_exchange.ipynb"):
        sources = [cell.source for cell in lessons.code_cells(lessons.read(folder / name))]
        last = max(place for place, source in enumerate(sources) if ".create(" in source)
        scripts.append("\n".join(sources[: last + 1]))
    assert all(questions[0] in script for script in scripts)
    cities = [lessons.notebook_of([script.replace(questions[0], asked)]) for asked in questions for script in scripts]
    executed = lessons.execute_together(cities, folder)

    *answers, unknown = (lessons.shown(cells[0]).split("\n", 1)[1] for cells in executed[1::2])
    for answer, city in zip(answers, SAMPLE_CITIES, strict=True):
        assert str(abs(city.temperature_c)) in answer
    assert not re.search(r"\d", unknown)


def tagged(cell, tag):
    cell.metadata.tags = [tag]
    return cell


@pytest.mark.parametrize(
    ("cell", "told"),
    [
        (v4.new_markdown_cell("**Try it:** use another city."), "Cell 2 says .* Write: change `old` to `new`"),
        (v4.new_markdown_cell("Change `y` to `z`."), "Cell 2 says to change 'y', but no code cell above"),
        (v4.new_markdown_cell("[Next](gone.ipynb)"), "Cell 2 links to gone.ipynb"),
        (v4.new_code_cell("# NBVAL_IGNORE_OUTPUT"), "Cell 2 has an nbval marker"),
        (tagged(v4.new_code_cell("1 / 0"), "raises-exception"), "Cell 2 has an nbval marker"),
        (tagged(v4.new_code_cell("..."), "exercise"), "next cell must be tagged solution"),
    ],
    ids=lambda _: "",
)
def test_a_broken_convention_is_named(tmp_path, cell, told):
    lessons.write(v4.new_notebook(cells=[v4.new_code_cell("x = 1"), cell]), tmp_path / "mine.ipynb")
    (fault,) = conventions.faults_on_reading(tmp_path / "mine.ipynb")
    assert re.search(told, fault)


def test_what_only_running_shows_is_named(tmp_path):
    def printed(source, text):
        return v4.new_code_cell(source, outputs=[v4.new_output("stream", text=text)])

    cells = [
        printed("seen = []; print(1)", "2\n"),
        printed("seen.append(1); print(seen)", "[1]\n"),
        tagged(printed("print('✓')", "✓\n"), "exercise"),
        tagged(v4.new_markdown_cell("```python\nprint('✗')\n```"), "solution"),
    ]
    lessons.write(v4.new_notebook(cells=cells), tmp_path / "mine.ipynb")
    faults = "\n".join(conventions.faults_on_replaying([tmp_path / "mine.ipynb"]))
    assert re.search(
        "Cell 1 does not give.*\n.*Cell 2 .* twice.*\n.*Cell 3 .* as it stands.*\n.*solution fails", faults
    )

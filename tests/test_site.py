"""The files that go into the site. test_browser.py tests the site itself."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from scripts import lessons
from scripts.site.contents import edition, lesson_edition, publish


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "course"
    for name in ("weather_tool.py", "docs/live.md", "docs/private.md", "notebooks/a moon.png", "notebooks/key.txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("text\n")
    (root / "docs/errors.md").write_text("[live](live.md#keys), [private](private.md), [web](https://example.com/a)")
    prose = "# On `tides`\n![moon](a%20moon.png 'Full') [live](../docs/live.md) [key](key.txt)"
    ran = new_code_cell("print(1)", execution_count=1, outputs=[new_output("stream", text="1\n")])
    lessons.write(new_notebook(cells=[new_markdown_cell(prose), ran]), root / "notebooks/tides.ipynb")
    return root


def test_a_lesson_is_published_with_no_outputs(root, tmp_path):
    lesson, _tool = publish(root, tmp_path / "site")
    notebook = lessons.read(tmp_path / "site" / lesson.path)
    assert [(cell.outputs, cell.execution_count) for cell in lessons.code_cells(notebook)] == [([], None)]
    assert (lesson.title, lesson.edition) == ("On tides", notebook.metadata.edition)


def test_only_the_pictures_and_pages_that_a_lesson_links_to_go_with_it(root, tmp_path):
    site = tmp_path / "site"
    publish(root, site)
    assert {file.name for file in site.rglob("*.*")} == {
        *("tides.ipynb", "a moon.png", "weather_tool.py"),
        *("help.md", "help.zh.md", "errors.md", "live.md"),
    }
    assert (site / "docs/errors.md").read_text() == "[live](live.md#keys), private, [web](https://example.com/a)"


def test_a_damaged_notebook_is_named(root, tmp_path):
    (root / "notebooks/tides.ipynb").write_text("<<<<<<< HEAD")
    with pytest.raises(SystemExit, match="notebooks/tides.ipynb is not a notebook"):
        publish(root, tmp_path / "site")


def test_an_edition_changes_with_the_text_alone(root):
    assert edition(["foobar"]) == "85944171f73967e8"  # from FNV's test vectors: saved work depends on this
    notebook = lessons.read(root / "notebooks/tides.ipynb")
    published = lesson_edition(notebook)
    notebook.cells[1].outputs.clear()
    notebook.cells.append(new_code_cell(""))
    assert lesson_edition(notebook) == published
    notebook.cells[1].source += " "
    assert lesson_edition(notebook) != published

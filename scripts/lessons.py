"""The notebooks as data: which there are, what their prose invites, and running them."""

import copy
import re
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parent.parent
UNKNOWN_CITY = ("Oslo", "奥斯陆")

# The one way in which the prose may suggest an edit, so that every suggestion gets recorded and tested.
_SUGGESTION = re.compile(r"[Cc]hange `([^`]+)` to `([^`]+)`|`([^`]+)` 改成 `([^`]+)`")

Notebook = Any


def lesson_paths(root: Path = ROOT) -> list[Path]:
    """Every notebook, English first."""
    found = (root / "notebooks").rglob("*.ipynb")
    return sorted(path for path in found if ".ipynb_checkpoints" not in path.parts)


def is_core(path: Path) -> bool:
    return path.parent.name != "further"


def read(path: Path) -> Notebook:
    return nbformat.read(path, as_version=4)


def write(notebook: Notebook, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((nbformat.writes(notebook) + "\n").encode())


def code_cells(notebook: Notebook) -> list[Any]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def variations(notebook: Notebook) -> Iterator[Notebook]:
    """The notebook once for each edit that its prose suggests, made in the nearest code cell above."""
    for place, cell in enumerate(notebook.cells):
        for found in _SUGGESTION.finditer(cell.source if cell.cell_type == "markdown" else ""):
            old, new = filter(None, found.groups())
            varied = copy.deepcopy(notebook)
            above = [cell for cell in varied.cells[:place] if cell.cell_type == "code" and old in cell.source]
            if not above:
                raise ValueError(f"No code cell above holds {old!r}, which the prose says to change.")
            above[-1].source = above[-1].source.replace(old, new)
            yield varied


def city_questions(language: str) -> list[str]:
    """The main question, for every sample city and one that the sample data lacks."""
    from weather_tool import SAMPLE_CITIES

    cities = [*(row[:2] for row in SAMPLE_CITIES), UNKNOWN_CITY]
    if language == "zh":
        return [f"{chinese}今天天气怎么样？" for _, chinese in cities]
    return [f"What is the weather in {english} today?" for english, _ in cities]


def execute(notebook: Notebook, folder: Path) -> Notebook:
    """A copy of the notebook with the outputs of a run in a fresh kernel."""
    executed = copy.deepcopy(notebook)
    resources = {"metadata": {"path": str(folder)}}
    client = NotebookClient(executed, resources=resources, record_timing=False, coalesce_streams=True, timeout=None)
    # nbclient takes Ctrl+C over, and then fails in one of several ways. Give it back.
    client.on_cell_start = lambda **_: signal.signal(signal.SIGINT, signal.default_int_handler)
    client.execute()
    executed.metadata = notebook.metadata  # the kernel's Python version is not part of the lesson
    return executed
